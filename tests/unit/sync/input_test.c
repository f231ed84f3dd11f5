#include "support/gallery.h"
#include "support/scene.h"
#include "wire/convoy.h"

static int open_gallery(void **state) {
  mt_gallery *gallery = *state = malloc(sizeof *gallery);
  mt_gallery_open(gallery, "game.mode {}\n"
                           "game.input_fields { jump = 'bool', slot = { type = 'u8', max = 3 } }");
  mt_gallery_join(gallery, 1)->mute = true;
  mt_gallery_step(gallery, 2);
  return 0;
}

static int close_gallery(void **state) {
  mt_gallery_close(*state);
  free(*state);
  return 0;
}

/* Takes the message. Gives each new event as "seq:move_x:yaw:fields " or a packet's name, after any
 * error. */
static const char *take(mt_gallery *gallery, mt_viewer *viewer, mt_buffer *bytes) {
  mt_buffer events = {0}, *text = &gallery->text;
  mt_message message;
  mt_error error;
  mt_buffer_clear(text);
  assert_ok(mt_message_open(mt_buffer_bytes(bytes), 8, &message, &error), error);
  if (!mt_sync_input(gallery->sync, viewer, gallery->room, &message, &events, &error))
    mt_buffer_printf(text, "%s", error.text);
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&events));
  for (mt_item item; mt_batch_next(&reader, &item);) {
    if (item.kind == MT_EVENT_PACKET) {
      assert_ok(mt_message_open(item.data, 8, &message, &error), error);
      mt_buffer_printf(text, "%.*s ", MT_BYTES_ARGS(message.name));
      continue;
    }
    mt_input input = {0};
    mt_bytes fields = {0};
    assert_true(item.kind == MT_EVENT_INPUT && mt_input_load(item.data, &input, &fields));
    mt_buffer_printf(text, "%u:%g:%.3f:", input.seq, input.move[0],
                     input.given & MT_INPUT_YAW ? input.yaw : NAN);
    mt_json_print(fields, JSON_COMPACT, text, NULL);
    mt_buffer_u8(text, ' ');
  }
  mt_buffer_free(&events);
  mt_buffer_free(bytes);
  return mt_buffer_text(text);
}

static const char *plain(mt_gallery *gallery, const char *json) {
  mt_buffer message = {0};
  mt_scene_pack(json, &message);
  return take(gallery, gallery->watchers[0].plain_viewer, &message);
}

static const char *compact(mt_gallery *gallery, uint32_t epoch, const mt_sent_input *inputs,
                           size_t count) {
  mt_buffer message = {0};
  mt_compact_input_pack(epoch, (mt_ack){0}, inputs, count, &message);
  return take(gallery, gallery->watchers[0].delta_viewer, &message);
}

static void a_plain_input_becomes_an_event(void **state) {
  assert_string_equal(plain(*state, "['input', {'seq': 7.0, 'move_x': 1, 'yaw': 2, 'slot': 3}]"),
                      "7:1:2.000:{\"jump\":false,\"slot\":3} ");
  assert_contains(plain(*state, "['input', {'seq': 8, 'yaw': null, 'other': 1}]"), "8:0:nan:");
  assert_contains(plain(*state, "['input', {'seq': 9, 'epoch': 70001}]"), "9:");
  assert_string_equal(plain(*state, "['input', {'seq': 9, 'epoch': 70000}]"), "");
}

static void a_bad_input_names_its_field(void **state) {
  assert_contains(plain(*state, "['input']"), "\"seq\" is missing");
  assert_contains(plain(*state, "['input', {'seq': -1}]"), "\"seq\" must be a whole number");
  assert_contains(plain(*state, "['input', {'seq': 1, 'yaw': 'up'}]"), "\"yaw\" must be a number");
  assert_string_equal(plain(*state, "['input', {'seq': 1, 'slot': 4}]"),
                      "\"slot\" must be at most 3, not 4");
}

static void repeated_inputs_are_passed_on_once(void **state) {
  const mt_sent_input inputs[] = {
      {.input = {1, MT_INPUT_YAW, {0.5}, .yaw = 3}},
      {{2, MT_INPUT_YAW, {-1}, .yaw = -3}, mt_bytes_of_text("\x81\xa4jump\xc3")},
      {{3, .move = {0.25}}, mt_bytes_of_text("\x81\xa4jump\xc3")},
      {.input = {.seq = 4}},
  };
  assert_string_equal(compact(*state, 70000, inputs, 2), "");
  assert_string_equal(compact(*state, 70001, inputs, 2),
                      "1:0.5:3.000: 2:-1:-3.000:{\"jump\":true,\"slot\":0} ");
  assert_string_equal(compact(*state, 70001, inputs, 4),
                      "3:0.25:nan:{\"jump\":true,\"slot\":0} 4:0:nan: ");
  assert_string_equal(compact(*state, 70001, inputs, 3), "");
}

static void a_refused_input_does_not_block_those_behind_it(void **state) {
  const mt_sent_input inputs[] = {{{.seq = 1}, mt_bytes_of_text("\x81\xa4slot\x09")},
                                  {.input = {.seq = 2}}};
  assert_contains(compact(*state, 70001, inputs, 1), "\"slot\" must be at most 3");
  assert_string_equal(compact(*state, 70001, inputs, 2), "2:0:nan: ");
}

static void compact_input_is_for_delta_clients_and_must_be_whole(void **state) {
  mt_gallery *gallery = *state;
  mt_buffer message = {0};
  mt_compact_input_pack(70001, (mt_ack){0}, NULL, 0, &message);
  assert_contains(take(gallery, gallery->watchers[0].plain_viewer, &message), "\"delta\" in hello");
  mt_message_pack_compact(&message, MT_COMPACT_INPUT, mt_bytes_of_text("\x01"));
  assert_contains(take(gallery, gallery->watchers[0].delta_viewer, &message), "cut short");
}

/* With inputs 1 and 2. */
static const char *convoy(mt_gallery *gallery, mt_convoy_head head, uint32_t epoch,
                          const mt_convoy_packet *packets, size_t count) {
  const mt_sent_input inputs[] = {{.input = {.seq = 1}}, {.input = {.seq = 2}}};
  mt_buffer input = {0}, message = {0};
  mt_compact_input_pack(epoch, (mt_ack){0}, inputs, MT_COUNT(inputs), &input);
  head.input = mt_buffer_bytes(&input);
  mt_convoy_pack(&head, packets, count, &message);
  mt_buffer_free(&input);
  return take(gallery, gallery->watchers[0].delta_viewer, &message);
}

static void a_convoy_gives_one_new_packet_behind_its_input(void **state) {
  const mt_convoy_head copy = {.joined = (uint16_t)70001}, sure = {copy.joined, .in_order = true};
  const mt_convoy_packet packets[] = {{0, 1, mt_bytes_of_text("\x91\xa1x")},
                                      {1, 1, mt_bytes_of_text("\x91\xa1y")},
                                      {3, 2, mt_bytes_of_text("\x91\xa1z")}};
  assert_string_equal(convoy(*state, (mt_convoy_head){.joined = 5}, 5, packets, 3), "");
  assert_string_equal(convoy(*state, copy, 70001, packets, 3), "1:0:nan: x 2:0:nan: ");
  assert_string_equal(convoy(*state, copy, 70000, packets, 3), "y ");
  assert_string_equal(convoy(*state, copy, 70001, packets, 3), "");
  assert_string_equal(convoy(*state, sure, 70001, packets, 3), "z ");
  assert_string_equal(convoy(*state, sure, 70001, packets, 3), "");
}

static void a_convoy_smuggles_nothing_past_the_checks(void **state) {
  const mt_convoy_head head = {.joined = (uint16_t)70001};
  const mt_convoy_packet packets[] = {
      {0, 0, mt_bytes_of_text("\x92\xa1x\x81\xa1k\x91\x91\x91\x91\x91\x91\x91\x91\x01")},
      {1, 0, mt_bytes_of_text("\x92\x02\xc4\x01\x01")},
      {2, 0, mt_bytes_of_text("\x91\xa1x")},
      {.number = 3},
      {.number = 4}};
  assert_contains(convoy(*state, head, 70001, packets, 5), "damaged");
  assert_contains(convoy(*state, head, 70001, packets, 3), "depth limit");
  assert_contains(convoy(*state, head, 70001, packets, 3), "must have names");
  assert_contains(convoy(*state, head, 70001, packets, 3), "x 1:");
}

#define WITH_ROOM(test) cmocka_unit_test_setup_teardown(test, open_gallery, close_gallery)

static void an_event_in_steps_loads_as_the_same_input_from_fewer_bytes(void **state) {
  (void)state;
  mt_random random = {1};
  for (unsigned given = 0; given < 2 * MT_INPUT_VIEW_TICK; given++) {
    mt_input sent = {.seq = given, .given = given}, loaded;
    int64_t steps[MT_INPUT_NUMBERS] = {0};
    for (unsigned left = mt_input_numbers(given); left;) {
      size_t i = mt_input_next_number(&left);
      mt_input_set_steps(&sent, i, steps[i] = (int64_t)mt_random_below(&random, 200000) - 100000);
    }
    mt_buffer whole = {0}, brief = {0}, again = {0};
    mt_bytes fields = mt_bytes_of_text("\x80");
    mt_input_save(&sent, fields, &whole);
    mt_input_save_steps(&(mt_input_in_steps){sent.seq, sent.given, steps, fields}, &brief);
    assert_true(mt_input_load(mt_buffer_bytes(&brief), &loaded, &fields));
    mt_input_save(&loaded, fields, &again);
    assert_true(mt_bytes_equal(mt_buffer_bytes(&again), mt_buffer_bytes(&whole)));
    assert_in_range(brief.size, 1, whole.size / 2);
    mt_buffer_free(&whole);
    mt_buffer_free(&brief);
    mt_buffer_free(&again);
  }
}

/* Recordings hold these bytes, so their meaning must never change. */
static void an_event_in_steps_keeps_its_format(void **state) {
  (void)state;
  static const uint8_t event[] = {7,    0, 0,    0,    0x91, 0x80, 0x10, 0xff,
                                  0x07, 0, 0x80, 0x80, 2,    0x80, 5};
  mt_input input;
  mt_bytes fields;
  assert_true(mt_input_load(mt_bytes_of(event, sizeof event), &input, &fields));
  assert_true(input.seq == 7 && input.given == (MT_INPUT_YAW | MT_INPUT_VIEW_TICK));
  assert_true(input.move[0] == 1 && input.move[1] == -0.5 && input.move[2] == 0);
  assert_true(input.yaw == M_PI / 2 && input.view_tick == 1.25 && fields.size == 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_event_in_steps_keeps_its_format),
      cmocka_unit_test(an_event_in_steps_loads_as_the_same_input_from_fewer_bytes),
      WITH_ROOM(a_plain_input_becomes_an_event),
      WITH_ROOM(a_bad_input_names_its_field),
      WITH_ROOM(repeated_inputs_are_passed_on_once),
      WITH_ROOM(a_refused_input_does_not_block_those_behind_it),
      WITH_ROOM(a_convoy_gives_one_new_packet_behind_its_input),
      WITH_ROOM(a_convoy_smuggles_nothing_past_the_checks),
      WITH_ROOM(compact_input_is_for_delta_clients_and_must_be_whole),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
