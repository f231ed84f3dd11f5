/* The vectors in proto/ pin the compact form. This plays the scene that they record, and expects
 * the same bytes. To add to them, extend the scene and run this with MOONTICK_WRITE_VECTORS=1. */
#include "support/gallery.h"
#include "support/mirror_pack.h"
#include "wire/convoy.h"

#include <stdio.h>

static const char mode[] =
    "game.mode { tick_rate = 32 }\n"
    "game.entity('ghost', { visible = 'none' })\n"
    "game.entity('runner', { speed = 4, visible = { range = 50 }, fields = {\n"
    "  health = { type = 'u8', default = 100 }, foe = 'entity',\n"
    "  heat = { type = 'float', step = 0.25, max = 9.9 }, aim = { type = 'vec3', step = 0.5 },\n"
    "  brain = { type = 'u8', visible = 'none' }, plan = { type = 'string', visible = 'group' },\n"
    "} })\n"
    "game.entity('shell', { mover = 'ballistic', gravity = 8, body = 'none' })\n"
    "game.player_fields { score = 'i32', tags = { type = 'string', list = true } }\n"
    "game.room_fields { it = 'player', story = 'string' }\n"
    "game.on('join', function(p) p.avatar = room:spawn('runner', { x = p.is_bot and -6 or -3, y = "
    "2 }) end)\n"
    "game.on('tick', function()\n"
    "  for _, p in ipairs(room:players()) do\n"
    "    local runner = p.avatar\n"
    "    runner.x, runner.y = runner.x + (p.is_bot and 0.2 or 0.11), runner.y - 0.013 * room.tick\n"
    "    runner.yaw = runner.yaw + 0.4\n"
    "  end\n"
    "end)";

static const struct {
  const char *about, *lua;
  bool lost;
} scene[] = {
    {"a pose against one baseline", "", false},
    {"a pose against two", "room:add_bot('Zoë')", false},
    {"never arrives", "room:player(1).score = -70000", true},
    {"after a loss", "room.it, room:player(1).tags = room:player(1), { 'a', 'é' }", false},
    {"two baselines that lie apart", "local e = room:entity(1) e.heat, e.plan = 9.9, 'hide'",
     false},
    {"the third dimension", "local e = room:entity(1) e.z, e.pitch, e.roll = 1.5, -0.5, 3", false},
    {"built-in cells", "local e = room:entity(1) e.speed, e.radius, e.vx = 7.5, 2, -1.25", false},
    {"references, and steps in a vector",
     "local e = room:entity(1) e.foe, e.aim = room:entity(2), { x = 1.4, y = -2.6, z = 0 }", false},
    {"an anchor", "room:spawn('ghost') room:spawn('shell', { z = 9, vx = 3.5, vz = 12 })", false},
    {"a camera on an entity", "room:player(1).camera = room:entity(2)", false},
    {"a camera on a point", "room:player(1).camera = { x = 1, y = -2, z = 3.5 }", false},
    {"past 32 bits; the other runner is out of range",
     "room:player(1).camera = nil room:entity(1):teleport { x = -9e8, y = 7e6 }", false},
    {"the other is back", "room:entity(1):teleport { x = 0, y = 0 } room:entity(4):destroy()",
     false},
    {"a player leaves", "room:players()[2]:kick('bye')", false},
    {"a transfer", "room.story = ('0123456789'):rep(100)", false},
    {"", "", false},
    {"", "", false},
    {"", "", false},
    {"", "", false},
    {"", "", false},
    {"", "", false},
};

static json_t *hex_of(const mt_buffer *message) {
  return mt_json_of_object(&(msgpack_object){
      MSGPACK_OBJECT_BIN, .via.bin = {(uint32_t)message->size, (const char *)message->data}});
}

static json_t *fields_of(const mt_buffer *message) {
  json_t *whole = mt_json_of_packed(mt_buffer_bytes(message), NULL);
  json_t *fields = json_incref(json_array_get(whole, 1));
  json_decref(whole);
  return fields;
}

static json_t *json_of_ack(mt_ack ack) {
  if (!ack.any)
    return json_null();
  return json_pack("{si sI}", "serial", ack.serial, "missed", (json_int_t)(uint32_t)~ack.earlier);
}

static json_t *snapshot_vector(const mt_watcher *watcher, const char *about) {
  mt_buffer world = {0};
  mt_mirror_pack(&watcher->mirror, &world);
  json_t *vector = json_pack("{ss so sb so so}", "about", about, "message", hex_of(&watcher->delta),
                             "partial", watcher->mirror.partial, "ack",
                             json_of_ack(watcher->mirror.ack), "world", fields_of(&world));
  mt_buffer_free(&world);
  return vector;
}

/* One vector to a line. */
static void write_vectors(const char *path, json_t *head, json_t *vectors) {
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs("{", file);
  json_dumpf(head, file, JSON_EMBED);
  fputs(",\n\"vectors\": [\n", file);
  for (size_t i = 0; i < json_array_size(vectors); i++) {
    json_dumpf(json_array_get(vectors, i), file, 0);
    fputs(i + 1 < json_array_size(vectors) ? ",\n" : "\n]}\n", file);
  }
  fclose(file);
}

static void expect_file(const char *path, json_t *head, json_t *vectors) {
  if (getenv("MOONTICK_WRITE_VECTORS"))
    write_vectors(path, head, vectors);
  json_t *file = json_load_file(path, 0, NULL);
  json_t *pinned = json_object_get(file, "vectors");
  assert_int_equal(json_array_size(pinned), json_array_size(vectors));
  for (size_t i = 0; i < json_array_size(vectors); i++)
    if (!json_equal(json_array_get(pinned, i), json_array_get(vectors, i)))
      fail_msg("%s, vector %zu, is now %s", path, i, json_dumps(json_array_get(vectors, i), 0));
  json_decref(file);
  json_decref(head);
  json_decref(vectors);
}

TEST(snapshots_are_as_pinned) {
  mt_gallery gallery;
  mt_gallery_open(&gallery, mode);
  const mt_watcher *watcher = mt_gallery_join(&gallery, 1);
  json_t *vectors = json_pack("[o]", snapshot_vector(watcher, "everything is new"));
  for (size_t i = 0; i < MT_COUNT(scene); i++) {
    gallery.loss = scene[i].lost;
    mt_gallery_run(&gallery, scene[i].lua);
    if (!scene[i].lost)
      json_array_append_new(vectors, snapshot_vector(watcher, scene[i].about));
  }
  assert_false(watcher->mirror.partial);
  json_t *head = json_pack(
      "{ss si so}", "about",
      "Start from `joined` as this player, and apply each message (hex) in turn. Your copy should "
      "then be `world`, written as a plain snapshot, and you should acknowledge `ack`.",
      "player", 1, "joined", fields_of(&watcher->greeting));
  expect_file(MT_SOURCE_DIR "/proto/snapshots.json", head, vectors);
  mt_gallery_close(&gallery);
}

static json_t *json_of_input(const mt_sent_input *sent) {
  const mt_input *input = &sent->input;
  json_t *json = json_pack("{sI sf sf sf}", "seq", (json_int_t)input->seq, "move_x", input->move[0],
                           "move_y", input->move[1], "move_z", input->move[2]);
  const struct {
    const char *key;
    uint8_t part;
    double value;
  } parts[] = {
      {"yaw", MT_INPUT_YAW, input->yaw},
      {"pitch", MT_INPUT_PITCH, input->pitch},
      {"roll", MT_INPUT_ROLL, input->roll},
      {"x", MT_INPUT_POSITION, input->position[0]},
      {"y", MT_INPUT_POSITION, input->position[1]},
      {"z", MT_INPUT_POSITION, input->position[2]},
      {"view_tick", MT_INPUT_VIEW_TICK, input->view_tick},
  };
  for (size_t i = 0; i < MT_COUNT(parts); i++)
    if (input->given & parts[i].part)
      json_object_set_new(json, parts[i].key, json_real(parts[i].value));
  if (sent->fields.size > 0)
    json_object_set_new(json, "fields", mt_json_of_packed(sent->fields, NULL));
  return json;
}

/* Also checks that the server reads back exactly the rounded inputs. */
static json_t *input_vector(uint32_t epoch, mt_ack ack, const mt_sent_input *inputs, size_t count) {
  mt_buffer bytes = {0}, fields = {0};
  mt_message message;
  mt_compact_input reading;
  mt_compact_input_pack(epoch, ack, inputs, count, &bytes);
  assert_true(mt_message_open(mt_buffer_bytes(&bytes), 8, &message, NULL));
  mt_compact_input_open(&reading, message.body, &fields);
  json_t *list = json_array();
  for (size_t i = 0; i < count; i++) {
    mt_sent_input rounded = inputs[i];
    mt_compact_input_round(&rounded.input);
    mt_input_in_steps next;
    assert_true(mt_compact_input_next(&reading, 0, &next));
    mt_sent_input read = {{.seq = next.seq, .given = next.given}, next.fields};
    for (unsigned left = mt_input_numbers(next.given); left;) {
      size_t index = mt_input_next_number(&left);
      mt_input_set_steps(&read.input, index, next.steps[index]);
    }
    json_t *json = json_of_input(&read);
    json_array_append_new(list, json_of_input(&rounded));
    assert_true(json_equal(json, json_array_get(list, i)));
    json_decref(json);
  }
  json_t *vector = json_pack("{sI so so so}", "epoch", (json_int_t)epoch, "ack", json_of_ack(ack),
                             "inputs", list, "message", hex_of(&bytes));
  mt_buffer_free(&bytes);
  mt_buffer_free(&fields);
  return vector;
}

TEST(inputs_are_as_pinned) {
  const mt_bytes jump = mt_bytes_of_text("\x81\xa4jump\xc3");
  const mt_sent_input inputs[] = {
      {.input = {70000, MT_INPUT_YAW | MT_INPUT_VIEW_TICK, {1}, 3.1, .view_tick = 99.5}},
      {{70001, MT_INPUT_YAW | MT_INPUT_VIEW_TICK, {0.7, -0.7}, -3.1, .view_tick = 100.6}, jump},
      {{70002, 31, {0, 0, 1}, 7, -1, 0.5, {-9e8, 2.5, 0.001}, 101.7}, jump},
      {.input = {.seq = 70003}},
  };
  json_t *vectors = json_pack("[oooo]", input_vector(1, (mt_ack){0}, NULL, 0),
                              input_vector(70001, (mt_ack){true, 65535, UINT32_MAX}, NULL, 0),
                              input_vector(2, (mt_ack){true, 3, 2}, inputs, 1),
                              input_vector(2, (mt_ack){true, 900, ~5u}, inputs, MT_COUNT(inputs)));
  json_t *head =
      json_pack("{ss}", "about", "Each epoch, ack and inputs encode to `message` (hex).");
  expect_file(MT_SOURCE_DIR "/proto/inputs.json", head, vectors);
}

static json_t *convoy_vector(bool in_order, const mt_convoy_packet *packets, size_t count) {
  const mt_sent_input sent = {.input = {70001, MT_INPUT_YAW, .yaw = 1}};
  mt_buffer input = {0}, bytes = {0};
  mt_compact_input_pack(7, (mt_ack){0}, &sent, 1, &input);
  mt_convoy_pack(&(mt_convoy_head){5, in_order, mt_buffer_bytes(&input)}, packets, count, &bytes);
  json_t *list = json_array();
  for (size_t i = 0; i < count; i++)
    json_array_append_new(list, json_pack("{sI sI so}", "n", (json_int_t)packets[i].number, "after",
                                          (json_int_t)packets[i].after, "packet",
                                          mt_json_of_packed(packets[i].message, NULL)));
  json_t *vector = json_pack("{si sb so so so}", "joined", 5, "in_order", in_order, "input",
                             hex_of(&input), "packets", list, "message", hex_of(&bytes));
  mt_buffer_free(&input);
  mt_buffer_free(&bytes);
  return vector;
}

TEST(convoys_are_as_pinned) {
  const mt_convoy_packet packets[] = {{0, 69999, mt_bytes_of_text("\x92\xa4jump\x80")},
                                      {2, 70001, mt_bytes_of_text("\x92\xa3use\x81\xa4slot\x03")}};
  json_t *head =
      json_pack("{ss}", "about", "Each convoy encodes to `message`; that and `input` are hex.");
  expect_file(MT_SOURCE_DIR "/proto/convoys.json", head,
              json_pack("[oo]", convoy_vector(true, packets, 1), convoy_vector(false, packets, 2)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(snapshots_are_as_pinned),
      cmocka_unit_test(inputs_are_as_pinned),
      cmocka_unit_test(convoys_are_as_pinned),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
