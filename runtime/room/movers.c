#include "room/movers.h"

#include "room/dispatch.h"
#include "room/emit.h"
#include "room/field.h"
#include "room/report.h"
#include "room/seat.h"
#include "vm/convert.h"
#include "wire/message.h"

/* In instructions. Past it only avatars move, so that a crowd of endless loops can't hold a tick.
 */
enum { WORK_PER_TICK = 100 * MT_MOVER_INSTRUCTIONS, WORK_PER_ENTITY = 2000 };

static void report(mt_room *room, const mt_kind *kind, const char *text) {
  mt_report_fault(room, &(mt_handler){.event = "mover", .id = kind->lua_mover}, text);
}

static mt_seat *driver_of(const mt_room *room, const mt_entity *entity) {
  return entity->is_avatar ? mt_seat_find(room, entity->owner) : NULL;
}

static bool has_work_left(const mt_mover_pass *pass) {
  return pass->work <
         WORK_PER_TICK + (uint64_t)WORK_PER_ENTITY * mt_world_population(pass->room->world);
}

static void step(void *context, mt_entity *entity, mt_motion *motion,
                 const mt_move_parameters *parameters) {
  mt_mover_pass *pass = context;
  mt_room *room = pass->room;
  mt_movers *movers = room->program->movers;
  const mt_kind *kind = &room->schema->kinds.items[entity->kind];
  const mt_seat *seat = driver_of(room, entity);
  if (!seat && !has_work_left(pass)) {
    report(room, kind,
           "the movers have done too much work in this tick, so the newest entities stand still; "
           "spawn fewer, or do less in each step");
    return;
  }
  mt_mover_input input = {0};
  if (seat)
    input = (mt_mover_input){&seat->inputs.current.input, seat->inputs.current.fields,
                             seat->player.pressed};
  mt_mover_subject subject = {kind,
                              entity->id,
                              entity->radius,
                              *motion,
                              mt_vec_of(entity->yaw, entity->pitch, entity->roll),
                              entity->fields};
  mt_error error;
  mt_buffer_clear(&pass->emitted);
  room->packed_bytes -= mt_field_packed_bytes(&kind->fields, entity->fields);
  if (mt_movers_step(movers, &subject, parameters, input, &pass->emitted, &error) != MT_OUTCOME_OK)
    report(room, kind, error.text);
  room->packed_bytes += mt_field_packed_bytes(&kind->fields, entity->fields);
  pass->work += mt_movers_work(movers);
  *motion = subject.motion;
  entity->yaw = subject.angles.x;
  entity->pitch = subject.angles.y;
  entity->roll = subject.angles.z;
  if (pass->emitted.size > 0 &&
      !mt_batch_add(&pass->emits, 0, entity->id, mt_buffer_bytes(&pass->emitted)))
    report(room, kind, "out of memory");
}

void mt_mover_pass_begin(mt_mover_pass *pass, mt_room *room) {
  *pass = (mt_mover_pass){.room = room};
  if (!room->program->movers)
    return;
  mt_field_close_all(room); /* movers read and write the values, not the tables that scripts hold */
  mt_world_set_lua_mover(room->world, step, pass);
}

/* The owner's client has most likely guessed it. This tells it of those that it hasn't. */
static void tell_owner(mt_room *room, uint32_t entity, mt_bytes emit) {
  const mt_seat *seat = driver_of(room, mt_world_find(room->world, entity));
  if (!seat || seat->player.is_bot)
    return;
  mt_reader reader = mt_reader_of(emit);
  mt_read_u8(&reader); /* the head of its array */
  mt_buffer *message = &room->message;
  mt_buffer_clear(message);
  mt_message_begin(message, "mt.emit", 4);
  mt_pack_key_int(message, "input", seat->player.input_seq);
  mt_pack_key_int(message, "input_age", seat->player.input_age);
  mt_pack_key_raw(message, "event", mt_unpack_skip(&reader));
  mt_pack_key_raw(message, "arguments", reader.rest);
  if (!message->failed)
    mt_report_effect(room, MT_EFFECT_SEND, seat->player.id, mt_buffer_bytes(message));
}

static int raise_event(lua_State *L) {
  const mt_item *emit = lua_touserdata(L, 1);
  mt_room *room = mt_room_of(L);
  const msgpack_object *pair = mt_unpack(&room->unpacker, emit->data, NULL);
  if (!pair)
    mt_vm_raise_memory(L);
  const msgpack_object *arguments = mt_list_at(pair, 1);
  lua_settop(L, 0);
  mt_convert_push_any(L, mt_list_at(pair, 0));
  mt_subject_push_live(L, MT_HANDLE_ENTITY, (uint32_t)emit->id);
  for (size_t i = 0; i < mt_list_count(arguments); i++)
    mt_convert_push_any(L, mt_list_at(arguments, i));
  mt_emit_raise(L, 1);
  return 0;
}

static void raise_if_live(mt_room *room, uint32_t entity, mt_bytes emit) {
  if (mt_world_find(room->world, entity))
    mt_dispatch_guard(room, raise_event, &(mt_item){.id = entity, .data = emit});
}

static void each_emit(const mt_mover_pass *pass, void (*visit)(mt_room *, uint32_t, mt_bytes)) {
  mt_reader steps = mt_reader_of(mt_buffer_bytes(&pass->emits));
  for (mt_item item; mt_batch_next(&steps, &item);)
    for (mt_reader emits = mt_reader_of(item.data); emits.rest.size > 0;)
      visit(pass->room, (uint32_t)item.id, mt_read_sized(&emits));
}

void mt_mover_pass_end(mt_mover_pass *pass) {
  mt_world_set_lua_mover(pass->room->world, NULL, NULL);
  each_emit(pass, tell_owner); /* first, since a handler may destroy an entity */
  each_emit(pass, raise_if_live);
  mt_buffer_free(&pass->emits);
  mt_buffer_free(&pass->emitted);
}
