/* A room: one match, as a pure step from (state, events) to (state, effects).
 *
 * It reads no clock, socket or file. It belongs to one thread at a time, and may move between
 * threads between calls. A reload is a new room that takes over the saved state of the old one. */
#ifndef MT_ROOM_ROOM_H
#define MT_ROOM_ROOM_H

#include "base/batch.h"
#include "base/error.h"
#include "base/footprint.h"
#include "moontick_limits.h"
#include "room/event.h"
#include "wire/schema.h"
#include "wire/tags.h"

typedef struct mt_room mt_room;
typedef struct mt_bundle mt_bundle;

enum { MT_ROOM_ID_SIZE = 16 };

/* The room copies or retains all of it. */
typedef struct mt_room_options {
  const char *id;
  mt_bundle *bundle;
  mt_bytes settings; /* a MessagePack map of overrides, or no bytes */
  uint64_t seed;
  const mt_limits *limits;
} mt_room_options;

/* Runs the bundle's files in a fresh VM, and no handler: `start` fires in the first step. This is
 * the slow half of a reload, and needs nothing of the room that it will replace. */
mt_room *mt_room_create(const mt_room_options *options, mt_error *error);
void mt_room_destroy(mt_room *room);

/* Tells a new room the outline (modes/outline.h) of a version from which its own has taken things
 * away. If they return, it runs the `start` and `join` handlers that it has missed, and none of the
 * migrations, since it is newer than those. */
bool mt_room_expect(mt_room *room, mt_bytes outline, mt_error *error);

/* Gives a new room the `room.tags` that it starts with. */
bool mt_room_tag(mt_room *room, mt_tags tags, mt_error *error);

/* The travellers for whom it keeps a seat; 0 once `index` is past the last. */
uint32_t mt_room_expected_player(const mt_room *room, size_t index);

/* Between steps: adds what they touch. */
void mt_room_add_footprint(const mt_room *room, mt_footprint *footprint);

/* What it was made with; good while the room lives. */
mt_room_options mt_room_options_of(const mt_room *room);

/* One tick. Appends to `effects`. A script's error ends only that call, so this can't fail. */
void mt_room_step(mt_room *room, mt_bytes events, mt_buffer *effects);

/* Appends the whole state, in a versioned form that is the same on every machine. */
bool mt_room_save(mt_room *room, mt_buffer *out, mt_error *error);

/* The same, but also past state_bytes, or with the room's memory full: to refuse a reload loses
 * nothing, while to refuse this would lose the match. */
bool mt_room_checkpoint(mt_room *room, mt_buffer *out, mt_error *error);

/* Covers game state only: not the bundle, nor how often it was reloaded. */
bool mt_room_hash(mt_room *room, uint64_t *hash, mt_error *error);

typedef enum mt_load_reason {
  MT_LOAD_RESTORE, /* carry on as if nothing had happened */
  MT_LOAD_RELOAD,  /* also fire `reload`, and switch stopped handlers on again */
} mt_load_reason;

/* Puts a saved state, from any version of the mode, into a room that has never stepped. After a
 * failure the room is good only to destroy, and `effects` is as it was. */
bool mt_room_load(mt_room *room, mt_bytes saved, mt_load_reason reason, mt_buffer *effects,
                  mt_error *error);

/* A reload: saves `old` and loads it into `room`. Whatever happens, `old` is untouched. */
bool mt_room_take_over(mt_room *room, mt_room *old, mt_buffer *effects, mt_error *error);

/* Appends each person's profile, to be stored along with a saved state, and any new fault. */
void mt_room_profiles(mt_room *room, mt_buffer *effects);

/* Appends an MT_EFFECT_REQUEST for each that is still pending. False when out of memory. */
bool mt_room_requests(const mt_room *room, mt_buffer *effects);

/* The lowest id that the room may yet ask about, even if it is restored from this state. */
uint64_t mt_room_oldest_request(const mt_room *room);

/* Takes on a {board, count, event} that a checkpoint of 1.0 kept beside the state. */
bool mt_room_adopt_board_request(mt_room *room, mt_bytes body);

/* Seconds since 1970. A room that was never told begins on the first of January 2026. */
double mt_room_date(const mt_room *room);

/* Appends MessagePack {room, players = [], entities = [], timers = [], tasks = []}: script state as
 * a tree for people to read, cut short where it is large. */
bool mt_room_inspect(mt_room *room, mt_buffer *out, mt_error *error);

typedef struct mt_room_status {
  uint64_t tick;
  double time;
  uint32_t people, connected, bots;
  uint32_t free_seats; /* counting those of bots that would give them up */
  uint32_t reserved;   /* for travellers; these are not free */
  size_t entities, timers, memory;
  bool closed, joinable;
} mt_room_status;

mt_room_status mt_room_status_of(const mt_room *room);
const mt_schema *mt_room_schema(const mt_room *room);

/* A script error, kept once however often it occurs. */
typedef struct mt_fault {
  char *message;   /* file:line: text */
  char *traceback; /* may be empty */
  char *handler;   /* what was running */
  uint64_t count, first_tick;
} mt_fault;

/* Since this room was created; good until its next step. */
const mt_fault *mt_room_faults(const mt_room *room, size_t *count);

typedef struct mt_handler_profile {
  const char *event, *id, *file; /* `id` may be NULL */
  int line;
  uint64_t calls, errors, overruns;
  int64_t nanoseconds; /* this and `allocated` count only while profiling is on */
  uint64_t allocated;
  bool switched_off;
} mt_handler_profile;

void mt_room_set_profiling(mt_room *room, bool on);

/* False once `index` is past the last handler. */
bool mt_room_handler_profile(const mt_room *room, size_t index, mt_handler_profile *out);

#endif
