/* What a mode declares: its fields, entity kinds, packets and settings.
 *
 * A schema is parsed from a description, a MessagePack map (docs/protocol.md). Scripts produce one
 * as they load, clients get one in `joined`, and saved states carry one, so there is one parser.
 * A schema never changes once parsed, and owns everything that it points to. */
#ifndef MT_WIRE_SCHEMA_H
#define MT_WIRE_SCHEMA_H

#include "base/error.h"
#include "wire/value.h"

typedef enum mt_type {
  MT_TYPE_BOOL,
  MT_TYPE_U8,
  MT_TYPE_U16,
  MT_TYPE_U32,
  MT_TYPE_I8,
  MT_TYPE_I16,
  MT_TYPE_I32,
  MT_TYPE_FLOAT,
  MT_TYPE_ANGLE,
  MT_TYPE_ENTITY,
  MT_TYPE_PLAYER,
  /* The types above are held as numbers, unless the field is a list. */
  MT_TYPE_STRING,
  MT_TYPE_BYTES,
  MT_TYPE_VEC3,
  MT_TYPE_QUAT,
  MT_TYPE_ANY,
  MT_TYPE_RECORD,
} mt_type;

typedef enum mt_audience {
  MT_VISIBLE_ALL,
  MT_VISIBLE_OWNER,
  MT_VISIBLE_GROUP,
  MT_VISIBLE_NONE,
  MT_VISIBLE_NEAR,     /* within `range`, and in line of sight if `sight` */
  MT_VISIBLE_FUNCTION, /* a script decides; `function` numbers it, from 1 */
} mt_audience;

typedef struct mt_visibility {
  mt_audience audience;
  double range; /* INFINITY when not given */
  bool sight;
  uint32_t function;
} mt_visibility;

typedef struct mt_field mt_field;

/* A set of fields, sorted by name. An object's values are an array in the same order. */
typedef struct mt_record {
  mt_field *items;
  size_t count;
  uint64_t visibility_bits; /* those of all its fields */
  bool has_references;      /* some field holds an entity or a player, at any depth */
  bool has_old_names;       /* some field has a `was`, likewise */
} mt_record;

struct mt_field {
  const char *name;
  const char *was;  /* or NULL */
  const char *show; /* or NULL */
  mt_type type;     /* of each item, in a list */
  bool list, optional;
  bool predicted;                 /* its entity's Lua mover may write it */
  bool has_references, has_steps; /* at any depth */
  double min, max;                /* of a number: the declared range, narrowed to the type's */
  double step;                    /* 0 when not given */
  uint32_t min_length;            /* of a string or bytes from a client */
  uint32_t max_length;            /* of a list, or else of a string or bytes */
  mt_bytes one_of;                /* a MessagePack array, or no bytes */
  mt_record record;               /* of MT_TYPE_RECORD */
  /* The declared default. Without one: nil for a reference, `any` or an optional field, and else
   * the type's zero, brought into range. */
  mt_value fallback;
  bool has_default;
  mt_visibility visible;
  uint64_t visibility_bit; /* 0 if everyone sees it; else one of its record's 64 */
};

typedef enum mt_shape { MT_SHAPE_SPHERE, MT_SHAPE_CAPSULE, MT_SHAPE_BOX } mt_shape;
typedef enum mt_body { MT_BODY_SOLID, MT_BODY_TRIGGER, MT_BODY_NONE } mt_body;

typedef enum mt_mover {
  MT_MOVER_NONE,
  MT_MOVER_WALK,
  MT_MOVER_FLY,
  MT_MOVER_SEEK,
  MT_MOVER_BALLISTIC,
  MT_MOVER_CLIENT,
  MT_MOVER_PHYSICS, /* on the wire, `physics = true` */
  MT_MOVER_LUA,     /* no value of `mover` on the wire: see `lua_mover` */
} mt_mover;

/* Every snapshot carries an avatar's predicted fields. The bytes are those that aren't numbers. */
enum { MT_PREDICTED_FIELDS = 32, MT_PREDICTED_BYTES = 256 };

/* Gravity pulls down this axis, and capsules stand along it. */
typedef enum mt_up { MT_UP_Z, MT_UP_Y } mt_up;

static inline int mt_up_axis(mt_up up) {
  return up == MT_UP_Y ? 1 : 2;
}

/* Each layer that some kind `hits` has a bit. All the others share one. */
enum { MT_LAYER_MAP = 1, MT_LAYER_UNLISTED = 2, MT_MOST_LISTED_LAYERS = 62 };

typedef struct mt_kind {
  const char *name;
  const char *was; /* or NULL */
  mt_shape shape;
  mt_body body;
  mt_mover mover;
  const char *lua_mover, *lua_file; /* of MT_MOVER_LUA: its name, and its module's file */
  bool lua_turns;                   /* that mover sets the angles, and inputs don't */
  double radius, height, size[3];
  double speed, gravity;
  mt_up up; /* the mode's */
  bool blocks, predict, navigate;
  double mass; /* 0 for one that others don't push */
  double bounce, drag;
  uint64_t layer_bit, misses; /* the bits of the layers that it doesn't hit */
  const char *layer;
  double lifetime; /* seconds; 0 for no end */
  bool sync_on_change;
  mt_visibility visible;
  mt_record fields;
} mt_kind;

typedef struct mt_packet {
  const char *name;
  const char *was; /* or NULL */
  bool from_client, reliable;
  double rate; /* a second, for one player; 0 for no cap */
  mt_record fields;
} mt_packet;

typedef struct mt_setting {
  const char *name, *doc;
  mt_bytes value, fallback; /* MessagePack: the room's value, and the default */
  double min, max;          /* infinite when not given */
  bool locked;
} mt_setting;

typedef struct mt_board {
  const char *name;
  bool low; /* less is better */
} mt_board;

/* What becomes of a room whose creator changed a setting or added a mod. */
typedef enum mt_custom_rooms {
  MT_CUSTOM_ROOMS_UNSAVED,
  MT_CUSTOM_ROOMS_SAVED,
  MT_CUSTOM_ROOMS_NONE,
} mt_custom_rooms;

typedef struct mt_schema {
  const char *mode, *title;
  double tick_rate, snapshot_rate;
  uint32_t max_players;
  mt_custom_rooms custom_rooms;
  const char *profile; /* whose profiles and storage it uses: its own name, unless it says */
  bool listed;         /* whether players may open and join its rooms themselves */
  bool input_on_change;
  bool has_lua_movers;
  mt_up up;
  bool has_triggers, has_blockers, has_masses; /* among its kinds */
  bool has_bodies;                             /* blockers or masses */
  bool hides; /* some kind, or some field that is sent at all, is not for everyone */
  mt_record join_fields, input_fields, player_fields, room_fields;
  /* Each sorted by name. An entity's kind is an index into `kinds`. */
  struct {
    mt_kind *items;
    size_t count;
  } kinds;
  struct {
    mt_packet *items;
    size_t count;
  } packets;
  struct {
    mt_setting *items;
    size_t count;
  } settings;
  struct {
    mt_board *items;
    size_t count;
  } boards;
  mt_bytes description; /* what it was parsed from */
  mt_bytes published;   /* the description for clients: without what none of them ever sees */
  uint64_t description_hash, published_hash;
} mt_schema;

/* Checks everything, so the bytes may come from anywhere. */
mt_schema *mt_schema_parse(mt_bytes description, mt_error *error);
void mt_schema_free(mt_schema *schema);

/* Whether some field is sent, but not to everyone. */
bool mt_record_hides(const mt_record *record);

/* NULL when there is none of that name. */
const mt_field *mt_record_find(const mt_record *record, mt_bytes name);
const mt_kind *mt_schema_kind(const mt_schema *schema, mt_bytes name);
const mt_packet *mt_schema_packet(const mt_schema *schema, mt_bytes name);
const mt_setting *mt_schema_setting(const mt_schema *schema, mt_bytes name);
const mt_board *mt_schema_board(const mt_schema *schema, mt_bytes name);

static inline bool mt_kinds_meet(const mt_kind *a, const mt_kind *b) {
  return !(a->misses & b->layer_bit) && !(b->misses & a->layer_bit);
}

static inline bool mt_kind_meets_map(const mt_kind *kind) {
  return !(kind->misses & MT_LAYER_MAP);
}

typedef struct mt_range {
  double min, max;
} mt_range;

const char *mt_type_name(mt_type type);
mt_range mt_type_range(mt_type type);

static inline bool mt_type_is_reference(mt_type type) {
  return type == MT_TYPE_ENTITY || type == MT_TYPE_PLAYER;
}

static inline bool mt_type_is_whole(mt_type type) {
  return type <= MT_TYPE_I32 || mt_type_is_reference(type);
}

static inline bool mt_field_is_number(const mt_field *field) {
  return !field->list && field->type <= MT_TYPE_PLAYER;
}

static inline bool mt_field_is_button(const mt_field *field) {
  return !field->list && field->type == MT_TYPE_BOOL;
}

/* Whether a player is always sent this field of their own avatar. */
static inline bool mt_field_reaches_owner(const mt_field *field) {
  mt_audience audience = field->visible.audience;
  return audience != MT_VISIBLE_NONE && audience != MT_VISIBLE_FUNCTION;
}

/* What an object's field reads as: its own value, or else the default. */
static inline const mt_value *mt_field_value(const mt_field *field, const mt_value *own) {
  return own->form == MT_VALUE_NONE ? &field->fallback : own;
}

#endif
