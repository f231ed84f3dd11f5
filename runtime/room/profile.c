#include "room/profile.h"

#include "base/hash.h"
#include "room/dispatch.h"
#include "room/profile_migration.h"
#include "room/report.h"
#include "room/subject.h"
#include "vm/convert.h"
#include "vm/keys.h"
#include "vm/state.h"

static const char ROOT[] = "player.profile";

/* Pushes the key that holds most. Tables may be shared, so the work has a bound of its own. */
static void push_largest_key(lua_State *L, int profile, size_t limit) {
  mt_buffer *scratch = &mt_room_of(L)->scratch;
  int first = lua_gettop(L) + 1, count = mt_keys_push(L, profile, 0), largest = first;
  size_t most = 0, allowed = 64 * limit;
  for (int key = first; key < first + count && allowed > 0; key++) {
    lua_pushvalue(L, key);
    lua_rawget(L, profile);
    mt_buffer_clear(scratch);
    mt_convert_pack_leniently(L, -1, ROOT, allowed, &(mt_omissions){0}, scratch);
    lua_pop(L, 1);
    if (scratch->size > most) {
      most = scratch->size;
      largest = key;
    }
    allowed -= scratch->size < allowed ? scratch->size : allowed;
  }
  lua_pushvalue(L, largest);
}

static void explain_size(lua_State *L, const mt_player *player, int profile, mt_error *error) {
  uint32_t limit = mt_vm_of(L)->limits.profile_bytes;
  push_largest_key(L, profile, limit);
  mt_error_set(error,
               "the profile of %s (player %u) is larger than %u bytes (profile_bytes), so neither "
               "it nor their new scores are stored until it shrinks; its largest key is %s.%.80s",
               player->name, player->id, limit, ROOT, mt_vm_push_text(L, -1, NULL));
}

static void push_profile(lua_State *L, const mt_seat *seat) {
  if (!mt_subject_push_existing(L, mt_handle_of_seat(seat, MT_HANDLE_PLAYER)) ||
      lua_getiuservalue(L, -1, MT_SLOT_PROFILE) != LUA_TTABLE)
    lua_newtable(L);
}

static int write_profile(lua_State *L) {
  const mt_seat *seat = lua_touserdata(L, 1);
  mt_buffer *scratch = &mt_room_of(L)->scratch;
  mt_buffer_clear(scratch);
  mt_buffer_sized(scratch, mt_buffer_bytes(&seat->migrations));
  mt_state_writer *writer = mt_state_writer_open(L, NULL, scratch);
  push_profile(L, seat);
  mt_state_write(writer, lua_gettop(L), (mt_state_root){ROOT, 0, NULL});
  return 0;
}

/* 0 if it can't tell. The state's writer copies the tables that haven't changed, so this costs far
 * less than packing them. */
static uint64_t hash_profile(mt_room *room, mt_seat *seat) {
  bool written = mt_vm_enter(room->vm, write_profile, seat, NULL) == MT_OUTCOME_OK;
  return written ? mt_hash(mt_buffer_bytes(&room->scratch)) : 0;
}

static int report(lua_State *L) {
  mt_seat *seat = lua_touserdata(L, 1);
  const mt_player *player = &seat->player;
  mt_room *room = mt_room_of(L);
  uint64_t hash = hash_profile(room, seat);
  if (seat->packed_profile.size > 0 && hash != 0 && hash == seat->profile_hash) {
    mt_report_effect(room, MT_EFFECT_PROFILE, player->id, mt_buffer_bytes(&seat->packed_profile));
    return 0;
  }
  mt_buffer_free(&seat->packed_profile);
  push_profile(L, seat);
  mt_profile_add_migrations(L, seat);
  int profile = lua_gettop(L);
  mt_omissions omitted = {0};
  mt_error error;
  mt_buffer_clear(&room->scratch);
  if (!mt_convert_pack_leniently(L, profile, ROOT, room->vm->limits.profile_bytes, &omitted,
                                 &room->scratch)) {
    explain_size(L, player, profile, &error);
    mt_report_fault(room, NULL, error.text);
    return 0;
  }
  mt_report_effect(room, omitted.count > 0 ? MT_EFFECT_PARTIAL_PROFILE : MT_EFFECT_PROFILE,
                   player->id, mt_buffer_bytes(&room->scratch));
  if (omitted.count == 0) {
    mt_buffer_append(&seat->packed_profile, room->scratch.data, room->scratch.size);
    seat->profile_hash = hash;
  } else {
    mt_error_set(&error,
                 "the profile of %s (player %u) has %zu value%s that can't be stored, where the "
                 "store keeps what it had: %s",
                 player->name, player->id, omitted.count, omitted.count > 1 ? "s" : "",
                 omitted.text);
    mt_report_fault(room, NULL, error.text);
  }
  return 0;
}

void mt_profile_report(mt_room *room, mt_seat *seat) {
  if (seat->player.is_bot)
    return;
  if (room->budget) /* slow handlers must not cost someone who leaves their profile */
    mt_budget_renew(room->budget, room->budget->allowed);
  mt_dispatch_guard(room, report, seat);
}

void mt_room_profiles(mt_room *room, mt_buffer *effects) {
  MT_EACH (seat, &room->seats)
    mt_profile_report(room, *seat);
  mt_room_flush_effects(room, effects);
}
