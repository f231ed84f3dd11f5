/* The client's side of a session, against a server whose every word the test chooses. */
#include "support/player.h"
#include "support/scene.h"

#include <stdio.h>

typedef struct stage {
  mt_test_player player;
  mt_client *client;
  double now;
  char dialled[64]; /* host:port, until the test answers */
  mt_buffer sent;   /* as JSON, since the test last looked */
} stage;

static bool dial(void *context, const char *host, int port) {
  stage *s = context;
  return snprintf(s->dialled, sizeof s->dialled, "%s:%d", host, port) > 0;
}

static void keep_sent(void *context, bool reliable, const void *message, size_t size) {
  stage *s = context;
  char *json = reliable ? mt_data_json((mt_data){.packed = message, .size = size}) : NULL;
  for (const char *c = json; c && *c; c++)
    mt_buffer_u8(&s->sent, *c == '"' ? '\'' : (uint8_t)*c);
  free(json);
}

static void hang_up(void *context) {
  (void)context;
}

static int set_stage(void **state) {
  stage *s = *state = calloc(1, sizeof *s);
  if (!s)
    return 1;
  mt_client_options options = mt_client_options_defaults();
  options.host = "home.invalid";
  options.transport = (mt_client_transport){dial, keep_sent, hang_up, s};
  options.on_message = mt_test_player_keep;
  options.context = &s->player;
  s->client = s->player.client = mt_client_create(&options, NULL, 0);
  return !s->client;
}

static int clear_stage(void **state) {
  stage *s = *state;
  mt_client_destroy(s->client);
  mt_buffer_free(&s->player.inbox);
  mt_buffer_free(&s->sent);
  free(s);
  return 0;
}

static mt_client_state state_of(const stage *s) {
  return mt_client_status_of(s->client).state;
}

static void say(stage *s, const char *json) {
  mt_buffer packed = {0};
  mt_scene_pack(json, &packed);
  mt_client_received(s->client, s->now, packed.data, packed.size);
  mt_buffer_free(&packed);
}

static void expect_sent(stage *s, const char *part) {
  assert_contains(mt_buffer_text(&s->sent), part);
  mt_buffer_clear(&s->sent);
}

/* Lets time pass until the client dials; "" if it doesn't within half a minute. */
static const char *next_dial(stage *s) {
  *s->dialled = '\0';
  for (int i = 0; i < 300 && !*s->dialled; i++)
    mt_client_update(s->client, s->now += 0.1);
  return s->dialled;
}

static void welcome(stage *s, const char *address) {
  assert_string_equal(next_dial(s), address);
  mt_client_opened(s->client, s->now);
  say(s, "['welcome', {'player': 7, 'key': 'k', 'peers': [{'host': 'peer.invalid', 'port': 2}]}]");
}

static void seat(stage *s) {
  say(s, "['joined', {'room': 'r', 'epoch': 1, 'schema': {'mode': 'tag'}}]");
  assert_int_equal(state_of(s), MT_CLIENT_PLAYING);
}

static void join(stage *s) {
  assert_true(mt_client_join(s->client, &(mt_client_request){.mode = "tag"}));
  welcome(s, "home.invalid:7777");
  expect_sent(s, "'mode':'tag'");
  seat(s);
}

TEST(a_redirect_is_followed_with_the_key_the_password_the_data_and_the_tags) {
  stage *s = *state;
  mt_client_join(s->client,
                 &(mt_client_request){
                     .mode = "tag", .password = "é", .data = "{\"a\":1}", .tags = "{\"t\":2}"});
  welcome(s, "home.invalid:7777");
  say(s, "['redirect', {'host': 'far.invalid', 'port': 9, 'room': 'r'}]");
  welcome(s, "far.invalid:9");
  expect_sent(s, "'key':'k'");
  say(s, "['mt.pong']");
  expect_sent(s, "['join_room',{'room':'r','password':'é','data':{'a':1},'tags':{'t':2}}]");
  seat(s);
}

TEST(endless_redirects_end_in_an_error) {
  stage *s = *state;
  for (int i = 0; i < 25; i++) {
    welcome(s, "home.invalid:7777");
    say(s, "['redirect', {'host': 'home.invalid', 'port': 7777, 'room': 'r'}]");
  }
  assert_int_equal(state_of(s), MT_CLIENT_CLOSED);
  assert_contains(mt_client_status_of(s->client).error, "keep redirecting");
}

TEST(silence_leads_to_a_resume_that_asks_for_no_new_seat) {
  stage *s = *state;
  join(s);
  welcome(s, "home.invalid:7777");
  assert_int_equal(state_of(s), MT_CLIENT_RESUMING);
  assert_string_equal(mt_client_status_of(s->client).room, "r");
  seat(s);
  say(s, "['mt.pong']");
  assert_null(strstr(mt_buffer_text(&s->sent), "join_room"));
  assert_int_equal(mt_client_status_of(s->client).resumes, 1);
}

TEST(a_seat_that_ran_out_is_reported_as_left) {
  stage *s = *state;
  join(s);
  welcome(s, "home.invalid:7777");
  say(s, "['mt.pong']");
  mt_data left;
  char reason[16];
  assert_int_equal(mt_test_received(&s->player, "left", &left), 1);
  assert_string_equal(mt_data_text(mt_data_get(left, "reason"), reason, sizeof reason), "expired");
  assert_int_equal(state_of(s), MT_CLIENT_LOBBY);
}

TEST(a_leave_while_away_happens_on_return) {
  stage *s = *state;
  join(s);
  mt_client_dropped(s->client, s->now, "cut");
  mt_client_leave(s->client);
  welcome(s, "home.invalid:7777");
  seat(s);
  expect_sent(s, "leave_room");
}

TEST(other_nodes_are_tried_until_patience_runs_out) {
  stage *s = *state;
  join(s);
  double dropped = s->now;
  int tries = 0, at_peer = 0;
  for (; state_of(s) != MT_CLIENT_CLOSED; tries++) {
    mt_client_dropped(s->client, s->now, "refused");
    at_peer += strcmp(next_dial(s), "peer.invalid:2") == 0;
    assert_true(s->now < dropped + 95);
  }
  assert_true(s->now > dropped + 60);
  assert_in_range(tries, 20, 60);
  assert_in_range(at_peer, 10, 30);
}

TEST(a_node_that_joined_after_the_welcome_is_tried_too) {
  stage *s = *state;
  join(s);
  say(s, "['mt.peers', {'peers': [{'host': 'later.invalid', 'port': 3}]}]");
  const char *dials[] = {"home.invalid:7777", "home.invalid:7777", "later.invalid:3"};
  for (size_t i = 0; i < MT_COUNT(dials); i++) {
    mt_client_dropped(s->client, s->now, "refused");
    assert_string_equal(next_dial(s), dials[i]);
  }
}

TEST(a_replaced_client_stays_away) {
  stage *s = *state;
  join(s);
  say(s, "['error', {'code': 'replaced', 'message': 'elsewhere'}]");
  assert_string_equal(next_dial(s), "");
  assert_string_equal(mt_client_status_of(s->client).error, "replaced: elsewhere");
}

TEST(a_first_dial_that_fails_says_where) {
  stage *s = *state;
  next_dial(s);
  assert_string_equal(next_dial(s), "");
  assert_contains(mt_client_status_of(s->client).error, "home.invalid:7777: no answer");
}

TEST(nonsense_from_a_server_does_no_harm) {
  stage *s = *state;
  join(s);
  say(s, "['mt.map', {'walls': 3}]");
  say(s, "['future', {'list': [1, true, 'x']}]");
  mt_data fields;
  assert_int_equal(mt_test_received(&s->player, "future", &fields), 1);
  assert_near(mt_data_number(mt_data_at(mt_data_get(fields, "list"), 1), 9), 1, 0);
  assert_near(mt_data_number(mt_data_at(mt_data_get(fields, "list"), 3), 9), 9, 0);
  mt_random random = {1};
  for (int i = 0; i < 2000; i++) {
    uint8_t snapshot[44] = {0x92, 1, 0xc4, 40, 1, 0};
    for (size_t at = 6; at < sizeof snapshot; at++)
      snapshot[at] = (uint8_t)mt_random_below(&random, at % 2 ? 256 : 16);
    seat(s);
    mt_client_received(s->client, s->now, snapshot, sizeof snapshot);
    mt_client_update(s->client, s->now += 0.05);
    if (state_of(s) == MT_CLIENT_RESUMING)
      welcome(s, "home.invalid:7777");
  }
  say(s, "['reloaded', {'schema': 5}]");
  assert_contains(mt_client_status_of(s->client).error, "schema can't be read");
}

TEST(a_wrong_call_is_explained) {
  stage *s = *state;
  assert_false(mt_client_join(s->client, &(mt_client_request){.mode = "tag", .data = "{oops"}));
  assert_contains(mt_client_status_of(s->client).error, "data: ");
  assert_false(mt_client_send(s->client, "shoot", NULL));
  assert_contains(mt_client_status_of(s->client).error, "not connected");
  char why[64];
  assert_null(mt_client_create(&(mt_client_options){.host = "home.invalid"}, why, sizeof why));
  assert_contains(why, "port must be");
}

#define stage_test(name) cmocka_unit_test_setup_teardown(name, set_stage, clear_stage)

int main(void) {
  const struct CMUnitTest tests[] = {
      stage_test(a_redirect_is_followed_with_the_key_the_password_the_data_and_the_tags),
      stage_test(endless_redirects_end_in_an_error),
      stage_test(silence_leads_to_a_resume_that_asks_for_no_new_seat),
      stage_test(a_seat_that_ran_out_is_reported_as_left),
      stage_test(a_leave_while_away_happens_on_return),
      stage_test(other_nodes_are_tried_until_patience_runs_out),
      stage_test(a_node_that_joined_after_the_welcome_is_tried_too),
      stage_test(a_replaced_client_stays_away),
      stage_test(a_first_dial_that_fails_says_where),
      stage_test(nonsense_from_a_server_does_no_harm),
      stage_test(a_wrong_call_is_explained),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
