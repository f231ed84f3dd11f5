/* A description into a schema. Its fields are parsed in schema_field.c. */
#include "base/array.h"
#include "base/hash.h"
#include "wire/description.h"
#include "wire/old_names.h"
#include "wire/pack.h"

#include <math.h>
#include <stdlib.h>

typedef struct owned_schema {
  mt_schema schema;
  mt_unpacker unpacker; /* its zone holds everything else */
  uint8_t description[];
} owned_schema;

static const mt_range any_number = {-INFINITY, INFINITY}, not_negative = {0, INFINITY};
static const char *const input_modes[] = {"tick", "on_change", NULL};

static void parse_size(mt_parser *parser, const msgpack_object *size, mt_kind *kind) {
  static const char *const axes[] = {"x", "y", "z"};
  for (size_t i = 0; i < 3; i++) {
    const msgpack_object *part = size;
    if (size && size->type == MSGPACK_OBJECT_ARRAY)
      part = mt_list_at(size, i);
    else if (size && size->type == MSGPACK_OBJECT_MAP)
      part = mt_map_get(size, axes[i]);
    kind->size[i] = 2 * kind->radius;
    if (part && (!mt_object_number(part, &kind->size[i]) || kind->size[i] < 0))
      mt_parser_fail(parser, "size must be three numbers, none below 0");
  }
}

static void parse_body(mt_parser *parser, const msgpack_object *map, mt_kind *kind) {
  /* How quickly a knock-back fades, unless the kind says. */
  static const double usual_drag = 6;
  if (mt_parser_bool(parser, map, "physics", false))
    kind->mover = MT_MOVER_PHYSICS;
  bool physics = kind->mover == MT_MOVER_PHYSICS;
  bool scenery = physics || kind->mover == MT_MOVER_NONE || kind->mover == MT_MOVER_SEEK;
  kind->blocks = mt_parser_bool(parser, map, "blocks", false);
  kind->predict = mt_parser_bool(parser, map, "predict", kind->blocks && scenery);
  kind->mass = mt_parser_number(parser, map, "mass", 0, (mt_range){0, 1e9});
  kind->bounce = mt_parser_number(parser, map, "bounce", physics ? 0.5 : 0, (mt_range){0, 1});
  kind->drag = mt_parser_number(parser, map, "drag", physics ? 0 : usual_drag, (mt_range){0, 1e9});
  kind->navigate = mt_parser_bool(parser, map, "navigate", false);
  if (kind->navigate && kind->mover != MT_MOVER_SEEK)
    mt_parser_fail(parser, "navigate needs mover = \"seek\"; steer a walker with lib.steering");
  kind->layer = mt_parser_text(parser, map, "layer", kind->name);
}

typedef struct listed_layers {
  mt_bytes names[MT_MOST_LISTED_LAYERS];
  size_t count;
} listed_layers;

static uint64_t bit_of_layer(const listed_layers *listed, mt_bytes name) {
  for (size_t i = 0; i < listed->count; i++)
    if (mt_bytes_equal(listed->names[i], name))
      return (uint64_t)MT_LAYER_UNLISTED << (i + 1);
  return mt_bytes_is(name, "map") ? MT_LAYER_MAP : MT_LAYER_UNLISTED;
}

static uint64_t parse_hits(mt_parser *parser, const msgpack_object *hits, listed_layers *listed) {
  uint64_t bits = 0;
  for (size_t i = 0; i < mt_list_count(hits); i++) {
    mt_bytes name = mt_object_bytes(mt_list_at(hits, i));
    bool is_new = bit_of_layer(listed, name) == MT_LAYER_UNLISTED;
    if (is_new && listed->count == MT_MOST_LISTED_LAYERS)
      mt_parser_fail(parser, "the kinds' `hits` name more than %d layers; give kinds one `layer`",
                     MT_MOST_LISTED_LAYERS);
    else if (is_new)
      listed->names[listed->count++] = name;
    bits |= bit_of_layer(listed, name);
  }
  return bits;
}

/* What follows from the kinds together. `maps` are their declarations, in the same order. */
static void relate_kinds(mt_parser *parser, const msgpack_object *maps, mt_schema *schema) {
  listed_layers listed = {0};
  for (size_t i = 0; i < schema->kinds.count; i++) {
    const msgpack_object *hits = mt_map_get(mt_list_at(maps, i), "hits");
    schema->kinds.items[i].misses = hits ? ~parse_hits(parser, hits, &listed) : 0;
  }
  MT_EACH (kind, &schema->kinds) {
    kind->up = schema->up;
    kind->layer_bit = bit_of_layer(&listed, mt_bytes_of_text(kind->layer));
    schema->has_triggers |= kind->body == MT_BODY_TRIGGER;
    schema->has_blockers |= kind->blocks;
    schema->has_masses |= kind->mass > 0;
    schema->has_lua_movers |= kind->mover == MT_MOVER_LUA;
  }
  schema->has_bodies = schema->has_blockers || schema->has_masses;
}

static void parse_lua_mover(mt_parser *parser, const msgpack_object *map, mt_kind *kind) {
  kind->lua_mover = mt_parser_text(parser, map, "lua_mover", NULL);
  if (!kind->lua_mover)
    return;
  kind->mover = MT_MOVER_LUA;
  kind->lua_file = mt_parser_text(parser, map, "lua_file", "");
  kind->lua_turns = mt_parser_bool(parser, map, "lua_turns", false);
}

static void check_predicted(mt_parser *parser, const mt_record *fields) {
  size_t count = 0;
  MT_EACH (field, fields)
    count += field->predicted;
  if (count > MT_PREDICTED_FIELDS)
    mt_parser_fail(parser, "at most %d fields can be predicted, since every snapshot carries them",
                   MT_PREDICTED_FIELDS);
}

static void parse_kind(mt_parser *parser, const msgpack_object *map, void *item) {
  static const char *const shapes[] = {"sphere", "capsule", "box", NULL};
  static const char *const bodies[] = {"solid", "trigger", "none", NULL};
  static const char *const movers[] = {"none", "walk", "fly", "seek", "ballistic", "client", NULL};
  mt_kind *kind = item;
  kind->was = mt_parser_text(parser, map, "was", NULL);
  kind->shape = mt_parser_choice(parser, map, "shape", shapes, MT_SHAPE_SPHERE);
  kind->body = mt_parser_choice(parser, map, "body", bodies, MT_BODY_SOLID);
  kind->mover = mt_parser_choice(parser, map, "mover", movers, MT_MOVER_NONE);
  parse_lua_mover(parser, map, kind);
  kind->radius = mt_parser_number(parser, map, "radius", 0.5, not_negative);
  kind->height = mt_parser_number(parser, map, "height", 2 * kind->radius, not_negative);
  parse_size(parser, mt_map_get(map, "size"), kind);
  kind->speed = mt_parser_number(parser, map, "speed", 0, not_negative);
  kind->gravity = mt_parser_number(parser, map, "gravity", 0, any_number);
  parse_body(parser, map, kind);
  kind->lifetime = mt_parser_number(parser, map, "lifetime", 0, not_negative);
  kind->sync_on_change =
      mt_parser_choice(parser, map, "sync", input_modes, kind->mover == MT_MOVER_BALLISTIC);
  kind->visible = mt_parser_visibility(parser, map);
  kind->fields = mt_parser_record(parser, map, "fields", true);
  check_predicted(parser, &kind->fields);
}

static void parse_packet(mt_parser *parser, const msgpack_object *map, void *item) {
  static const char *const senders[] = {"server", "client", NULL};
  mt_packet *packet = item;
  packet->from_client = mt_parser_choice(parser, map, "from", senders, true);
  packet->was = mt_parser_text(parser, map, "was", NULL);
  packet->reliable = mt_parser_bool(parser, map, "reliable", true);
  packet->rate = mt_parser_number(parser, map, "rate", 0, not_negative);
  packet->fields = mt_parser_record(parser, map, "fields", false);
}

static mt_bytes keep_packed(mt_parser *parser, const msgpack_object *object) {
  mt_buffer packed = {0};
  mt_pack_object(&packed, object);
  return mt_parser_keep_buffer(parser, &packed);
}

static void parse_setting(mt_parser *parser, const msgpack_object *map, void *item) {
  mt_setting *setting = item;
  const msgpack_object *value = mt_map_get(map, "value");
  setting->doc = mt_parser_text(parser, map, "doc", NULL);
  setting->fallback = keep_packed(parser, mt_map_get(map, "default"));
  setting->value = value ? keep_packed(parser, value) : setting->fallback;
  setting->min = mt_parser_number(parser, map, "min", -INFINITY, any_number);
  setting->max = mt_parser_number(parser, map, "max", INFINITY, (mt_range){setting->min, INFINITY});
  setting->locked = mt_parser_bool(parser, map, "locked", false);
}

static void parse_board(mt_parser *parser, const msgpack_object *map, void *item) {
  static const char *const orders[] = {"high", "low", NULL};
  ((mt_board *)item)->low = mt_parser_choice(parser, map, "order", orders, false);
}

static bool is_never_seen(const msgpack_object *declaration) {
  return mt_bytes_is(mt_map_bytes(declaration, "visible"), "none");
}

/* Packs the description or a kind, less the kinds and fields that no client is ever sent. */
static void publish(const msgpack_object *map, mt_buffer *out) {
  mt_pack_map(out, map->via.map.size);
  for (size_t i = 0; i < map->via.map.size; i++) {
    const msgpack_object_kv *pair = &map->via.map.ptr[i];
    mt_bytes key = mt_object_bytes(&pair->key);
    bool kinds = mt_bytes_is(key, "kinds");
    mt_pack_object(out, &pair->key);
    if (mt_list_count(&pair->val) > 0 &&
        (mt_bytes_is(key, "packets") || mt_bytes_is(key, "input_fields"))) {
      mt_old_names_publish(&pair->val, out);
      continue;
    }
    if (!kinds && !mt_bytes_is(key, "fields") && !mt_bytes_is(key, "player_fields") &&
        !mt_bytes_is(key, "room_fields")) {
      mt_pack_object(out, &pair->val);
      continue;
    }
    size_t start = out->size, count = 0;
    for (size_t j = 0; j < mt_list_count(&pair->val); j++) {
      const msgpack_object *item = mt_list_at(&pair->val, j);
      if (is_never_seen(item))
        continue;
      count++;
      if (kinds && item->type == MSGPACK_OBJECT_MAP)
        publish(item, out);
      else
        mt_pack_object(out, item);
    }
    mt_pack_array_at(out, start, count);
  }
}

static bool hides_anything(const mt_schema *schema) {
  MT_EACH (kind, &schema->kinds)
    if (kind->visible.audience != MT_VISIBLE_ALL || mt_record_hides(&kind->fields))
      return true;
  return mt_record_hides(&schema->player_fields) || mt_record_hides(&schema->room_fields);
}

static void parse_schema(mt_parser *parser, const msgpack_object *map, mt_schema *schema) {
  if (map->type != MSGPACK_OBJECT_MAP) {
    mt_parser_fail(parser, "a schema must be a map, not %s", mt_object_type_name(map));
    return;
  }
  schema->mode = mt_parser_text(parser, map, "mode", "");
  schema->title = mt_parser_text(parser, map, "title", schema->mode);
  schema->tick_rate = mt_parser_number(parser, map, "tick_rate", 30, (mt_range){1, 240});
  schema->snapshot_rate =
      mt_parser_number(parser, map, "snapshot_rate", schema->tick_rate, (mt_range){0.1, INFINITY});
  schema->snapshot_rate = fmin(schema->snapshot_rate, schema->tick_rate);
  schema->max_players =
      (uint32_t)mt_parser_number(parser, map, "max_players", 16, (mt_range){1, 65535});
  static const char *const policies[] = {"unsaved", "saved", "none", NULL};
  schema->custom_rooms =
      mt_parser_choice(parser, map, "custom_rooms", policies, MT_CUSTOM_ROOMS_UNSAVED);
  schema->profile = mt_parser_text(parser, map, "profile", schema->mode);
  schema->listed = mt_parser_bool(parser, map, "listed", true);
  schema->input_on_change = mt_parser_choice(parser, map, "input", input_modes, false);
  schema->join_fields = mt_parser_record(parser, map, "join_fields", false);
  schema->input_fields = mt_parser_record(parser, map, "input_fields", false);
  schema->player_fields = mt_parser_record(parser, map, "player_fields", true);
  schema->room_fields = mt_parser_record(parser, map, "room_fields", true);
  schema->kinds.items = mt_parser_list(parser, map, "kinds", "entity", sizeof(mt_kind), parse_kind,
                                       &schema->kinds.count);
  static const char *const axes[] = {"z", "y", NULL};
  schema->up = mt_parser_choice(parser, map, "up", axes, MT_UP_Z);
  relate_kinds(parser, mt_map_get(map, "kinds"), schema);
  schema->packets.items = mt_parser_list(parser, map, "packets", "packet", sizeof(mt_packet),
                                         parse_packet, &schema->packets.count);
  schema->settings.items = mt_parser_list(parser, map, "settings", "setting", sizeof(mt_setting),
                                          parse_setting, &schema->settings.count);
  schema->boards.items = mt_parser_list(parser, map, "boards", "board", sizeof(mt_board),
                                        parse_board, &schema->boards.count);
  schema->hides = hides_anything(schema);
  mt_buffer published = {0};
  publish(map, &published);
  schema->published = mt_parser_keep_buffer(parser, &published);
  schema->description_hash = mt_hash(schema->description);
  schema->published_hash = mt_hash(schema->published);
}

mt_schema *mt_schema_parse(mt_bytes description, mt_error *error) {
  owned_schema *owned = calloc(1, sizeof *owned + description.size);
  if (!owned) {
    mt_fail_memory(error);
    return NULL;
  }
  if (description.size > 0)
    memcpy(owned->description, description.data, description.size);
  mt_schema *schema = &owned->schema;
  schema->description = mt_bytes_of(owned->description, description.size);

  mt_error unread;
  const msgpack_object *map = mt_unpack(&owned->unpacker, schema->description, error);
  mt_parser parser = {&owned->unpacker.arena, error ? error : &unread, !map};
  if (map)
    parse_schema(&parser, map, schema);
  if (!parser.failed)
    return schema;
  mt_schema_free(schema);
  return NULL;
}

void mt_schema_free(mt_schema *schema) {
  owned_schema *owned = (owned_schema *)schema;
  if (owned)
    mt_unpacker_free(&owned->unpacker);
  free(owned);
}
