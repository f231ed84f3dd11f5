#include "cli/load/player.h"

#include "base/array.h"
#include "wire/field.h"
#include "world/vec.h"

#define REACH 20.0 /* of made-up numbers and points, where the mode sets no range */

static void turn(mt_load_player *player, const mt_schema *schema) {
  mt_random *random = &player->random;
  double heading = mt_random_between(random, -M_PI, M_PI);
  player->controls = (mt_client_controls){{cos(heading), sin(heading), 0}, .yaw = heading};
  player->controls.yaw += mt_random_between(random, -1, 1);
  mt_client_steer(player->client, &player->controls);
  MT_EACH (field, &schema->input_fields)
    if (field->type == MT_TYPE_BOOL && !field->list)
      mt_client_set_input(player->client, field->name, mt_random_below(random, 3) == 0);
}

static bool make_up_record(const mt_record *record, mt_random *random, mt_buffer *out);

static bool make_up_choice(const mt_field *field, mt_random *random, mt_buffer *out) {
  mt_data choices = {.packed = field->one_of.data, .size = field->one_of.size};
  mt_data choice = mt_data_at(choices, mt_random_below(random, mt_data_count(choices)));
  mt_pack_raw(out, mt_bytes_of(choice.packed, choice.size));
  return true;
}

/* False for a field that needs knowledge of the match: a reference. */
static bool make_up(const mt_field *field, mt_random *random, mt_buffer *out) {
  static const char WORDS[] = "load test";
  double number = mt_random_between(random, mt_max(field->min, -REACH), mt_min(field->max, REACH));
  if (field->list || field->optional)
    mt_field_pack_exact(field, &(mt_value){0}, out);
  else if (field->one_of.size > 0)
    return make_up_choice(field, random, out);
  else if (field->type == MT_TYPE_RECORD)
    return make_up_record(&field->record, random, out);
  else if (field->type == MT_TYPE_ENTITY || field->type == MT_TYPE_PLAYER)
    return false;
  else if (mt_field_is_number(field))
    mt_type_pack_number(field->type, mt_field_fit(field, number), out);
  else if (field->type == MT_TYPE_VEC3)
    mt_pack_floats(out, (double[]){number, mt_random_between(random, -REACH, REACH), 0}, 3);
  else if (field->type == MT_TYPE_STRING && field->max_length >= sizeof WORDS)
    mt_pack_text(out, WORDS);
  else
    mt_field_pack(field, &(mt_value){0}, NULL, out);
  return true;
}

static bool make_up_record(const mt_record *record, mt_random *random, mt_buffer *out) {
  mt_pack_map(out, record->count);
  MT_EACH (field, record) {
    mt_pack_text(out, field->name);
    if (!make_up(field, random, out))
      return false;
  }
  return true;
}

/* Returns how long to wait so that the packet's `rate` is kept to, even if it is picked again. */
static double act(mt_load_player *player, const mt_schema *schema) {
  const mt_packet *picked = NULL;
  uint64_t seen = 0;
  MT_EACH (packet, &schema->packets)
    if (packet->from_client && mt_random_below(&player->random, ++seen) == 0)
      picked = packet;
  mt_buffer fields = {0};
  if (picked && make_up_record(&picked->fields, &player->random, &fields) && !fields.failed)
    mt_client_send_packed(player->client, picked->name, fields.data, fields.size);
  mt_buffer_free(&fields);
  return picked && picked->rate > 0 ? 1.25 / picked->rate : 0;
}

void mt_load_player_play(mt_load_player *player, const mt_schema *schema, double actions,
                         double now) {
  if (now >= player->turn_at) {
    turn(player, schema);
    player->turn_at = now + mt_random_between(&player->random, 0.5, 2);
  }
  if (actions > 0 && now >= player->act_at) {
    double least = player->act_at > 0 ? act(player, schema) : 0;
    player->act_at = now + mt_max(mt_random_between(&player->random, 0.5, 1.5) / actions, least);
  }
}
