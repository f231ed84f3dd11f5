/* The core of every client: one seat in a room. Messages and the time go in; messages to send and
 * frames to draw come out. It decodes, paces inputs, predicts and interpolates, and has no socket,
 * thread, file or clock. Its host connects, says `hello` and asks for a room.
 *
 *     mt_core *core = mt_core_create(MT_CORE_ORDERED);
 *     mt_core_start(core, player);                   // from `welcome`
 *     each message:  mt_core_receive(core, now, message, size);
 *     each frame:    mt_core_steer(core, ...);
 *                    mt_core_update(core, now, round_trip);
 *                    while (mt_core_next(core))
 *                      send(mt_core_bytes(core), mt_core_size(core));
 *                    draw(mt_core_view(core));
 *
 * It is flat, for WebAssembly and foreign function calls: arguments are numbers and pointers, every
 * struct is a row of doubles, and nothing calls back. A core belongs to one thread. What it gives
 * out is good until the next call that gives the same. Times are seconds, on any clock that never
 * goes back. Whether-or-not results are 1 or 0, and after a 0 mt_core_error says why. */
#ifndef MOONTICK_CORE_H
#define MOONTICK_CORE_H

#include "moontick_limits.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mt_core mt_core;

/* It rises with any change that an older host would misread. */
enum { MT_CORE_VERSION = 1 };
MT_PUBLIC int mt_core_version(void);

enum {
  MT_CORE_ORDERED = 1, /* the transport loses nothing, as TCP and WebSocket don't: no repeats */
  MT_CORE_LATEST = 2,  /* no interpolation, for bots */
  MT_CORE_BLIND = 4,   /* snapshots are acknowledged but not read, for load tests */
};

/* NULL when out of memory. */
MT_PUBLIC mt_core *mt_core_create(unsigned flags);
MT_PUBLIC void mt_core_destroy(mt_core *core);
MT_PUBLIC const char *mt_core_error(const mt_core *core);

/* Forgets the room, and waits for this player's `joined`. The controls stay as they are. */
MT_PUBLIC void mt_core_start(mt_core *core, uint32_t player);

/* In */

typedef enum mt_core_news {
  MT_CORE_MESSAGE,    /* one for the host to read as well */
  MT_CORE_SNAPSHOT,   /* mt_core_latest has changed */
  MT_CORE_SPENT,      /* nothing for the host, such as a snapshot that came late */
  MT_CORE_DAMAGED,    /* hang up and resume, for a fresh copy of the room */
  MT_CORE_UNPLAYABLE, /* this core can't play this room */
} mt_core_news;

/* Give it every whole message, with any `mt.part`s put together. */
MT_PUBLIC mt_core_news mt_core_receive(mt_core *core, double now, const void *message, size_t size);

/* Makes the inputs that are due, and moves the view on. Call it each frame, and at least once a
 * tick. After a failure, hang up and resume. */
MT_PUBLIC int mt_core_update(mt_core *core, double now, double round_trip);

/* The controls hold until changed. An angle that is NaN is left to the server. */
MT_PUBLIC void mt_core_steer(mt_core *core, double move_x, double move_y, double move_z, double yaw,
                             double pitch, double roll);

/* One of the mode's input fields, as MessagePack; no bytes let go of it. A `bool` that was set is
 * true in at least one input. */
MT_PUBLIC int mt_core_set_input(mt_core *core, const char *field, const void *value, size_t size);

/* For a `client` mover and physics of your own. The first puts it there, once. With the second it
 * goes there each tick as far as the server would let it, until `x` is NaN. */
MT_PUBLIC void mt_core_place(mt_core *core, double x, double y, double z);
MT_PUBLIC void mt_core_report(mt_core *core, double x, double y, double z);

/* A whole `[name, {fields}]`. A packet of the mode's waits for the next input, which carries the
 * aim and the view of this frame. Any other message comes out at once. */
MT_PUBLIC int mt_core_send(mt_core *core, const void *message, size_t size);

/* Lets waiting packets out now, with an input made early: before leaving or hanging up. */
MT_PUBLIC int mt_core_flush(mt_core *core);

/* Out */

typedef enum mt_core_output {
  MT_CORE_NOTHING,
  MT_CORE_RELIABLE,   /* a message to send */
  MT_CORE_UNRELIABLE, /* one that may be lost */
  MT_CORE_EMIT,       /* `[name, [arguments]]`, from your avatar's Lua mover; once for each */
} mt_core_output;

/* Takes the oldest output, whose bytes are then the result. Take all after each call above. */
MT_PUBLIC mt_core_output mt_core_next(mt_core *core);

/* The result of mt_core_next, of mt_core_screens, or of one of the `fields` calls. */
MT_PUBLIC const uint8_t *mt_core_bytes(const mt_core *core);
MT_PUBLIC size_t mt_core_size(const mt_core *core);

/* In all of these an id of 0 is nobody, and a `revision` changes when the fields may have. */
typedef struct mt_core_entity {
  double id, kind; /* an index into the schema's kinds */
  double owner, parent;
  double position[3], velocity[3], yaw, pitch, roll;
  double speed, radius, teleports;
  double tick; /* of its pose: the frame's, unless a partial snapshot passed it over */
  double revision;
} mt_core_entity;

typedef struct mt_core_player {
  double id, avatar, connected, is_bot, revision;
} mt_core_player;

/* Its entities follow it in memory, and its players follow those, each in id order. */
typedef struct mt_core_frame {
  double tick, time;
  double entities, players; /* how many */
  double room_revision;
  double camera_entity, has_camera_point, camera_point[3];
  double input, input_age, inputs_queued, partial; /* as in the last snapshot */
  double delay;                                    /* how far in the past others are drawn */
  double corrections;
} mt_core_frame;

/* The last snapshot, as it came. NULL until the epoch has had one, and when out of memory. */
MT_PUBLIC const mt_core_frame *mt_core_latest(mt_core *core);

/* What to draw now: your avatar predicted, and the others at the view tick. It lists no players,
 * who have nothing to smooth. NULL as above. */
MT_PUBLIC const mt_core_frame *mt_core_view(mt_core *core);

/* Declared fields, for the frame that was just made. The result is a MessagePack map from each name
 * to a bin that holds the MessagePack of its value, so a host can pass over those that it has read
 * before. What is nil or hidden is absent. */
MT_PUBLIC int mt_core_entity_fields(mt_core *core, uint32_t id, double revision);
MT_PUBLIC int mt_core_player_fields(mt_core *core, uint32_t id);
MT_PUBLIC int mt_core_room_fields(mt_core *core);
MT_PUBLIC const char *mt_core_player_name(const mt_core *core, uint32_t id);

/* The result is the screens that are showing, lowest first: a MessagePack list of `{name, tree}`.
 * It may have changed after `mt.screens`, `joined` and `reloaded`. */
MT_PUBLIC int mt_core_screens(mt_core *core);

/* The server's movers, one tick at a time, for a host's own use. */

typedef struct mt_map mt_core_map;

/* From the fields of `mt.map`. NULL if they can't be read. */
MT_PUBLIC mt_core_map *mt_core_map_create(const void *description, size_t size);
MT_PUBLIC void mt_core_map_destroy(mt_core_map *map);

typedef enum mt_core_mover {
  MT_CORE_WALK,
  MT_CORE_FLY,
  MT_CORE_SEEK,
  MT_CORE_CLIENT
} mt_core_mover;

typedef struct mt_core_step {
  double position[3], velocity[3], debt; /* what it changes; `debt` is a `client` mover's */
  double half[3], speed, gravity, dt;
  double move[3], yaw, pitch, roll;
  double point[3]; /* the goal of `seek`; or the report of `client`, unless its x is NaN */
} mt_core_step;

/* A NULL map is empty space. */
MT_PUBLIC void mt_core_move(mt_core_mover mover, const mt_core_map *map, mt_core_step *step);

#ifdef __cplusplus
}
#endif

#endif
