/* A program is one load of a bundle, into a fresh environment of a VM: all that its files declared
 * through `game`. It keeps alive all that it points to, and never changes once loaded.
 * A `function` here is a reference into the VM's registry. */
#ifndef MT_MODES_PROGRAM_H
#define MT_MODES_PROGRAM_H

#include "modes/bundle.h"
#include "movers/movers.h"
#include "world/map.h"

/* X(constant, name) */
#define MT_CORE_EVENTS(X)           \
  X(START, "start")                 \
  X(STOP, "stop")                   \
  X(JOIN, "join")                   \
  X(LEAVE, "leave")                 \
  X(DISCONNECT, "disconnect")       \
  X(RECONNECT, "reconnect")         \
  X(INPUT, "input")                 \
  X(TICK, "tick")                   \
  X(SPAWN, "spawn")                 \
  X(DESTROY, "destroy")             \
  X(HIT, "hit")                     \
  X(TOUCH, "touch")                 \
  X(UNTOUCH, "untouch")             \
  X(MAP, "map")                     \
  X(TRAVEL_FAILED, "travel_failed") \
  X(RELOAD, "reload")

typedef enum mt_core_event {
#define MT_CORE_EVENT_CONSTANT(constant, name) MT_ON_##constant,
  MT_CORE_EVENTS(MT_CORE_EVENT_CONSTANT)
#undef MT_CORE_EVENT_CONSTANT
      MT_CORE_EVENT_COUNT
} mt_core_event;

typedef enum mt_handler_kind {
  MT_HANDLER_EVENT,     /* `event` is its name */
  MT_HANDLER_PACKET,    /* `event` is the packet's name */
  MT_HANDLER_EVERY,     /* `event` is "every" */
  MT_HANDLER_BOT,       /* `event` is "bot" */
  MT_HANDLER_MIGRATION, /* `event` is "migrate", and `id` its name */
  MT_HANDLER_VISIBLE,   /* `event` is "visible" */
  MT_HANDLER_TASK,      /* `event` is "task", a space and its name */
  MT_HANDLER_SCREEN,    /* `event` is "screen", a space and its name */
} mt_handler_kind;

typedef struct mt_handler {
  mt_handler_kind kind;
  const char *event, *id; /* `id` may be NULL */
  const char *file;
  int line;
  int function;
  double order, interval; /* `interval` is in seconds, for `every` */
  bool catch_up;
  bool always;      /* a screen that every player has open */
  bool wakes_tasks; /* no script added it: it passes a core event on to `wait_for` */
} mt_handler;

/* A run of the program's handlers, in the order in which to call them. */
typedef struct mt_handlers {
  const mt_handler *items;
  size_t count;
} mt_handlers;

typedef struct mt_program_map {
  const char *name;
  mt_bytes description; /* for world/map.h */
  size_t number;        /* of that in the bundle's memo, or 0 */
} mt_program_map;

typedef struct mt_program_maps {
  mt_program_map *items;
  size_t count;
} mt_program_maps;

typedef struct mt_program {
  mt_vm_code code; /* first, for mt_program_of */
  mt_vm *vm;
  mt_bundle *bundle;
  const mt_schema *schema;
  mt_movers *movers;    /* NULL if no kind has a mover in Lua */
  mt_handlers handlers; /* all; `handler - handlers.items` numbers one */
  mt_handlers on[MT_CORE_EVENT_COUNT];
  mt_handlers every, bots, migrations, screens;
  mt_handlers visibility; /* function N of the schema is items[N - 1] */
  mt_program_maps maps;   /* as declared: a room starts on the first */
  int tasks;              /* a reference; see modes/tasks.h */
} mt_program;

/* The one that is loading, else the latest that loaded, or NULL. */
static inline mt_program *mt_program_of(const mt_vm *vm) {
  return (mt_program *)vm->code;
}

typedef struct mt_program_options {
  mt_bundle *bundle;
  /* A MessagePack map of overrides, or no bytes. So that an edit can't strand a room, one that no
   * longer fits is brought into range, or else ignored. */
  mt_bytes settings;
  lua_CFunction push_room;  /* returns the `room` global; may be NULL */
  lua_CFunction emit;       /* is `game.emit`, called only while running; may be NULL */
  lua_CFunction open_waits; /* returns the functions that tasks wait with; may be NULL */
  bool full_load; /* even if an earlier one has checked the same; MT_AUDIT_ALL needs that */
} mt_program_options;

/* Runs the files under a budget of load_cpu_ms, and no handler. The new program becomes the VM's;
 * an earlier one stays good until it is freed. May be called from inside a Lua call. */
mt_program *mt_program_load(mt_vm *vm, const mt_program_options *options, mt_error *error);
void mt_program_free(mt_program *program); /* before its VM; NULL is fine */

/* Of a core event or a script's own; of a client's packet in the program's schema. */
mt_handlers mt_program_event(const mt_program *program, mt_bytes name);
mt_handlers mt_program_packet(const mt_program *program, const mt_packet *packet);

const mt_handler *mt_program_find_handler(const mt_program *program, mt_bytes id);   /* or NULL */
const mt_program_map *mt_program_find_map(const mt_program *program, mt_bytes name); /* or NULL */

/* As mt_map_parse, but rooms share a large map's geometry. Free it before the program. */
mt_map *mt_program_open_map(const mt_program *program, const mt_program_map *map, mt_error *error);

/* The next three may raise, so they belong inside a Lua call. */

/* Pushes that entry of `game.rules`, and returns its Lua type. */
int mt_program_push_rule(const mt_program *program, const char *name);

/* Checks the table at `index` as `game.map` would, and appends its description. */
void mt_program_describe_map(const mt_program *program, int index, mt_buffer *out);

/* Puts before the error the `file:line` that declared a field of "room", "player" or a kind. */
void mt_program_blame_field(const mt_program *program, const char *owner, const char *field,
                            mt_error *error);

/* Runs a console's line, an expression or statements, under the caller's budget. Appends its
 * results to `out` as text for a person, with tables spelt out. */
mt_outcome mt_program_eval(mt_program *program, mt_bytes source, mt_buffer *out, mt_error *error);

#endif
