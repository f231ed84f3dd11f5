#include "core/scripted.h"

#include "base/batch.h"
#include "wire/exact.h"
#include "wire/field.h"

/* A client that has fallen behind has many snapshots waiting, and many steps to take again after
 * each, so it would never catch up. A replay longer than usual makes it pass over some. */
enum { USUAL_REPLAY = 32, REPAID_PER_SNAPSHOT = 8 };

static void forget_avatar(mt_scripted *scripted) {
  mt_mover_subject *avatar = &scripted->avatar;
  if (avatar->kind)
    mt_values_free(avatar->fields, avatar->kind->fields.count);
  *avatar = (mt_mover_subject){0};
}

static void forget_code(mt_scripted *scripted) {
  mt_movers_free(scripted->movers);
  if (scripted->input_fields)
    mt_values_free(scripted->input_fields, scripted->schema->input_fields.count);
  scripted->movers = NULL;
  scripted->input_fields = NULL;
}

/* Fields go by name. The next snapshot puts right whatever that gets wrong. */
static void carry_avatar_over(mt_scripted *scripted) {
  mt_mover_subject next = scripted->avatar;
  const mt_kind *old = next.kind;
  next.kind = old ? mt_schema_kind(scripted->schema, mt_bytes_of_text(old->name)) : NULL;
  bool goes_on = scripted->movers && next.kind && next.kind->mover == MT_MOVER_LUA;
  next.fields = goes_on ? calloc(next.kind->fields.count + 1, sizeof *next.fields) : NULL;
  for (size_t i = 0; next.fields && i < next.kind->fields.count; i++) {
    const mt_field *field = &next.kind->fields.items[i];
    const mt_field *was = mt_record_find(&old->fields, mt_bytes_of_text(field->name));
    if (was)
      mt_field_convert(was, &scripted->avatar.fields[was - old->fields.items], field,
                       &next.fields[i], NULL);
  }
  forget_avatar(scripted);
  if (next.fields)
    scripted->avatar = next;
}

bool mt_scripted_adopt(mt_scripted *scripted, const mt_schema *schema,
                       const msgpack_object *sources, mt_error *error) {
  forget_code(scripted);
  scripted->schema = schema;
  if (sources) {
    scripted->input_fields = calloc(schema->input_fields.count + 1, sizeof(mt_value));
    if (scripted->input_fields || mt_fail_memory(error))
      scripted->movers = mt_movers_load_sources(schema, sources, error);
  }
  carry_avatar_over(scripted);
  return scripted->movers || !sources;
}

void mt_scripted_free(mt_scripted *scripted) {
  forget_avatar(scripted);
  forget_code(scripted);
  mt_emits_free(&scripted->emits);
  mt_unpacker_free(&scripted->unpacker);
  mt_buffer_free(&scripted->emitted);
  mt_buffer_free(&scripted->scratch);
  mt_buffer_free(&scripted->foreseen);
  *scripted = (mt_scripted){0};
}

static bool copy_avatar(mt_scripted *scripted, const mt_mirror_entity *sent) {
  mt_mover_subject *avatar = &scripted->avatar;
  const mt_record *record = &sent->kind->fields;
  if (avatar->kind != sent->kind) {
    forget_avatar(scripted);
    avatar->fields = calloc(record->count + 1, sizeof *avatar->fields);
    avatar->kind = avatar->fields ? sent->kind : NULL;
  }
  avatar->id = sent->id;
  avatar->radius = sent->radius;
  avatar->angles = mt_vec_of(sent->yaw, sent->pitch, sent->roll);
  bool copied = avatar->fields != NULL;
  for (size_t i = 0; copied && i < record->count; i++)
    copied = record->items[i].predicted || mt_value_copy(&avatar->fields[i], &sent->fields[i]);
  return copied;
}

mt_scripted_start mt_scripted_restart(mt_scripted *scripted, const mt_mirror_entity *avatar,
                                      mt_bit_reader exact, mt_motion *motion) {
  mt_exact state;
  bool has_state = scripted->movers && mt_exact_open(&exact, &state) && state.entity == avatar->id;
  bool goes_on = has_state && scripted->avatar.id == avatar->id;
  if (goes_on && scripted->replay_debt > USUAL_REPLAY) {
    scripted->replay_debt -= REPAID_PER_SNAPSHOT;
    return MT_SCRIPTED_PASSED_OVER;
  }
  if (goes_on && state.version != mt_movers_version(scripted->movers))
    return MT_SCRIPTED_PASSED_OVER;
  if (!has_state || !copy_avatar(scripted, avatar) ||
      !mt_exact_read(&exact, avatar->kind, &state, scripted->avatar.fields, &scripted->scratch)) {
    forget_avatar(scripted);
    return MT_SCRIPTED_UNKNOWN;
  }
  *motion = (mt_motion){mt_vec_bounded(mt_vec_from(state.position)),
                        mt_vec_bounded(mt_vec_from(state.velocity))};
  if (avatar->kind->lua_turns)
    scripted->avatar.angles = mt_vec_from(state.angles);
  scripted->earlier_angles = scripted->avatar.angles;
  scripted->overran = false;
  return MT_SCRIPTED_STARTED;
}

/* Sets `input_fields` as the server will, and returns the buttons that are down. */
static uint64_t read_fields(mt_scripted *scripted, const mt_value *packed) {
  const mt_record *record = &scripted->schema->input_fields;
  const msgpack_object *map =
      packed->size > 0 ? mt_unpack(&scripted->unpacker, mt_value_bytes(packed), NULL) : NULL;
  mt_error ignored;
  if (!mt_record_check(record, map, MT_RULES_PARTIAL, scripted->input_fields, &ignored))
    mt_record_check(record, NULL, MT_RULES_PARTIAL, scripted->input_fields, &ignored);
  return mt_input_buttons(record, scripted->input_fields);
}

void mt_scripted_step(mt_scripted *scripted, mt_motion *motion,
                      const mt_move_parameters *parameters, const mt_step *step) {
  mt_mover_subject *avatar = &scripted->avatar;
  scripted->earlier_angles = avatar->angles;
  if (!avatar->kind || scripted->overran)
    return;
  scripted->taken++;
  bool changed = !mt_value_equal(&step->fields, &step->earlier_fields);
  uint64_t held = changed ? read_fields(scripted, &step->earlier_fields) : UINT64_MAX;
  mt_mover_input input = {&step->input, scripted->input_fields,
                          read_fields(scripted, &step->fields) & ~held};
  if (!avatar->kind->lua_turns)
    avatar->angles = mt_vec_of(step->input.yaw, step->input.pitch, step->input.roll);
  avatar->motion = *motion;
  mt_buffer_clear(&scripted->emitted);
  scripted->overran = mt_movers_step(scripted->movers, avatar, parameters, input,
                                     &scripted->emitted, NULL) >= MT_OUTCOME_OVERRUN;
  *motion = avatar->motion;
  if (scripted->emitted.size > 0)
    mt_batch_add(&scripted->foreseen, 0, step->input.seq | (uint64_t)step->age << 32,
                 mt_buffer_bytes(&scripted->emitted));
}

void mt_scripted_foresee(mt_scripted *scripted) {
  mt_reader steps = mt_reader_of(mt_buffer_bytes(&scripted->foreseen));
  for (mt_item item; mt_batch_next(&steps, &item);) {
    mt_step_id step = {(uint32_t)item.id, (uint32_t)(item.id >> 32)};
    for (mt_reader emits = mt_reader_of(item.data); emits.rest.size > 0;)
      mt_emits_foresee(&scripted->emits, step, mt_read_sized(&emits));
  }
  mt_buffer_clear(&scripted->foreseen);
  if (scripted->taken > USUAL_REPLAY)
    scripted->replay_debt = scripted->taken;
  scripted->taken = 0;
}
