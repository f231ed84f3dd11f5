#include "room/screen_sync.h"

#include "modes/screens.h"
#include "room/dispatch.h"
#include "room/report.h"
#include "room/screen.h"
#include "room/screen_build.h"
#include "room/seat.h"
#include "wire/message.h"
#include "wire/patch.h"

#define BUILDS_PER_SECOND 10

typedef struct update {
  mt_seat *seat;
  mt_buffer trees; /* as in mt_seat_screens */
  mt_buffer message;
} update;

static mt_bytes tree_in(const mt_buffer *trees, uint64_t screen) {
  mt_reader reader = mt_reader_of(mt_buffer_bytes(trees));
  for (mt_item tree; mt_batch_next(&reader, &tree);) {
    if (tree.id == screen)
      return tree.data;
  }
  return (mt_bytes){0};
}

/* Whether to make sure that this build leaves the state alone. That hashes the state twice, so
 * outside `check` and `test` it is done ever more rarely, and never to a large live room. */
static bool take_check(mt_room *room, const mt_handler *screen) {
  enum { LONGEST_GAP_SECONDS = 60, MOST_BYTES = 4 << 20 };
  if (room->program->code.watched != LUA_NOREF)
    return true;
  mt_handler_record *record = mt_dispatch_record(room, screen);
  if (room->time < record->checked_at + record->check_gap ||
      (!room->rehearsing && room->vm->memory + room->vm->outside > MOST_BYTES))
    return false;
  record->checked_at = room->time;
  record->check_gap = fmin(2 * record->check_gap + 1.0 / BUILDS_PER_SECOND, LONGEST_GAP_SECONDS);
  return true;
}

/* One whose function fails stays as it was. */
static void add_tree(lua_State *L, update *job, const mt_handler *screen) {
  const mt_program *program = mt_room_of(L)->program;
  uint64_t index = (uint64_t)(screen - program->screens.items);
  bool checked = job->seat->screens.due && take_check(mt_room_of(L), screen);
  mt_bytes tree = {0};
  if (mt_screen_build(L, job->seat, screen, checked))
    tree.data = (const uint8_t *)lua_tolstring(L, -1, &tree.size);
  else
    tree = tree_in(&job->seat->screens.trees, index);
  if (tree.size > 0 && !mt_batch_add(&job->trees, 0, index, tree))
    mt_vm_raise_memory(L);
  lua_settop(L, 1);
}

static void pack_message(const mt_program *program, update *job) {
  mt_buffer *out = &job->message;
  mt_message_begin(out, "mt.screens", 1);
  mt_pack_text(out, "screens");
  size_t start = out->size, count = 0;
  mt_reader trees = mt_reader_of(mt_buffer_bytes(&job->trees));
  for (mt_item tree; mt_batch_next(&trees, &tree); count++) {
    mt_bytes old = tree_in(&job->seat->screens.trees, tree.id);
    bool changed = !mt_bytes_equal(old, tree.data);
    mt_pack_map(out, 1 + changed);
    mt_pack_key_text(out, "name", mt_screen_name(&program->screens.items[tree.id]));
    if (changed) {
      mt_pack_text(out, "patch");
      mt_patch_make(old, tree.data, out);
    }
  }
  mt_pack_array_at(out, start, count);
}

static int build_and_send(lua_State *L) {
  update *job = lua_touserdata(L, 1);
  const mt_program *program = mt_room_of(L)->program;
  mt_seat_screens *sent = &job->seat->screens;
  MT_EACH (screen, &program->screens) {
    if (screen->always)
      add_tree(L, job, screen);
  }
  const mt_handler *screen;
  for (size_t place = 0; mt_screen_at(L, job->seat, place, &screen); place++) {
    if (screen && !screen->always)
      add_tree(L, job, screen);
  }
  if (sent->known && mt_bytes_equal(mt_buffer_bytes(&sent->trees), mt_buffer_bytes(&job->trees)))
    return 0;

  pack_message(program, job);
  if (job->message.failed)
    mt_vm_raise_memory(L);
  mt_report_output(L, MT_EFFECT_SEND, job->seat->player.id, mt_buffer_bytes(&job->message), 0);
  mt_buffer spare = sent->trees;
  sent->trees = job->trees;
  sent->known = true;
  job->trees = spare;
  return 0;
}

/* Players take turns, so that no tick has to build for all of them. */
static bool has_turn(const mt_room *room, const mt_seat *seat) {
  enum { TURNS = 8 };
  double offset = (double)(seat->serial % TURNS) / TURNS;
  double now = (room->time + MT_TIME_SLACK) * BUILDS_PER_SECOND + offset;
  return floor(now) > floor(now - BUILDS_PER_SECOND / room->schema->tick_rate);
}

void mt_screen_sync(mt_room *room) {
  if (room->program->screens.count == 0)
    return;
  update job = {0};
  MT_EACH (seat, &room->seats) {
    job.seat = *seat;
    mt_buffer_clear(&job.trees);
    mt_buffer_clear(&job.message);
    if (mt_seat_is_listening(*seat) && ((*seat)->screens.due || has_turn(room, *seat)))
      mt_dispatch_guard(room, build_and_send, &job);
    (*seat)->screens.due = false;
  }
  mt_buffer_free(&job.trees);
  mt_buffer_free(&job.message);
}

void mt_screen_sync_restart(mt_seat *seat) {
  mt_buffer_free(&seat->screens.trees);
  seat->screens = (mt_seat_screens){.due = true};
}

void mt_screen_sync_request_all(const mt_room *room, uint32_t player, mt_buffer *events) {
  mt_buffer message = {0};
  MT_EACH (screen, &room->program->screens) {
    mt_buffer_clear(&message);
    mt_message_begin(&message, "screen.open", 1);
    mt_pack_key_text(&message, "screen", mt_screen_name(screen));
    if (!message.failed)
      mt_batch_add(events, MT_EVENT_PACKET, player, mt_buffer_bytes(&message));
  }
  mt_buffer_free(&message);
}
