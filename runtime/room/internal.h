/* What a room is made of. Only this module includes it.
 *
 * Functions that take a lua_State may raise, so they run inside mt_dispatch_guard or a binding.
 * Functions that take only the room never raise. A script can spawn and destroy whenever it runs,
 * so no pointer to an entity is kept across a call into one; seats stay put until the step itself
 * removes them. */
#ifndef MT_ROOM_INTERNAL_H
#define MT_ROOM_INTERNAL_H

#include "modes/budget.h"
#include "modes/program.h"
#include "room/aside.h"
#include "room/view.h"
#include "wire/input.h"
#include "wire/unpack.h"
#include "world/query.h"

/* Room time is a sum of fractions, so moments this close count as the same. */
#define MT_TIME_SLACK 1e-7

enum { MT_INPUT_QUEUE = 8 };

typedef struct mt_controls {
  mt_input input;
  mt_value *fields; /* by the schema's input_fields */
} mt_controls;

typedef struct mt_inputs {
  mt_controls current;
  bool acting, acted_anew;
  uint64_t next_seq;                   /* anything lower has come before */
  uint64_t received;                   /* ever, so that a packet can note how many came before it */
  double applied_at;                   /* room time */
  uint64_t let_go;                     /* buttons that only the player's silence has released */
  mt_controls waiting[MT_INPUT_QUEUE]; /* oldest first; `inputs_queued` counts them */
  mt_controls acted;                   /* from player:act, applied again each tick while `acting` */
} mt_inputs;

/* The script CPU that a player has lately caused; see room/cost.h. */
typedef struct mt_spending {
  uint64_t tick;
  double second_began; /* room time */
  uint32_t tick_ms, second_ms;
} mt_spending;

typedef struct mt_player_overruns {
  uint64_t message; /* the hash of its name */
  uint32_t player, count;
} mt_player_overruns;

/* What a player's connection has been sent of their screens; see room/screen_sync.h. */
typedef struct mt_seat_screens {
  mt_buffer
      trees;  /* a batch, lowest first; an item's id is its index among the program's screens */
  bool known; /* false until the first `mt.screens` */
  bool due;   /* build them in this tick */
} mt_seat_screens;

/* A player, with the parts that snapshots don't need. */
typedef struct mt_seat {
  mt_player player;
  uint32_t serial;
  uint32_t first_owned;   /* while views are made: the index of one of its entities, plus 1 */
  int input_arguments[2]; /* references to its player and input handles, or 0 */
  bool filler;            /* a bot that gives up its seat to a person */
  char *leaving;          /* the reason, once kicked */
  const mt_view *shown;   /* `view`, the room's shared one, or NULL */
  mt_buffer packets;      /* a batch of messages; an item's id is the inputs that it waits for */
  mt_spending spending;
  mt_inputs inputs; /* most ticks read no further than the head of its queue */

  mt_value join_data;   /* kept for `catch_up` handlers */
  mt_buffer migrations; /* those that its profile has had; see room/profile_migration.h */
  mt_value ticket;      /* likewise: the one that they came with, if they travelled here */
  bool travelling;      /* a request to send them on has yet to be answered */
  mt_value group;       /* a number or a string's bytes */
  struct mt_seat *mate; /* a ring of the seats in its group, in id order; itself when alone */
  double *allowed_at;   /* by packet: the room time at which its rate allows a whole burst again */
  mt_buffer packed_profile; /* as it was last reported, if that was whole */
  uint64_t profile_hash;    /* of the table that this was packed from */
  mt_seat_screens screens;
  mt_view view;
  mt_value values[]; /* the player's fields, and then those of each of its controls */
} mt_seat;

typedef struct mt_timer {
  double due;
  uint64_t id;
  bool is_task : 1;
  bool to_rehearse : 1;  /* it was pending when a rehearsal began to skip ahead */
  bool has_tables : 1;   /* among a task's locals, and ... */
  uint16_t audited_size; /* ... the bytes of the rest, once mt_save_audit has seen this wait */
  /* The player and message whose work it puts off, or 0. Like the CPU time itself, not saved. */
  uint32_t player;
  const char *message;
} mt_timer;

typedef struct mt_handler_record {
  uint64_t calls, errors, overruns, allocated;
  int64_t nanoseconds;
  double checked_at, check_gap; /* of a screen, in room time: see room/screen_sync.c */
} mt_handler_record;

/* A declared field whose table a script holds. */
typedef struct mt_open_field {
  mt_handle owner;
  uint32_t field;
  const mt_handler *opened_by;
} mt_open_field;

/* See room/reservation.h. */
typedef struct mt_reservation {
  uint32_t player, party, bots;
  double until; /* room time */
} mt_reservation;

/* See room/request.h. */
typedef struct mt_request {
  uint64_t id;
  mt_request_kind kind;
  enum { MT_REQUEST_PENDING, MT_REQUEST_REFUSED, MT_REQUEST_ANSWERED } stage;
  double due;            /* room time: when it times out, or its kept answer is dropped */
  char *event, *subject; /* either may be "" */
  mt_buffer data;        /* its body while it is pending, and then its answer */
} mt_request;

typedef struct mt_requests {
  MT_ARRAY(mt_request) list;
  uint64_t made;
  double rested_at[MT_REQUEST_KINDS]; /* when each one's rate allows a whole burst again */
  size_t bytes;
} mt_requests;

typedef enum mt_map_source { MT_MAP_FIRST, MT_MAP_NAMED, MT_MAP_CUSTOM } mt_map_source;

struct mt_room {
  char id[MT_ROOM_ID_SIZE];
  mt_buffer settings;
  uint64_t seed;
  mt_vm *vm;
  mt_program *program;
  const mt_schema *schema;

  /* The state, with the VM's random generator and its tables. */
  uint64_t tick;
  double time;
  uint64_t rate_since_tick; /* time is counted from the last change of rate, so it doesn't drift */
  double rate_since_time;
  bool started, closed;
  char *closing; /* the reason, until the tick ends */
  mt_world *world;
  mt_map_source map_source;
  mt_value *fields;
  MT_ARRAY(mt_seat *) seats; /* in id order */
  /* By the low bits of an id: where such a seat was last found. Its count is a power of two. */
  MT_ARRAY(uint32_t) seat_guesses;
  uint32_t seats_made, bots_made, bots_wanted;
  MT_ARRAY(mt_timer) timers; /* a heap, which may still hold cancelled ones */
  uint64_t timers_made;
  size_t timers_pending;
  mt_buffer migrations_done; /* sized names */
  mt_aside aside;
  MT_ARRAY(mt_reservation) reservations; /* oldest first */
  bool unjoinable, has_tags;
  bool stopped; /* `stop` has fired, and it closes once its travellers have left */
  mt_requests requests;
  double date_at_start;  /* the date less room time, as of the last MT_EVENT_DATE; or 0 */
  uint64_t last_message; /* see MT_EVENT_TOPIC */

  /* References into the VM's registry. */
  struct {
    int handles;      /* one for each thing; see subject.c */
    int test_methods; /* LUA_NOREF outside a test */
    int open_fields, timers;
    int task_index;                  /* 0 until it is needed */
    int room, player, input, *kinds; /* each a table of members by name */
  } tables;

  /* What is running. */
  mt_budget *budget; /* NULL between steps */
  const mt_handler *handler;
  uint32_t depth;
  const struct mt_payer *payer; /* the player whose message is being handled, or NULL */
  bool overrun_blamed, payer_overran;
  bool observing;  /* a visibility function, which may only look */
  bool rehearsing; /* so its requests go nowhere, and are never answered */
  bool told_topics;
  bool building_screen; /* likewise */
  bool removed_any;
  MT_ARRAY(mt_open_field) open_fields;
  const struct mt_dying *dying;
  const struct mt_running_task *task; /* the innermost, or NULL */
  double lateness;                    /* how long ago the running timer or task was due */
  /* Waits for events are numbered, so that none is woken by an event that was raised before it. */
  uint64_t waits_made, waits_before_event;
  struct mt_loader *loader; /* while migrations run */

  /* What comes out. */
  mt_buffer effects;
  size_t sent_bytes;
  uint32_t logged_lines;
  MT_ARRAY(mt_fault) faults;
  mt_handler_record *records;                   /* by handler */
  MT_ARRAY(mt_player_overruns) player_overruns; /* oldest first */
  bool profiling;
  unsigned audits_to_skip;
  mt_handler_record nested; /* the time and memory of the running handler's own calls to others */
  bool snapshot_due;
  mt_view shared_view;

  /* Working memory, here so that a raise leaks nothing. No script runs while one is in use, unless
   * it is `observing`. */
  size_t packed_bytes; /* in declared fields */
  mt_buffer scratch, filtered, message, due_packets;
  mt_unpacker unpacker;
  mt_hits hits;
  mt_neighbors neighbors;
  mt_ids ids;
  MT_ARRAY(mt_timer) due_tasks;
  bool *kind_filter;
  struct mt_sight *sight;

  struct mt_sketches *sketches; /* NULL until the console looks */

  mt_tags tags; /* as of the last look; see room/listing.h */
  bool tags_reported;

  /* The rooms of a test share one VM, and take turns as its owner; see room/testing.h. */
  struct {
    struct mt_room *first, *next; /* NULL until a second room is made */
    mt_random random;             /* its generator, while another room has the VM */
  } peers;
};

static inline mt_room *mt_room_of(lua_State *L) {
  return mt_vm_owner(L);
}

/* Whether the last step carried room time past a multiple of `interval` seconds. */
static inline bool mt_room_passed(const mt_room *room, double interval) {
  double now = room->time + MT_TIME_SLACK;
  return floor(now / interval) > floor((now - 1 / room->schema->tick_rate) / interval);
}

/* Gives a room that has its `vm`, `id`, `settings` and `tables.handles` a program and a world. */
bool mt_room_load_program(mt_room *room, mt_bundle *bundle, bool full_load, mt_error *error);

/* Frees all but the VM and the struct itself. */
void mt_room_clear(mt_room *room);

/* Makes it the owner of the VM that it shares. False while another room's step is under way. */
bool mt_room_enter(mt_room *room);

/* Tells the VM how much the C side holds, since they share one limit. */
void mt_room_account(mt_room *room);

/* Makes it the room's map. Nothing moves and no event fires. */
bool mt_room_use_map(mt_room *room, const mt_program_map *chosen, mt_error *error);

uint64_t mt_room_map_hash(const mt_room *room);

/* Pushes movers out of the new map's walls, has it sent, and fires `map`. */
int mt_room_announce_map(lua_State *L);

/* Closes the room when the tick ends. */
void mt_room_request_close(mt_room *room, mt_bytes reason);

/* Appends the effects so far to `out`, and forgets them. */
void mt_room_flush_effects(mt_room *room, mt_buffer *out);

#endif
