#include "wire/mirror.h"

#include "base/text.h"
#include "wire/field.h"
#include "wire/token.h"

enum { LARGEST_TRANSFER = 64 << 20 };

/* Entities and players both start with their id. */
static size_t first_from(const void *items, size_t count, size_t item_size, uint64_t id) {
  size_t low = 0;
  while (low < count) {
    size_t middle = low + (count - low) / 2;
    if (*(const uint32_t *)((const char *)items + middle * item_size) < id)
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}

#define FIRST_FROM(array, id) first_from((array)->items, (array)->count, MT_ITEM_SIZE(array), id)

/* Moves the items from index `from` on to index `to`. The array must have room. */
#define SHIFT(array, from, to)                               \
  (memmove((array)->items + (to), (array)->items + (from),   \
           ((array)->count - (from)) * MT_ITEM_SIZE(array)), \
   (array)->count = (array)->count + (to) - (from))

const mt_mirror_entity *mt_mirror_entity_of(const mt_mirror *mirror, uint32_t id) {
  size_t at = FIRST_FROM(&mirror->entities, id);
  bool found = at < mirror->entities.count && mirror->entities.items[at].id == id;
  return found ? &mirror->entities.items[at] : NULL;
}

const mt_mirror_player *mt_mirror_player_of(const mt_mirror *mirror, uint32_t id) {
  size_t at = FIRST_FROM(&mirror->players, id);
  bool found = at < mirror->players.count && mirror->players.items[at].id == id;
  return found ? &mirror->players.items[at] : NULL;
}

static void remove_entities(mt_mirror *mirror, uint64_t first_id, uint64_t end_id) {
  size_t first = FIRST_FROM(&mirror->entities, first_id);
  size_t end = FIRST_FROM(&mirror->entities, end_id);
  for (size_t i = first; i < end; i++) {
    mt_mirror_entity *entity = &mirror->entities.items[i];
    mt_values_free(entity->fields, entity->kind->fields.count);
    free(entity->history);
  }
  if (first < end)
    SHIFT(&mirror->entities, end, first);
}

static void remove_players(mt_mirror *mirror, uint64_t first_id, uint64_t end_id) {
  size_t first = FIRST_FROM(&mirror->players, first_id), end = FIRST_FROM(&mirror->players, end_id);
  for (size_t i = first; i < end; i++)
    mt_values_free(mirror->players.items[i].fields, mirror->options.schema->player_fields.count);
  if (first < end)
    SHIFT(&mirror->players, end, first);
}

void mt_mirror_free(mt_mirror *mirror) {
  remove_entities(mirror, 0, UINT64_MAX);
  remove_players(mirror, 0, UINT64_MAX);
  if (mirror->fields)
    mt_values_free(mirror->fields, mirror->options.schema->room_fields.count);
  mt_array_free(&mirror->entities);
  mt_array_free(&mirror->players);
  mt_buffer_free(&mirror->transfer);
  mt_buffer_free(&mirror->blob);
  mt_buffer_free(&mirror->packed);
  *mirror = (mt_mirror){0};
}

void mt_mirror_start(mt_mirror *mirror, const mt_mirror_options *options) {
  const mt_schema *old = mirror->options.schema;
  if (!old || mirror->options.epoch != options->epoch ||
      old->published_hash != options->schema->published_hash) {
    uint64_t revisions = mirror->revisions;
    mt_mirror_free(mirror);
    mirror->revisions = revisions;
    mirror->tick = options->tick;
    mirror->time = options->time;
  } else {
    MT_EACH (entity, &mirror->entities)
      entity->kind = &options->schema->kinds.items[entity->kind - old->kinds.items];
  }
  mirror->options = *options;
}

static uint32_t whole(mt_token token) {
  return token.number >= 0 && token.number <= UINT32_MAX ? (uint32_t)token.number : 0;
}

typedef void built_in_setter(void *object, uint32_t cell, mt_token token, mt_reader *rest);

/* The next item of a list, which has zeroes past its end. */
static mt_token next_number(mt_reader *rest) {
  mt_token token = rest->rest.size > 0 ? mt_token_read(rest) : (mt_token){0};
  token.number = fabs(token.number) <= 1e10 ? token.number : 0;
  return token;
}

static void set_entity_cell(void *object, uint32_t cell, mt_token token, mt_reader *rest) {
  mt_mirror_entity *entity = object;
  bool nil = token.type == MT_TOKEN_NIL;
  if (cell == MT_CELL_OWNER) {
    entity->owner = whole(token);
  } else if (cell == MT_CELL_IS_AVATAR) {
    entity->is_avatar = token.number != 0;
  } else if (cell == MT_CELL_PARENT) {
    entity->parent = whole(token);
  } else if (cell == MT_CELL_SPEED) {
    entity->speed = nil ? entity->kind->speed : token.number;
  } else if (cell == MT_CELL_RADIUS) {
    entity->radius = nil ? entity->kind->radius : token.number;
  } else if (cell == MT_CELL_TELEPORTS) {
    entity->teleports = whole(token);
  } else if (cell < MT_CELL_ANCHOR_TIME) {
    entity->anchor.velocity[cell - MT_CELL_ANCHOR_VELOCITY] = token.number;
  } else if (cell == MT_CELL_ANCHOR_TIME) {
    entity->anchored = !nil;
    entity->anchor.time = token.number;
  } else if (cell == MT_CELL_GRAVITY) {
    entity->gravity = nil ? entity->kind->gravity : token.number;
    entity->anchor.gravity = entity->kind->mover == MT_MOVER_BALLISTIC ? entity->gravity : 0;
  } else if (cell == MT_CELL_MOTION) {
    for (size_t i = 0; i < MT_COUNT(entity->motion); i++)
      entity->motion[i] = next_number(rest).number;
  } else if (cell == MT_CELL_IGNORED) {
    for (size_t i = 0; i < MT_COUNT(entity->ignored); i++)
      entity->ignored[i] = whole(next_number(rest));
  }
}

static void set_player_cell(void *object, uint32_t cell, mt_token token, mt_reader *rest) {
  (void)rest;
  mt_mirror_player *player = object;
  if (cell == MT_CELL_NAME)
    mt_text_copy(player->name, sizeof player->name, token.content);
  else if (cell == MT_CELL_CONNECTED)
    player->connected = token.number != 0;
  else if (cell == MT_CELL_IS_BOT)
    player->is_bot = token.number != 0;
}

static mt_token first_token(mt_bytes packed) {
  mt_reader reader = mt_reader_of(packed);
  return mt_token_read(&reader);
}

static bool set_field(mt_mirror *mirror, const mt_field *field, mt_bytes compact, mt_value *value) {
  if (first_token(compact).type == MT_TOKEN_NIL) {
    mt_value_clear(value);
    return true;
  }
  mt_buffer_clear(&mirror->packed);
  mt_field_expand(field, compact, &mirror->packed);
  mt_bytes packed = mt_buffer_bytes(&mirror->packed);
  if (mirror->packed.failed)
    return false;
  if (!mt_field_is_number(field))
    return mt_value_set_packed(value, packed);
  mt_value_set_number(value, first_token(packed).number);
  return true;
}

static void read_cells(mt_mirror *mirror, mt_bit_reader *message, const mt_record *record,
                       mt_value *values, uint64_t *revision, built_in_setter *set, void *object) {
  mt_bit_reader transfer = {.bytes = mt_buffer_bytes(&mirror->transfer)};
  mt_bit_reader *reader = mt_bits_get_flag(message) ? &transfer : message;
  uint64_t next = 0;
  for (uint32_t gap; (gap = mt_bits_get_up_to(reader, UINT16_MAX)) > 0;) {
    next += gap;
    uint64_t cell = next - 1, index = cell - MT_FIRST_DECLARED_CELL;
    mt_bytes value = mt_bits_get_blob(reader, &mirror->blob);
    mt_reader tokens = mt_reader_of(value);
    if (!mt_unpack_scan(value, MT_UNPACK_MAX_DEPTH, NULL))
      reader->failed = true;
    else if (cell < MT_FIRST_DECLARED_CELL && set)
      set(object, (uint32_t)cell, mt_token_read(&tokens), &tokens);
    else if (index < record->count)
      reader->failed |= !set_field(mirror, &record->items[index], value, &values[index]);
  }
  if (next > 0 || *revision == 0)
    *revision = ++mirror->revisions;
  message->failed |= reader->failed;
}

/* All nil, and never NULL for want of fields. */
static mt_value *new_values(const mt_record *record, mt_bit_reader *reader) {
  mt_value *values = reader->failed ? NULL : calloc(record->count + 1, sizeof *values);
  reader->failed |= !values;
  return values;
}

static uint32_t read_id(mt_bit_reader *reader, uint32_t previous) {
  uint32_t gap = mt_bits_get_flag(reader) ? 1 : mt_bits_get_up_to(reader, UINT32_MAX);
  reader->failed |= gap == 0 || gap > UINT32_MAX - previous;
  return previous + gap;
}

static void read_removals(mt_mirror *mirror, mt_bit_reader *reader,
                          void (*remove)(mt_mirror *, uint64_t, uint64_t)) {
  for (uint64_t left = mt_bits_get_number(reader); left > 0 && !reader->failed; left--) {
    uint64_t first = mt_bits_get_number(reader) + 1, count = mt_bits_get_number(reader);
    if (!reader->failed)
      remove(mirror, first, count > 0 ? first + count : UINT64_MAX);
  }
}

static void read_piece(mt_mirror *mirror, mt_bit_reader *reader) {
  mt_buffer *transfer = &mirror->transfer;
  uint8_t number = (uint8_t)mt_bits_get(reader, 8);
  size_t size = mt_bits_get_up_to(reader, LARGEST_TRANSFER);
  size_t offset = mt_bits_get_up_to(reader, (uint32_t)size);
  mt_bytes piece = mt_bits_get_blob(reader, &mirror->blob);
  reader->failed |= piece.size == 0 || piece.size > size - offset;
  if (reader->failed)
    return;
  if (number != mirror->transfer_number || size != transfer->size) {
    mt_buffer_clear(transfer);
    reader->failed = !mt_buffer_reserve(transfer, size);
    if (reader->failed)
      return;
    memset(transfer->data, 0, size);
    transfer->size = size;
    mirror->transfer_number = number;
  }
  memcpy(transfer->data + offset, piece.data, piece.size);
}

static void read_room(mt_mirror *mirror, mt_bit_reader *reader) {
  const mt_record *record = &mirror->options.schema->room_fields;
  if (mt_bits_get_flag(reader)) {
    mt_values_free(mirror->fields, record->count);
    mirror->fields = new_values(record, reader);
    mirror->room_revision = 0;
  }
  reader->failed |= !mirror->fields;
  if (!reader->failed)
    read_cells(mirror, reader, record, mirror->fields, &mirror->room_revision, NULL, NULL);
}

static void read_player(mt_mirror *mirror, mt_bit_reader *reader, uint32_t id) {
  const mt_record *record = &mirror->options.schema->player_fields;
  size_t at = FIRST_FROM(&mirror->players, id);
  if (mt_bits_get_flag(reader)) {
    remove_players(mirror, id, (uint64_t)id + 1);
    reader->failed |= !mt_array_reserve(&mirror->players, mirror->players.count + 1);
    mt_value *fields = new_values(record, reader);
    if (!fields)
      return;
    SHIFT(&mirror->players, at, at + 1);
    mirror->players.items[at] = (mt_mirror_player){.id = id, .fields = fields};
  }
  mt_mirror_player *player = (mt_mirror_player *)mt_mirror_player_of(mirror, id);
  reader->failed |= !player;
  if (player)
    read_cells(mirror, reader, record, player->fields, &player->revision, set_player_cell, player);
}

/* Makes the entity, or starts its cells afresh. */
static mt_mirror_entity *renew_entity(mt_mirror *mirror, mt_bit_reader *reader, uint32_t id) {
  const mt_schema *schema = mirror->options.schema;
  uint64_t index = mt_bits_get_number(reader);
  reader->failed |= index >= schema->kinds.count ||
                    !mt_array_reserve(&mirror->entities, mirror->entities.count + 1);
  if (reader->failed)
    return NULL;
  const mt_kind *kind = &schema->kinds.items[index];
  const mt_mirror_entity *old = mt_mirror_entity_of(mirror, id);
  mt_mirror_entity entity = {.id = id, .kind = kind, .speed = kind->speed, .radius = kind->radius};
  entity.gravity = kind->gravity;
  entity.anchor.gravity = kind->mover == MT_MOVER_BALLISTIC ? kind->gravity : 0;
  entity.fields = new_values(&kind->fields, reader);
  if (!entity.fields)
    return NULL;
  entity.history = old ? old->history : calloc(MT_DELTA_HISTORY, sizeof(mt_pose));
  if (!entity.history) {
    free(entity.fields);
    return NULL;
  }
  size_t at = FIRST_FROM(&mirror->entities, id);
  if (old)
    mt_values_free(old->fields, old->kind->fields.count);
  else
    SHIFT(&mirror->entities, at, at + 1);
  mirror->entities.items[at] = entity;
  return &mirror->entities.items[at];
}

static void read_entity(mt_mirror *mirror, mt_bit_reader *reader, uint32_t id, uint16_t serial,
                        mt_baseline *baseline) {
  bool only_moved = mt_bits_get_flag(reader);
  mt_mirror_entity *entity = !only_moved && mt_bits_get_flag(reader)
                                 ? renew_entity(mirror, reader, id)
                                 : (mt_mirror_entity *)mt_mirror_entity_of(mirror, id);
  reader->failed |= !entity;
  if (!entity)
    return;
  if (!only_moved)
    read_cells(mirror, reader, &entity->kind->fields, entity->fields, &entity->revision,
               set_entity_cell, entity);
  bool new_baseline = !only_moved && mt_bits_get_flag(reader);
  if (new_baseline) {
    baseline->age = (uint8_t)mt_bits_get_up_to(reader, MT_DELTA_HISTORY - 1);
    baseline->span = (uint8_t)mt_bits_get_up_to(reader, MT_DELTA_HISTORY - 1);
  }
  if (only_moved || new_baseline) {
    mt_pose guess = mt_pose_guess(entity->history, serial, *baseline);
    entity->pose = mt_pose_read(&guess, reader);
  }
  entity->history[serial % MT_DELTA_HISTORY] = entity->pose;
  entity->tick = mirror->tick;
}

static void read_vector(mt_bit_reader *reader, double *vector) {
  for (size_t i = 0; i < 3; i++)
    vector[i] = (double)mt_bits_get_signed(reader) / MT_STEPS_PER_UNIT;
}

static void read_head(mt_mirror *mirror, mt_bit_reader *reader, double *avatar_velocity) {
  const mt_mirror_options *start = &mirror->options;
  mirror->tick = mt_bits_get_number(reader);
  mirror->time =
      start->time + ((double)mirror->tick - (double)start->tick) / start->schema->tick_rate;
  mirror->input = mt_bits_get_up_to(reader, UINT32_MAX);
  mirror->input_age = mt_bits_get_up_to(reader, UINT32_MAX);
  mirror->inputs_queued = mt_bits_get_up_to(reader, UINT32_MAX);
  mirror->partial = mt_bits_get_flag(reader);
  read_vector(reader, avatar_velocity);
  bool has_camera = mt_bits_get_flag(reader);
  mirror->has_camera_point = has_camera && !mt_bits_get_flag(reader);
  mirror->camera_entity = 0;
  if (mirror->has_camera_point)
    read_vector(reader, mirror->camera_point);
  else if (has_camera)
    mirror->camera_entity = mt_bits_get_up_to(reader, UINT32_MAX);
}

static void place_entity(mt_mirror_entity *entity, double time) {
  double age = time - entity->anchor.time;
  for (size_t i = 0; i < 3; i++) {
    entity->position[i] = (double)entity->pose.position[i] / MT_STEPS_PER_UNIT;
    entity->anchor.position[i] = entity->position[i];
    entity->velocity[i] = entity->anchor.velocity[i];
    entity->position[i] += entity->velocity[i] * age;
  }
  if (entity->anchored) {
    int up = mt_up_axis(entity->kind->up);
    entity->position[up] -= 0.5 * entity->anchor.gravity * age * age;
    entity->velocity[up] -= entity->anchor.gravity * age;
  }
  entity->yaw = mt_angle_of_steps(entity->pose.angles[0]);
  entity->pitch = mt_angle_of_steps(entity->pose.angles[1]);
  entity->roll = mt_angle_of_steps(entity->pose.angles[2]);
}

/* Works out all that follows from what was sent. */
static void derive(mt_mirror *mirror, const double *avatar_velocity) {
  MT_EACH (player, &mirror->players)
    player->avatar = 0;
  MT_EACH (entity, &mirror->entities) {
    place_entity(entity, mirror->time);
    if (!mirror->partial || entity->anchored)
      entity->tick = mirror->tick;
    if (!entity->is_avatar)
      continue;
    mt_mirror_player *owner = (mt_mirror_player *)mt_mirror_player_of(mirror, entity->owner);
    if (owner)
      owner->avatar = entity->id;
    if (entity->owner == mirror->options.player)
      memcpy(entity->velocity, avatar_velocity, sizeof entity->velocity);
  }
}

static void acknowledge(mt_ack *ack, uint16_t serial) {
  unsigned ahead = (uint16_t)(serial - ack->serial);
  uint64_t earlier = ack->any && ahead <= 32 ? ((uint64_t)ack->earlier << 1 | 1) << (ahead - 1) : 0;
  *ack = (mt_ack){true, serial, (uint32_t)earlier};
}

static void read_objects(mt_mirror *mirror, mt_bit_reader *reader, uint16_t serial) {
  if (mt_bits_get_flag(reader))
    read_piece(mirror, reader);
  if (mt_bits_get_flag(reader))
    read_room(mirror, reader);

  read_removals(mirror, reader, remove_players);
  uint32_t id = 0;
  for (uint64_t left = mt_bits_get_number(reader); left > 0 && !reader->failed; left--) {
    id = read_id(reader, id);
    read_player(mirror, reader, id);
  }

  read_removals(mirror, reader, remove_entities);
  mt_baseline baseline = {0};
  id = 0;
  for (uint64_t left = mt_bits_get_number(reader); left > 0 && !reader->failed; left--) {
    id = read_id(reader, id);
    read_entity(mirror, reader, id, serial, &baseline);
  }
}

static mt_mirror_result take(mt_mirror *mirror, mt_bytes body, bool with_objects) {
  mt_bit_reader reader = {.bytes = body};
  uint16_t epoch = (uint16_t)mt_bits_get(&reader, 16);
  uint16_t serial = (uint16_t)mt_bits_get(&reader, 16);
  if (reader.failed)
    return MT_MIRROR_FAILED;
  if (!mirror->options.schema || epoch != (uint16_t)mirror->options.epoch ||
      (mirror->ack.any && mt_wrap(serial - mirror->ack.serial) <= 0))
    return MT_MIRROR_DROPPED;

  double avatar_velocity[3];
  read_head(mirror, &reader, avatar_velocity);
  if (with_objects) {
    read_objects(mirror, &reader, serial);
    derive(mirror, avatar_velocity);
  }
  if (reader.failed)
    return MT_MIRROR_FAILED;
  acknowledge(&mirror->ack, serial);
  mirror->bits_read = reader.at;
  return MT_MIRROR_APPLIED;
}

mt_mirror_result mt_mirror_apply(mt_mirror *mirror, mt_bytes body) {
  return take(mirror, body, true);
}

mt_mirror_result mt_mirror_skim(mt_mirror *mirror, mt_bytes body) {
  return take(mirror, body, false);
}
