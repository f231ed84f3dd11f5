#include "cli/debug/connection.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

enum { LONGEST_HEADER = 1024, LONGEST_MESSAGE = 16 << 20 };

static json_t *give_up(mt_dap *dap, const char *why) {
  mt_error_set(&dap->problem,
               "%s; this command is for an editor, and speaks the Debug Adapter Protocol", why);
  dap->closed = true;
  return NULL;
}

/* NULL until a whole message has come. */
static json_t *take_message(mt_dap *dap) {
  static const char field[] = "Content-Length:";
  const char *input = mt_buffer_text(&dap->input), *end = strstr(input, "\r\n\r\n");
  if (!end)
    return dap->input.size > LONGEST_HEADER ? give_up(dap, "a header has no end") : NULL;
  const char *length = strcasestr(input, field);
  long size = length && length < end ? strtol(length + strlen(field), NULL, 10) : 0;
  if (size <= 0 || size > LONGEST_MESSAGE)
    return give_up(dap, "a message needs a Content-Length of up to 16 MiB");
  size_t start = (size_t)(end - input) + strlen("\r\n\r\n"), used = start + (size_t)size;
  if (dap->input.size < used)
    return NULL;
  json_t *message = json_loadb(input + start, (size_t)size, 0, NULL);
  dap->input.size -= used;
  memmove(dap->input.data, dap->input.data + used, dap->input.size);
  return message ? message : give_up(dap, "a message is not JSON");
}

static bool read_more(mt_dap *dap, bool wait) {
  if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, wait ? -1 : 0) <= 0)
    return wait;
  char chunk[1 << 14];
  ssize_t size = read(STDIN_FILENO, chunk, sizeof chunk);
  if (size > 0)
    mt_buffer_append(&dap->input, chunk, (size_t)size);
  dap->closed |= size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN) || dap->input.failed;
  return true;
}

json_t *mt_dap_receive(mt_dap *dap, bool wait) {
  while (!dap->closed) {
    json_t *message = take_message(dap);
    if (json_is_string(json_object_get(message, "command")))
      return message;
    bool starved = !message && !dap->closed;
    json_decref(message);
    if (starved && !read_more(dap, wait))
      break;
  }
  return NULL;
}

static void send_message(mt_dap *dap, json_t *message) {
  json_object_set_new(message, "seq", json_integer(++dap->sent));
  char *text = json_dumps(message, JSON_COMPACT);
  if (!text || printf("Content-Length: %zu\r\n\r\n%s", strlen(text), text) < 0 || fflush(stdout))
    dap->closed = true;
  free(text);
  json_decref(message);
}

static void send_response(mt_dap *dap, const json_t *request, json_t *body, json_t *refusal) {
  send_message(dap, json_pack("{ss sI sO sb so* so*}", "type", "response", "request_seq",
                              json_integer_value(json_object_get(request, "seq")), "command",
                              json_object_get(request, "command"), "success", !refusal, "body",
                              body, "message", refusal));
}

void mt_dap_respond(mt_dap *dap, const json_t *request, json_t *body) {
  send_response(dap, request, body, NULL);
}

void mt_dap_refuse(mt_dap *dap, const json_t *request, const char *why) {
  send_response(dap, request, json_object(), mt_dap_text(mt_bytes_of_text(why)));
}

void mt_dap_event(mt_dap *dap, const char *event, json_t *body) {
  send_message(dap, json_pack("{ss ss so*}", "type", "event", "event", event, "body", body));
}

void mt_dap_output(mt_dap *dap, const char *category, mt_bytes text) {
  mt_buffer lines = {0};
  mt_buffer_append(&lines, text.data, text.size);
  if (text.size == 0 || text.data[text.size - 1] != '\n')
    mt_buffer_u8(&lines, '\n');
  mt_dap_event(
      dap, "output",
      json_pack("{ss so}", "category", category, "output", mt_dap_text(mt_buffer_bytes(&lines))));
  mt_buffer_free(&lines);
}

json_t *mt_dap_text(mt_bytes text) {
  mt_buffer quoted = {0};
  mt_text_append_json(&quoted, text);
  json_t *string = json_loads(mt_buffer_text(&quoted), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
  mt_buffer_free(&quoted);
  return string;
}
