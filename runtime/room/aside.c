#include "room/aside.h"

#include "room/loader.h"
#include "room/seat.h"

void mt_aside_add(mt_buffer *items, mt_aside_item item) {
  mt_buffer_u8(items, item.type);
  mt_buffer_u8(items, item.object.type);
  mt_buffer_varint(items, item.object.id);
  mt_buffer_varint(items, item.other);
  mt_buffer_sized(items, item.name);
  mt_buffer_sized(items, item.data);
}

bool mt_aside_next(mt_reader *items, mt_aside_item *item) {
  if (!mt_reader_more(items))
    return false;
  *item = (mt_aside_item){.type = mt_read_u8(items)};
  item->object.type = mt_read_u8(items);
  item->object.id = (uint32_t)mt_read_varint(items);
  item->other = (uint32_t)mt_read_varint(items);
  item->name = mt_read_sized(items);
  item->data = mt_read_sized(items);
  items->failed |= item->type < MT_ASIDE_VALUE || item->type > MT_ASIDE_MISSED;
  return !items->failed;
}

const mt_removal *mt_aside_find(const mt_aside *aside, mt_aside_type type, mt_bytes name) {
  for (size_t i = aside->removals.count; i-- > 0;) {
    MT_EACH_ASIDE (item, &aside->removals.items[i].names) {
      if (item.type == type && mt_bytes_equal(item.name, name))
        return &aside->removals.items[i];
    }
  }
  return NULL;
}

mt_seat *mt_removal_seat(const mt_room *room, const mt_removal *removal, uint32_t player) {
  mt_seat *seat = mt_seat_find(room, player);
  return seat && seat->serial <= removal->seats_made ? seat : NULL;
}

bool mt_removal_subject(const mt_room *room, const mt_removal *removal, const mt_aside_item *item,
                        mt_subject *subject) {
  mt_handle handle = item->object;
  if (handle.type == MT_HANDLE_PLAYER) {
    const mt_seat *seat = mt_removal_seat(room, removal, handle.id);
    handle.serial = seat ? seat->serial : 0;
  } else if (handle.type != MT_HANDLE_ENTITY && handle.type != MT_HANDLE_ROOM) {
    return false;
  }
  return mt_subject_find(room, &handle, subject);
}

const mt_field *mt_removal_field(const mt_removal *removal, const mt_aside_item *item,
                                 const mt_record **record) {
  const mt_schema *schema = removal->schema;
  if (item->type > MT_ASIDE_COPY)
    return NULL;
  if (item->object.type == MT_HANDLE_ROOM)
    *record = &schema->room_fields;
  else if (item->object.type == MT_HANDLE_PLAYER)
    *record = &schema->player_fields;
  else if (item->other < schema->kinds.count)
    *record = &schema->kinds.items[item->other].fields;
  else
    return NULL;
  return mt_record_find(*record, item->name);
}

void mt_removal_free(mt_removal *removal) {
  mt_schema_free(removal->schema);
  mt_buffer_free(&removal->objects);
  mt_buffer_free(&removal->names);
}

static void drop_pointers(mt_room *room) {
  if (room->aside.pointers && lua_checkstack(room->vm->L, 2))
    luaL_unref(room->vm->L, LUA_REGISTRYINDEX, room->aside.pointers);
  room->aside.pointers = 0;
}

size_t mt_aside_expire(mt_room *room) {
  mt_aside *aside = &room->aside;
  size_t lost = 0;
  double now = room->time + MT_TIME_SLACK;
  while (aside->removals.count > 0 && aside->removals.items[0].until <= now) {
    MT_EACH_ASIDE (item, &aside->removals.items[0].objects) {
      lost += item.type < MT_ASIDE_COPY || item.type == MT_ASIDE_ENTITY;
      if (item.type == MT_ASIDE_ENTITY && !mt_world_find(room->world, item.object.id))
        mt_subject_forget(room, mt_handle_of_entity(item.object.id));
    }
    mt_removal_free(&aside->removals.items[0]);
    mt_array_remove(&aside->removals, 0);
  }
  if (aside->pointers_until <= now)
    drop_pointers(room);
  return lost;
}

int mt_aside_renew(lua_State *L) {
  mt_room *room = mt_room_of(L);
  mt_aside *aside = &room->aside;
  double until = room->time + MT_ASIDE_SECONDS;
  MT_EACH (removal, &aside->removals)
    removal->until = until;
  if (!aside->pointers)
    return 0;
  aside->pointers_until = until;
  lua_rawgeti(L, LUA_REGISTRYINDEX, aside->pointers);
  int links = lua_gettop(L);
  for (lua_Integer i = 1; lua_rawgeti(L, links, i) == LUA_TTABLE; i++, lua_settop(L, links)) {
    lua_getfield(L, -1, "ends");
    if (lua_tonumber(L, -1) > room->time + MT_TIME_SLACK) {
      lua_pushnumber(L, until);
      lua_setfield(L, -3, "ends");
    }
  }
  return 0;
}

void mt_aside_forget_player(mt_aside *aside, uint32_t player) {
  MT_EACH (removal, &aside->removals) {
    mt_buffer *objects = &removal->objects;
    mt_reader items = mt_reader_of(mt_buffer_bytes(objects));
    const uint8_t *start = items.rest.data;
    objects->size = 0;
    for (mt_aside_item item; mt_aside_next(&items, &item); start = items.rest.data) {
      if (item.object.type == MT_HANDLE_PLAYER && item.object.id == player)
        continue;
      size_t size = (size_t)(items.rest.data - start);
      memmove(objects->data + objects->size, start, size);
      objects->size += size;
    }
  }
}

size_t mt_aside_memory(const mt_aside *aside) {
  size_t total = 0;
  MT_EACH (removal, &aside->removals)
    total += removal->objects.size + removal->names.size;
  return total;
}

void mt_aside_free(mt_room *room) {
  MT_EACH (removal, &room->aside.removals)
    mt_removal_free(removal);
  mt_array_free(&room->aside.removals);
  mt_array_free(&room->aside.notes);
  drop_pointers(room);
}

void mt_aside_save(const mt_aside *aside, mt_buffer *out) {
  mt_buffer_varint(out, aside->removals.count);
  MT_EACH (removal, &aside->removals) {
    mt_buffer_f64(out, removal->until);
    mt_buffer_varint(out, removal->seats_made);
    mt_buffer_u8(out, removal->migrated);
    mt_buffer_sized(out, mt_buffer_bytes(&removal->names));
    mt_buffer_sized(out, mt_buffer_bytes(&removal->objects));
    if (removal->objects.size > 0)
      mt_buffer_sized(out, removal->schema->description);
  }
}

static void load_items(mt_buffer *items, mt_reader *in) {
  mt_bytes bytes = mt_read_sized(in);
  mt_reader check = mt_reader_of(bytes);
  while (mt_aside_next(&check, &(mt_aside_item){0}))
    continue;
  in->failed |= check.failed;
  mt_buffer_append(items, bytes.data, bytes.size);
}

bool mt_aside_load(mt_aside *aside, mt_reader *in, mt_error *error) {
  for (size_t left = mt_read_count(in); left > 0 && !in->failed; left--) {
    if (!mt_array_push(&aside->removals, (mt_removal){0}))
      return mt_fail_memory(error);
    mt_removal *removal = &aside->removals.items[aside->removals.count - 1];
    removal->until = mt_read_f64(in);
    in->failed |= !isfinite(removal->until);
    removal->seats_made = (uint32_t)mt_read_varint(in);
    removal->migrated = mt_read_u8(in);
    load_items(&removal->names, in);
    load_items(&removal->objects, in);
    if (removal->names.failed || removal->objects.failed)
      return mt_fail_memory(error);
    if (removal->objects.size > 0 && !in->failed) {
      removal->schema = mt_schema_parse(mt_read_sized(in), error);
      if (!removal->schema)
        return false;
    }
  }
  return true;
}
