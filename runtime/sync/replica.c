/* Capturing: comparing the room with its replicas, and noting what changed. */
#include "sync/replica.h"

#include "wire/pack.h"

#include <float.h>

enum {
  USUAL_BASELINES = 4, /* how far back most guesses at a pose look */
  AHEAD = 8,
};

static const mt_field entity_fields[MT_ENTITY_CELLS] = {
    [MT_CELL_OWNER] = {.type = MT_TYPE_PLAYER, .has_references = true},
    [MT_CELL_IS_AVATAR] = {.type = MT_TYPE_BOOL},
    [MT_CELL_PARENT] = {.type = MT_TYPE_ENTITY, .has_references = true},
    [MT_CELL_SPEED] = {.type = MT_TYPE_FLOAT},
    [MT_CELL_RADIUS] = {.type = MT_TYPE_FLOAT},
    [MT_CELL_TELEPORTS] = {.type = MT_TYPE_U32},
    [MT_CELL_ANCHOR_VELOCITY] = {.type = MT_TYPE_FLOAT},
    [MT_CELL_ANCHOR_VELOCITY + 1] = {.type = MT_TYPE_FLOAT},
    [MT_CELL_ANCHOR_VELOCITY + 2] = {.type = MT_TYPE_FLOAT},
    [MT_CELL_ANCHOR_TIME] = {.type = MT_TYPE_FLOAT},
    [MT_CELL_GRAVITY] = {.type = MT_TYPE_FLOAT},
    [MT_CELL_MOTION] = {.type = MT_TYPE_ANY},
    [MT_CELL_IGNORED] = {.type = MT_TYPE_ENTITY, .list = true, .has_references = true},
};

static const mt_field player_fields[MT_PLAYER_CELLS] = {
    [MT_CELL_NAME] = {.type = MT_TYPE_STRING},
    [MT_CELL_CONNECTED] = {.type = MT_TYPE_BOOL},
    [MT_CELL_IS_BOT] = {.type = MT_TYPE_BOOL},
};

static const mt_record entity_cells = {(mt_field *)entity_fields, .count = MT_ENTITY_CELLS};
static const mt_record player_cells = {(mt_field *)player_fields, .count = MT_PLAYER_CELLS};
static const mt_record room_cells = {0};

typedef struct capture {
  mt_replicas *replicas;
  const mt_room *room;
  const mt_world *world;
  uint32_t serial;
  bool roster_changed;
  bool failed;
  mt_replica *replica; /* the one in hand */
  bool references_changed;
} capture;

static void free_replica(mt_replica *replica) {
  if (!replica)
    return;
  for (size_t i = 0; i < replica->cell_count; i++)
    mt_value_clear(&replica->cells[i].value);
  mt_array_free(&replica->targets);
  free(replica->history);
  free(replica);
}

static void forget_all(mt_replicas *replicas) {
  MT_EACH (replica, &replicas->entities)
    free_replica(*replica);
  MT_EACH (replica, &replicas->players)
    free_replica(*replica);
  free_replica(replicas->room);
  replicas->room = NULL;
  replicas->entities.count = replicas->players.count = 0;
}

void mt_replicas_free(mt_replicas *replicas) {
  forget_all(replicas);
  mt_array_free(&replicas->entities);
  mt_array_free(&replicas->players);
  mt_array_free(&replicas->player_news);
  mt_array_free(&replicas->spare);
  mt_buffer_free(&replicas->encoded.buffer);
  mt_buffer_free(&replicas->packed);
}

static mt_replica *new_replica(capture *now, uint32_t id, const mt_record *built_in,
                               const mt_record *declared) {
  size_t count = built_in->count + declared->count;
  mt_replica *replica = calloc(1, sizeof *replica + count * sizeof(mt_cell));
  now->failed |= !replica;
  if (replica) {
    replica->id = id;
    replica->born = replica->changed = replica->after_gap = now->serial;
    replica->built_in = built_in;
    replica->cell_count = (uint32_t)count;
  }
  return replica;
}

static void change_cell(capture *now, size_t index, const mt_value *value) {
  mt_cell *cell = mt_replica_cell(now->replica, index);
  now->failed |= !mt_value_copy(&cell->value, value);
  now->references_changed |= mt_replica_field(now->replica, index)->has_references;
  cell->changed = now->replica->changed = now->serial;
}

static const mt_value *value_of(const capture *now, size_t index) {
  return &mt_replica_cell(now->replica, index)->value;
}

/* Sets the cell to nil unless `given`. */
static inline void set_number(capture *now, size_t index, bool given, double number) {
  const mt_value *old = value_of(now, index);
  if (given && (old->form != MT_VALUE_NUMBER || old->number != number))
    change_cell(now, index, &(mt_value){.form = MT_VALUE_NUMBER, .number = number});
  else if (!given && old->form != MT_VALUE_NONE)
    change_cell(now, index, &(mt_value){0});
}

static void set_packed(capture *now, size_t index, const mt_buffer *packed) {
  now->failed |= packed->failed;
  mt_value value = {
      .form = MT_VALUE_PACKED, .size = (uint32_t)packed->size, .packed = packed->data};
  if (!packed->failed && !mt_value_equal(&value, value_of(now, index)))
    change_cell(now, index, &value);
}

static bool note_reference(void *context, mt_type type, uint32_t id) {
  capture *now = context;
  if (type == MT_TYPE_ENTITY)
    now->failed |= !mt_array_push(&now->replica->targets, id);
  else
    now->replica->names_absent_player |= !mt_room_player(now->room, id);
  return true;
}

/* A reference to a player turns nil when that player leaves, though its cell hasn't changed. */
static void review_references(capture *now) {
  mt_replica *replica = now->replica;
  const mt_reference_filter filter = {note_reference, now};
  mt_buffer *ignored = &now->replicas->packed;
  bool named_absent_player = replica->names_absent_player;
  replica->targets.count = 0;
  replica->names_absent_player = false;
  for (size_t i = 0; i < replica->cell_count; i++) {
    const mt_field *field = mt_replica_field(replica, i);
    mt_buffer_clear(ignored);
    if (field->has_references && value_of(now, i)->form != MT_VALUE_NONE)
      mt_field_pack(field, value_of(now, i), &filter, ignored);
  }
  if (!now->roster_changed || !(named_absent_player || replica->names_absent_player))
    return;
  for (size_t i = 0; i < replica->cell_count; i++) {
    const mt_field *field = mt_replica_field(replica, i);
    if (field->has_references && field != &entity_fields[MT_CELL_IGNORED])
      mt_replica_cell(replica, i)->changed = replica->changed = now->serial;
  }
}

static void begin_replica(capture *now, mt_replica *replica, const mt_record *declared) {
  replica->declared = declared;
  now->replica = replica;
  now->references_changed = false;
}

static void capture_declared(capture *now, const mt_value *values) {
  const mt_record *declared = now->replica->declared;
  size_t first = now->replica->built_in->count;
  for (size_t i = 0; i < declared->count; i++) {
    const mt_field *field = &declared->items[i];
    if (field->visible.audience == MT_VISIBLE_NONE)
      continue;
    const mt_value *value = mt_field_value(field, &values[i]);
    mt_value rounded;
    if (value->form == MT_VALUE_NUMBER && field->step > 0) {
      rounded = (mt_value){.form = MT_VALUE_NUMBER, .number = mt_field_round(field, value->number)};
      value = &rounded;
    }
    if (!mt_value_equal(value, &now->replica->cells[i].value))
      change_cell(now, first + i, value);
  }
  if (now->references_changed || now->roster_changed)
    review_references(now);
  now->replicas->has_targets |= now->replica->targets.count > 0;
}

static bool poses_equal(const mt_pose *a, const mt_pose *b) {
  return a->position[0] == b->position[0] && a->position[1] == b->position[1] &&
         a->position[2] == b->position[2] && a->angles[0] == b->angles[0] &&
         a->angles[1] == b->angles[1] && a->angles[2] == b->angles[2];
}

static void capture_pose(capture *now, const mt_entity *entity, const mt_vec *position) {
  mt_replica *replica = now->replica;
  const mt_pose pose = {{mt_steps_of(position->x, MT_STEPS_PER_UNIT),
                         mt_steps_of(position->y, MT_STEPS_PER_UNIT),
                         mt_steps_of(position->z, MT_STEPS_PER_UNIT)},
                        {mt_steps_of_angle(entity->yaw), mt_steps_of_angle(entity->pitch),
                         mt_steps_of_angle(entity->roll)}};
  bool moved = !poses_equal(&pose, &replica->pose);
  if (moved && !replica->history && replica->born != now->serial) {
    replica->history = malloc(MT_DELTA_HISTORY * sizeof(mt_pose));
    now->failed |= !replica->history;
    for (size_t i = 0; replica->history && i < MT_DELTA_HISTORY; i++)
      replica->history[i] = replica->pose;
  }
  if (moved) {
    replica->pose = pose;
    mt_serials_add(&replica->moved, now->serial);
  }
  if (replica->history && now->serial - replica->moved.latest > MT_DELTA_HISTORY) {
    free(replica->history);
    replica->history = NULL;
  }
  if (!replica->history)
    return;
  replica->history[now->serial % MT_DELTA_HISTORY] = pose;
  for (uint32_t age = 1; age <= USUAL_BASELINES; age++)
    __builtin_prefetch(&replica->history[(now->serial - age) % MT_DELTA_HISTORY]);
}

/* Sets the cell to a list of the numbers, less any zeroes at the end; to nil if none is left. */
static void set_list(capture *now, size_t index, const double *numbers, size_t count) {
  while (count > 0 && numbers[count - 1] == 0)
    count--;
  if (count == 0) {
    set_number(now, index, false, 0);
    return;
  }
  mt_buffer *packed = &now->replicas->packed;
  mt_buffer_clear(packed);
  mt_pack_array(packed, count);
  for (size_t i = 0; i < count; i++)
    mt_pack_number(packed, numbers[i]);
  set_packed(now, index, packed);
}

static bool coasts(const mt_entity *entity, const mt_kind *kind) {
  return kind->predict || (entity->is_avatar && (kind->blocks || kind->mass > 0));
}

/* What a client needs to run an entity forward, beside its pose. */
static void capture_body(capture *now, const mt_entity *entity, const mt_kind *kind) {
  const mt_pushes *steady = mt_world_steady_push(now->world, entity);
  bool is_run = coasts(entity, kind) || entity->is_avatar;
  double motion[MT_MOTION_NUMBERS] = {0}, ignored[MT_MOST_IGNORED];
  mt_vec velocity =
      kind->mover == MT_MOVER_NONE || entity->parent ? entity->travel : entity->velocity;
  for (int axis = 0; axis < 3 && is_run; axis++) {
    motion[MT_MOTION_VELOCITY + axis] = coasts(entity, kind) ? (float)velocity.at[axis] : 0;
    motion[MT_MOTION_PUSHED + axis] = kind->mover ? (float)entity->pushed.at[axis] : 0;
    motion[MT_MOTION_STEADY_PUSH + axis] = steady && kind->mover ? (float)steady->sum.at[axis] : 0;
  }
  motion[MT_MOTION_PUSH_IS_LATE] = is_run && steady && steady->late;
  for (size_t i = 0; i < MT_MOST_IGNORED; i++)
    ignored[i] = entity->ignored[i];
  set_list(now, MT_CELL_MOTION, motion, MT_MOTION_NUMBERS);
  set_list(now, MT_CELL_IGNORED, ignored, MT_MOST_IGNORED);
}

/* Whether the built-in cells may have changed. */
static bool renew_traits(capture *now, mt_traits traits) {
  mt_traits *old = &now->replica->traits;
  bool same = old->is_complete && traits.is_complete && old->name_hash == traits.name_hash &&
              old->teleports == traits.teleports && old->is_avatar == traits.is_avatar &&
              old->connected == traits.connected && old->is_bot == traits.is_bot;
  if (!same)
    *old = traits;
  return !same;
}

static mt_traits traits_of(const capture *now, const mt_entity *entity, const mt_kind *kind) {
  bool is_unusual = entity->speed_assigned || entity->radius_assigned || entity->gravity_assigned ||
                    kind->sync_on_change || coasts(entity, kind) || entity->ignored[0] ||
                    !mt_vec_equal(entity->pushed, mt_vec_all(0)) ||
                    mt_world_steady_push(now->world, entity);
  return (mt_traits){.owner = entity->owner,
                     .parent = entity->parent,
                     .teleports = entity->teleports,
                     .is_avatar = entity->is_avatar,
                     .is_complete = !is_unusual};
}

static void capture_built_in(capture *now, const mt_entity *entity, const mt_kind *kind) {
  set_number(now, MT_CELL_OWNER, entity->owner != 0, entity->owner);
  set_number(now, MT_CELL_IS_AVATAR, entity->is_avatar, 1);
  set_number(now, MT_CELL_PARENT, entity->parent != 0, entity->parent);
  set_number(now, MT_CELL_SPEED, entity->speed_assigned, entity->speed);
  set_number(now, MT_CELL_RADIUS, entity->radius_assigned, entity->radius);
  set_number(now, MT_CELL_TELEPORTS, entity->teleports != 0, entity->teleports);
  set_number(now, MT_CELL_GRAVITY, entity->gravity_assigned, entity->gravity);
  if (entity->is_avatar || kind->predict || kind->blocks || kind->mass > 0 ||
      value_of(now, MT_CELL_MOTION)->form != MT_VALUE_NONE)
    capture_body(now, entity, kind);
  if (kind->sync_on_change) {
    for (size_t i = 0; i < 3; i++) {
      float velocity = (float)fmax(-FLT_MAX, fmin(entity->anchor.velocity.at[i], FLT_MAX));
      set_number(now, MT_CELL_ANCHOR_VELOCITY + i, velocity != 0, velocity);
    }
    set_number(now, MT_CELL_ANCHOR_TIME, true, entity->anchor.time);
  }
}

static void capture_entity(capture *now, const mt_entity *entity, const mt_kind *kind) {
  if (renew_traits(now, traits_of(now, entity, kind)))
    capture_built_in(now, entity, kind);
  capture_pose(now, entity, kind->sync_on_change ? &entity->anchor.position : &entity->position);
  capture_declared(now, entity->fields);
}

static void capture_name(capture *now, const char *name) {
  mt_buffer *packed = &now->replicas->packed;
  mt_buffer_clear(packed);
  mt_pack_text(packed, name);
  set_packed(now, MT_CELL_NAME, packed);
}

static void capture_player(capture *now, const mt_player *player) {
  if (renew_traits(now, (mt_traits){.name_hash = player->name_hash,
                                    .connected = player->connected,
                                    .is_bot = player->is_bot,
                                    .is_complete = true})) {
    capture_name(now, player->name);
    set_number(now, MT_CELL_CONNECTED, player->connected, 1);
    set_number(now, MT_CELL_IS_BOT, player->is_bot, 1);
  }
  capture_declared(now, player->fields);
}

/* Walks a list of replicas alongside the room's own, both in id order. */
typedef struct walk {
  mt_replica_list *list;    /* rebuilt in place */
  mt_replica **rest, **end; /* of the old list; they move to `spare` if they are in the way */
  bool dropped;             /* by the last step */
} walk;

static walk start_walk(capture *now, mt_replica_list *list, size_t count) {
  now->failed |=
      !mt_array_reserve(list, count) || !mt_array_reserve(&now->replicas->spare, list->count);
  walk walker = {list, list->items, list->items ? list->items + list->count : NULL, false};
  list->count = 0;
  return walker;
}

/* Frees the replicas before that id, and takes the one that has it, if any. */
static inline mt_replica *walk_to(walk *walker, uint64_t id) {
  walker->dropped = false;
  if (walker->end - walker->rest > MT_PREFETCH_MOST) /* past those that a footprint has */
    mt_replica_prefetch(walker->rest[MT_PREFETCH_MOST]);
  for (; walker->rest != walker->end && (*walker->rest)->id < id; walker->rest++) {
    free_replica(*walker->rest);
    walker->dropped = true;
  }
  return walker->rest != walker->end && (*walker->rest)->id == id ? *walker->rest++ : NULL;
}

static inline void keep(const capture *now, walk *walker, mt_replica *replica) {
  mt_replica **place = &walker->list->items[walker->list->count++];
  if (place == walker->rest && place != walker->end) {
    size_t left = (size_t)(walker->end - place);
    walker->rest =
        memcpy((void *)now->replicas->spare.items, (void *)place, left * sizeof(mt_replica *));
    walker->end = walker->rest + left;
  }
  if (walker->dropped)
    replica->after_gap = now->serial;
  *place = replica;
}

static void end_walk(const capture *now, walk *walker, uint32_t *end_gap) {
  walk_to(walker, UINT64_MAX);
  if (walker->dropped)
    *end_gap = now->serial;
}

static void match_players(capture *now, const mt_record *declared) {
  size_t count = mt_room_player_count(now->room);
  walk walker = start_walk(now, &now->replicas->players, count);
  for (size_t i = 0; i < count && !now->failed; i++) {
    uint32_t id = mt_room_player_at(now->room, i)->id;
    mt_replica *replica = walk_to(&walker, id);

    if (!replica && !(replica = new_replica(now, id, &player_cells, declared)))
      break;
    keep(now, &walker, replica);
    now->roster_changed |= replica->after_gap == now->serial;
  }
  end_walk(now, &walker, &now->replicas->players_end_gap);
  now->roster_changed |= walker.dropped;
}

static void capture_players(capture *now, const mt_record *declared) {
  mt_replicas *replicas = now->replicas;
  match_players(now, declared);
  replicas->player_news.count = 0;
  for (uint32_t i = 0; i < replicas->players.count && !now->failed; i++) {
    mt_replica *replica = replicas->players.items[i];
    begin_replica(now, replica, declared);
    capture_player(now, mt_room_player_at(now->room, i));
    if (replica->changed == now->serial || replica->after_gap == now->serial ||
        mt_replica_varies(replica))
      now->failed |= !mt_array_push(&replicas->player_news, i);
  }
}

static void capture_entities(capture *now, const mt_schema *schema) {
  size_t count;
  const mt_entity *entities = mt_world_entities(now->world, &count);
  walk walker = start_walk(now, &now->replicas->entities, count);
  for (size_t i = 0; i < count && !now->failed; i++) {
    const mt_entity *entity = &entities[i];
    const mt_kind *kind = &schema->kinds.items[entity->kind];
    if (count > MT_PREFETCH_MOST && count - i > AHEAD)
      __builtin_prefetch(entity[AHEAD].fields);
    mt_replica *replica = walk_to(&walker, entity->id);
    if (!replica || replica->kind != entity->kind) { /* a restore can give an id to another kind */
      free_replica(replica);
      replica = new_replica(now, entity->id, &entity_cells, &kind->fields);
      if (!replica)
        break;
      replica->kind = entity->kind;
    }
    keep(now, &walker, replica);
    begin_replica(now, replica, &kind->fields);
    if (kind->visible.audience != MT_VISIBLE_NONE)
      capture_entity(now, entity, kind);
  }
  end_walk(now, &walker, &now->replicas->entities_end_gap);
}

static void add_replica(const mt_replica *replica, size_t from, mt_footprint *footprint) {
  size_t declared = replica->cell_count - replica->built_in->count;
  mt_footprint_add(footprint, (const char *)replica + from,
                   sizeof *replica + declared * sizeof(mt_cell) - from);
}

static void add_list(const mt_replica_list *list, size_t from, mt_footprint *footprint) {
  mt_footprint_add_array(footprint, list);
  for (size_t i = 0; i < mt_prefetch_count(list->count); i++)
    add_replica(list->items[i], from, footprint);
}

void mt_replicas_add_footprint(const mt_replicas *replicas, mt_footprint *footprint) {
  if (!replicas->room)
    return;
  add_replica(replicas->room, offsetof(mt_replica, history), footprint);
  add_list(&replicas->entities, offsetof(mt_replica, pose_memos), footprint);
  add_list(&replicas->players, offsetof(mt_replica, history), footprint);
  mt_footprint_add_buffer(footprint, &replicas->encoded.buffer);
}

bool mt_replicas_capture(mt_replicas *replicas, const mt_room *room) {
  const mt_schema *schema = mt_room_schema(room);
  capture now = {.replicas = replicas,
                 .room = room,
                 .world = mt_room_world(room),
                 .serial = ++replicas->serial};
  mt_bits_clear(&replicas->encoded);
  if (replicas->schema_hash != schema->description_hash)
    forget_all(replicas);
  replicas->has_targets = false;
  if (!replicas->room) {
    replicas->schema_hash = schema->description_hash;
    replicas->players_end_gap = replicas->entities_end_gap = now.serial; /* for all we know */
    replicas->room = new_replica(&now, 0, &room_cells, &schema->room_fields);
  }

  capture_players(&now, &schema->player_fields);
  replicas->players_vary = replicas->has_targets || mt_record_hides(&schema->player_fields);
  capture_entities(&now, schema);
  if (now.failed) {
    forget_all(replicas);
    return false;
  }
  begin_replica(&now, replicas->room, &schema->room_fields);
  capture_declared(&now, mt_room_fields(room));
  if (now.failed)
    forget_all(replicas);
  return !now.failed;
}
