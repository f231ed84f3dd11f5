/* The generated C, with the C client, against the echo mode. It prints what came back. */
#include "echo.h"
#include "moontick_client.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct exchange {
  mt_client *client;
  bool done;
} exchange;

static void ask(mt_client *client) {
  const uint8_t levels[] = {1, 200};
  const echo_ask_pack_record pack[] = {{.item = mtp_string_of("rope")}};
  const echo_ask_packet packet = {
      .flag = true,
      .small = -5,
      .large = 4000000000u,
      .real = 0.1,
      .text = mtp_string_of("Zoë"),
      .blob = {"\0\xff", 2},
      .at = {1, 2, 3},
      .turn = {0, 0, 0, 1},
      .who = mt_client_status_of(client).player,
      .extra = {MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = 5},
      .levels = {levels, 2},
      .pack = {pack, 1},
  };
  msgpack_sbuffer fields = {0};
  msgpack_packer packer = {&fields, msgpack_sbuffer_write};
  if (!echo_ask_packet_pack(&packer, &packet) ||
      !mt_client_send_packed(client, echo_ask_packet_name, fields.data, fields.size))
    exit(1);
  msgpack_sbuffer_destroy(&fields);
}

static void print_answer(const mt_client *client, mt_data fields) {
  msgpack_unpacked map = {0};
  echo_answer_packet it;
  msgpack_unpack_next(&map, (const char *)fields.packed, fields.size, NULL);
  if (!echo_answer_packet_read(&it, &map.data, map.zone) || !it.flag || it.has.maybe ||
      it.who != mt_client_status_of(client).player || it.pack.items[0].has.holder)
    exit(1);
  printf("%d %u %g %.*s %d %g %g %d %d %.*s %d\n", it.small, it.large, it.real, (int)it.text.size,
         it.text.data, (uint8_t)it.blob.data[1], it.at.z, it.turn.w, (int)it.extra.via.u64,
         it.levels.items[1], (int)it.pack.items[0].item.size, it.pack.items[0].item.data,
         it.default2);
  msgpack_unpacked_destroy(&map);
}

static void on_message(void *context, const char *name, mt_data fields) {
  exchange *talk = context;
  if (strcmp(name, "joined") == 0)
    ask(talk->client);
  if (strcmp(name, "error") == 0)
    puts(mt_client_status_of(talk->client).error);
  if (strcmp(name, echo_answer_packet_name) == 0)
    print_answer(talk->client, fields);
  talk->done |= strcmp(name, "error") == 0 || strcmp(name, echo_answer_packet_name) == 0;
}

int main(int count, char **arguments) {
  exchange talk = {0};
  mt_client_options options = mt_client_options_defaults();
  options.port = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 0;
  options.on_message = on_message;
  options.context = &talk;
  talk.client = mt_client_create(&options, NULL, 0);
  if (!talk.client || !mt_client_join(talk.client, &(mt_client_request){.mode = "echo"}))
    return 1;
  while (!talk.done)
    mt_client_poll(talk.client, 0.01);
  mt_client_destroy(talk.client);
  return 0;
}
