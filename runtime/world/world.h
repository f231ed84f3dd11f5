/* The world: a room's entities, where they are, and how they move. It knows neither Lua nor
 * sockets, and calls back only for the step of a Lua mover.
 *
 * Entities lie in one array in id order. A destroyed one keeps its slot, marked `gone`, until the
 * tick ends. So an index is good until mt_world_end_tick, and a pointer until then or the next
 * spawn. One tick is: changes and queries; mt_world_move; mt_world_touch; more changes and queries;
 * mt_world_end_tick. No result depends on anything that mt_world_save leaves out. */
#ifndef MT_WORLD_WORLD_H
#define MT_WORLD_WORLD_H

#include "base/footprint.h"
#include "moontick_limits.h"
#include "world/mover.h"

typedef struct mt_world mt_world;

/* What drives a `walk`, `fly` or `client` mover for one tick. */
typedef struct mt_steering {
  mt_vec move;
  mt_vec report; /* the owner's word on where a `client` mover is */
  bool has_report;
} mt_steering;

/* A client steps its own avatar, and knows nobody else's steering. */
typedef enum mt_control { MT_BY_MOVER, MT_BY_CALLER, MT_BY_VELOCITY } mt_control;

enum { MT_MOST_IGNORED = 4 };

/* A script's pushes in one tick. Clients guess that those which repeat will go on. */
typedef struct mt_pushes {
  mt_vec sum;
  uint32_t tick; /* by the world's own count, from 1 */
  bool repeated; /* there were some in the tick before too */
  bool late;     /* they came after the movers */
} mt_pushes;

/* What queries read comes first, so that a candidate costs one cache line, or two. */
typedef struct mt_entity {
  /* Read freely, and written through the functions below. */
  uint32_t id;
  uint32_t kind; /* an index into the schema's kinds */
  bool gone;
  bool radius_assigned, speed_assigned,
      gravity_assigned; /* else they follow the kind through a reload */
  uint32_t parent;      /* an entity's id, or 0; cleared like `target` */
  double radius, speed; /* in effect: the kind's, unless assigned */
  mt_vec position, velocity;
  uint32_t teleports; /* counts jumps; nothing is interpolated or rewound across a change in it */
  /* After mt_world_end_tick, this gives the position and velocity to within a millionth. It changes
   * only when the motion does. */
  mt_anchor anchor;
  double born;    /* room time */
  double gravity; /* in effect, as `radius` is */

  /* Written freely, with finite numbers. */
  bool is_avatar;  /* of its owner, whose projectiles pass through it */
  bool has_goal;   /* a `seek` mover with no target makes for `goal` */
  uint32_t owner;  /* a player's id, or 0 */
  uint32_t target; /* an entity's id, or 0; cleared at the end of the tick in which that one goes */
  double yaw, pitch, roll;
  mt_value *fields; /* by the kind's fields; the world allocates and frees them */
  mt_vec goal;
  mt_steering steering;              /* mt_world_move uses it up */
  uint32_t ignored[MT_MOST_IGNORED]; /* ids of those that it never meets; the first 0 ends them */
  mt_vec pushed; /* a velocity beside its mover's own, which `drag` takes away */
  mt_control control;

  /* The world's own. */
  mt_vec offset;          /* from its parent */
  mt_vec settled;         /* where the last tick, or a teleport since, left it */
  double debt;            /* of a `client` mover */
  struct mt_trail *trail; /* where it has been; NULL once it has been still for a while */
  bool jumped;            /* spawned or teleported in this tick */
  bool to_refile;         /* it is among the world's `moved` */
  bool followed;          /* has caught up with its parent in this pass */
  uint32_t last_bend;     /* of its path in this tick, from 1; or 0 */
  uint32_t filed_as[2];   /* its numbers in the grids of body_grids.h */
  mt_vec travel;          /* of a `predict` kind: its last tick's move, as a velocity */
  mt_pushes pushes;
} mt_entity;

/* The schema must outlive the world. NULL when out of memory. */
mt_world *mt_world_create(const mt_schema *schema, const mt_limits *limits);
void mt_world_destroy(mt_world *world);

/* Bytes held, with the map and the fields' slots, but not the packed values in them. Quick. */
size_t mt_world_memory(const mt_world *world);

/* Adds what a tick touches. */
void mt_world_add_footprint(const mt_world *world, mt_footprint *footprint);

/* All slots, those of gone entities too. Between ticks there are no gone ones. */
mt_entity *mt_world_entities(const mt_world *world, size_t *count);
size_t mt_world_population(const mt_world *world);

/* NULL for an id that is 0, gone or unknown. */
mt_entity *mt_world_find(const mt_world *world, uint32_t id);

/* Fails at the limit on entities, and when out of memory. */
mt_entity *mt_world_spawn(mt_world *world, uint32_t kind, mt_vec position, mt_error *error);

/* Its members stay readable until the tick ends. Removing it again does nothing. */
void mt_world_remove(mt_world *world, mt_entity *entity);

/* A script's write of a position. It counts as a teleport if it leaves the entity further from
 * where the last tick did than eight radii plus twice what its speed covers in a tick. Short of
 * that, a blocker takes along what stands on it or in its way. */
void mt_world_place(mt_world *world, mt_entity *entity, mt_vec position);
void mt_world_teleport(mt_world *world, mt_entity *entity, mt_vec position);
void mt_world_set_velocity(mt_world *world, mt_entity *entity, mt_vec velocity);

/* Whether mt_world_place would take it into or through the side of a wall, with no teleport. */
bool mt_world_is_walled_off(mt_world *world, mt_entity *entity, mt_vec position);

/* Adds to the velocity of a `physics` or `ballistic` mover. Any other is knocked back. */
void mt_world_add_velocity(const mt_world *world, mt_entity *entity, mt_vec velocity);

/* The same, for a push that clients can't work out for themselves. */
void mt_world_push(mt_world *world, mt_entity *entity, mt_vec velocity);

/* Between ticks: the last tick's pushes, if the one before had some too; else NULL. */
const mt_pushes *mt_world_steady_push(const mt_world *world, const mt_entity *entity);

/* What the entity's mover goes by. */
mt_move_parameters mt_world_move_parameters(mt_world *world, mt_entity *entity, double dt);

/* NULL goes back to following the kind. */
void mt_world_set_gravity(mt_world *world, mt_entity *entity, const double *gravity);
void mt_world_set_speed(mt_world *world, mt_entity *entity, const double *speed);
void mt_world_set_radius(mt_world *world, mt_entity *entity, const double *radius);

/* A child keeps the offset from its parent that it has now, in world axes, and its own mover rests.
 * Placing it changes the offset. It catches up after the movers and at the end of the tick, and
 * stays where it is when the parent goes. NULL lets go. False if it would be its own ancestor. */
bool mt_world_set_parent(mt_world *world, mt_entity *entity, const mt_entity *parent);

/* Takes the map, which may be NULL, and frees the one before. It moves nothing. */
void mt_world_set_map(mt_world *world, mt_map *map);
const mt_map *mt_world_map(const mt_world *world);

/* For a client, whose world is a copy of a few of the server's entities. They are added in id
 * order, as they are, and have no fields. NULL when out of memory. */
mt_entity *mt_world_add_copy(mt_world *world, const mt_entity *entity);
void mt_world_clear(mt_world *world);

/* Likewise. The map stays the caller's, who lends it anew before each move. */
void mt_world_lend_map(mt_world *world, const mt_map *map);

/* After a change of map: gets movers out of walls, inside the bounds and above the ground. */
void mt_world_push_out(mt_world *world);

/* Takes one step of a Lua mover, or of an entity that is MT_BY_CALLER. It may push other entities,
 * but spawns and removes none. */
typedef void mt_lua_mover(void *context, mt_entity *entity, mt_motion *motion,
                          const mt_move_parameters *parameters);
void mt_world_set_lua_mover(mt_world *world, mt_lua_mover *step, void *context);

typedef MT_ARRAY(uint32_t) mt_ids;

typedef struct mt_projectile_hit {
  uint32_t projectile, target; /* the target is 0 for the map */
  mt_vec point;                /* where the projectile now is */
} mt_projectile_hit;

/* The lists are in id order, and good until the next move. The caller removes what is in them. */
typedef struct mt_moves {
  MT_ARRAY(mt_projectile_hit) hits;
  mt_ids expired; /* past their lifetime, flown out of the world, or stalled; none of them hit */
  /* Movers that came after the tick's effort (world/effort.h) was spent. A projectile among them
   * expires, and any other rests. Avatars are never stalled. */
  size_t stalled;
} mt_moves;

/* Runs every mover for `dt` seconds, which brings the world to room time `time`. Those with a mass
 * are then pushed apart.
 *
 * A projectile is swept, with its radius against solids and with its centre against the map. It
 * passes through its owner's avatar and its owner's other projectiles. One that is spawned with no
 * velocity leaves along its facing at its `speed`. */
const mt_moves *mt_world_move(mt_world *world, double time, double dt);

typedef struct mt_pair {
  uint32_t a, b;  /* a < b */
  uint32_t apart; /* the world's own: a bit for each order in which it isn't told to be touching */
} mt_pair;

typedef MT_ARRAY(mt_pair) mt_pairs;

/* The lists are in id order, and good until the next call. */
typedef struct mt_touches {
  mt_pairs began, ended; /* a pair of which one is gone ends without being listed */
  bool capped; /* by the limit on contacts, or for want of effort; the lowest ids are kept */
} mt_touches;

/* Finds which solids and triggers overlap, or met in this tick's moves, and compares that with the
 * last call. A room with no handler for it calls mt_world_forget_touches, which costs nothing. */
const mt_touches *mt_world_touch(mt_world *world);
void mt_world_forget_touches(mt_world *world);

/* Before the hits and the expired of a move are removed: the triggers that they crossed. */
const mt_touches *mt_world_touch_last(mt_world *world);

/* Notes that `a` has been told that it touches `b`, or no longer does. False if that is no news, so
 * that each `touch` has one `untouch`, whatever handlers destroy meanwhile. */
bool mt_world_tell_touch(mt_world *world, uint32_t a, uint32_t b, bool touching);

/* The lowest id above `after` that the entity may have been told it touches; or 0. */
uint32_t mt_world_next_partner(mt_world *world, uint32_t id, uint32_t after);

/* Drops gone entities, renews anchors, and records positions as those of snapshot `tick`. */
void mt_world_end_tick(mt_world *world, uint64_t tick);

/* Between ticks. Saves all but the map, the declared fields' values and the rewind history. */
void mt_world_save(const mt_world *world, mt_buffer *out);
void mt_world_save_history(const mt_world *world, mt_buffer *out);

enum { MT_KIND_REMOVED = -1 };

/* Into a world that has had no entity. `kinds[old]` is the index that a saved kind has now, or
 * MT_KIND_REMOVED to leave its entities out. The history, if wanted, is loaded second. The bytes
 * may be damaged; after a failure the world is good only to destroy. */
bool mt_world_load(mt_world *world, mt_bytes saved, const int32_t *kinds, size_t kind_count,
                   mt_error *error);
bool mt_world_load_history(mt_world *world, mt_bytes saved, mt_error *error);

/* Entities outside any world, which have no fields. */
typedef MT_ARRAY(mt_entity) mt_entity_list;

/* After mt_world_load has taken these: lists those that it left out, with their saved kinds. False
 * when out of memory. */
bool mt_world_list_removed(mt_bytes saved, const int32_t *kinds, mt_entity_list *list);

void mt_world_save_entity(const mt_entity *entity, mt_buffer *out);
bool mt_world_read_entity(mt_bytes saved, mt_entity *entity); /* false if it is damaged */

/* Before any tick: returns entities that this world once had, each with a kind of today's, and no
 * parent. They have not aged or moved in the seconds that they were `away`. After a failure the
 * world is good only to destroy. */
bool mt_world_put_back(mt_world *world, const mt_entity_list *list, double away, mt_error *error);

#endif
