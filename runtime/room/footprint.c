/* What a room's ticks touch; see base/footprint.h. */
#include "lua/insides.h"
#include "room/dispatch.h"

enum { MOST_REFERENCES = 3 * MT_PREFETCH_MOST };

typedef struct references {
  int items[MOST_REFERENCES];
  size_t count;
} references;

static void note(references *list, int reference) {
  if (reference > 0 && list->count < MOST_REFERENCES)
    list->items[list->count++] = reference;
}

static void add_handlers(const mt_room *room, mt_handlers handlers, references *list,
                         mt_footprint *footprint) {
  MT_EACH (handler, &handlers) {
    mt_footprint_add_object(footprint, handler);
    mt_footprint_add_object(footprint, mt_dispatch_record(room, handler));
    note(list, handler->function);
  }
}

/* The handlers that run in every tick, and what they reach the room through. */
static void add_scripts(const mt_room *room, mt_footprint *footprint) {
  static const char *const result_names[] = {"x", "y", "z", "distance", "normal", "entity", NULL};
  references list = {
      {room->tables.input, room->tables.player, room->tables.room, room->tables.handles}, 4};
  for (size_t i = 0; i < mt_prefetch_count(room->seats.count); i++) {
    note(&list, room->seats.items[i]->input_arguments[0]);
    note(&list, room->seats.items[i]->input_arguments[1]);
  }
  add_handlers(room, room->program->on[MT_ON_INPUT], &list, footprint);
  add_handlers(room, room->program->on[MT_ON_TICK], &list, footprint);
  for (size_t i = 0; i < room->schema->kinds.count; i++)
    note(&list, room->tables.kinds[i]);
  mt_footprint_add_head(footprint, room->tables.kinds);
  mt_footprint_add(footprint, room->vm, offsetof(mt_vm, stop_text));
  mt_lua_add_footprint(room->vm->L, &(mt_lua_roots){list.items, list.count, result_names},
                       footprint);
}

static void add_seat(const mt_schema *schema, const mt_seat *seat, mt_footprint *footprint) {
  size_t values = schema->player_fields.count + 2 * schema->input_fields.count;
  mt_footprint_add(footprint, &seat->player.name_hash,
                   offsetof(mt_seat, inputs.waiting[1]) - offsetof(mt_seat, player.name_hash));
  mt_footprint_add(footprint, seat->values, values * sizeof(mt_value));
}

static void add_schema(const mt_schema *schema, mt_footprint *footprint) {
  mt_footprint_add_object(footprint, schema);
  mt_footprint_add_array(footprint, &schema->input_fields);
  mt_footprint_add_array(footprint, &schema->player_fields);
  mt_footprint_add_array(footprint, &schema->kinds);
  MT_EACH (kind, &schema->kinds)
    mt_footprint_add_array(footprint, &kind->fields);
}

void mt_room_add_footprint(const mt_room *room, mt_footprint *footprint) {
  mt_footprint_add_object(footprint, room);
  mt_footprint_add_object(footprint, room->program);
  mt_footprint_add_array(footprint, &room->seats);
  mt_footprint_add_array(footprint, &room->seat_guesses);
  mt_footprint_add_array(footprint, &room->shared_view.entities);
  mt_footprint_add_head(footprint, room->ids.items);
  mt_footprint_add_head(footprint, room->unpacker.arena.newest);
  add_schema(room->schema, footprint);
  for (size_t i = 0; i < mt_prefetch_count(room->seats.count); i++)
    add_seat(room->schema, room->seats.items[i], footprint);
  mt_world_add_footprint(room->world, footprint);
  add_scripts(room, footprint);
}
