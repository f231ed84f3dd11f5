#include "wire/snapshot.h"

#include "base/array.h"
#include "wire/message.h"

void mt_snapshot_begin(const mt_snapshot_head *head, mt_buffer *out) {
  bool has_camera = head->camera_entity || head->camera_point;
  mt_message_begin(out, "snapshot", has_camera ? 10 : 9);
  mt_pack_key_int(out, "epoch", head->epoch);
  mt_pack_key_int(out, "tick", (int64_t)head->tick);
  mt_pack_key_number(out, "time", head->time);
  mt_pack_key_int(out, "input", head->input);
  mt_pack_key_int(out, "input_age", head->input_age);
  mt_pack_key_int(out, "inputs_queued", head->inputs_queued);
  if (head->camera_entity) {
    mt_pack_key_int(out, "camera", head->camera_entity);
  } else if (head->camera_point) {
    mt_pack_text(out, "camera");
    mt_pack_floats(out, head->camera_point, 3);
  }
}

static size_t pack_reference(mt_buffer *out, const char *key, uint32_t id) {
  if (id)
    mt_pack_key_int(out, key, id);
  return id != 0;
}

size_t mt_snapshot_entity_pairs(const mt_snapshot_entity *entity, mt_buffer *out) {
  const struct {
    const char *key;
    double value;
  } numbers[] = {
      {"x", entity->position[0]},  {"y", entity->position[1]},  {"z", entity->position[2]},
      {"vx", entity->velocity[0]}, {"vy", entity->velocity[1]}, {"vz", entity->velocity[2]},
      {"yaw", entity->yaw},        {"pitch", entity->pitch},    {"roll", entity->roll},
      {"speed", entity->speed},    {"radius", entity->radius},
  };
  size_t count = 2 + MT_COUNT(numbers);
  mt_pack_key_int(out, "id", entity->id);
  mt_pack_key_text(out, "kind", entity->kind->name);
  count += pack_reference(out, "owner", entity->owner);
  count += pack_reference(out, "parent", entity->parent);
  for (size_t i = 0; i < MT_COUNT(numbers); i++)
    mt_pack_key_number(out, numbers[i].key, numbers[i].value);

  /* Scripts have no such member, so a kind may declare a field of this name, which then wins. */
  if (mt_record_find(&entity->kind->fields, mt_bytes_of_text("teleports")))
    return count;
  mt_pack_key_int(out, "teleports", entity->teleports);
  return count + 1;
}

size_t mt_snapshot_player_pairs(const mt_snapshot_player *player, mt_buffer *out) {
  mt_pack_key_int(out, "id", player->id);
  mt_pack_key_text(out, "name", player->name);
  mt_pack_key_bool(out, "connected", player->connected);
  mt_pack_key_bool(out, "is_bot", player->is_bot);
  return 4 + pack_reference(out, "avatar", player->avatar);
}
