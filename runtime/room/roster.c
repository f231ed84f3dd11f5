#include "room/roster.h"

#include "room/argument.h"
#include "room/dispatch.h"
#include "room/entity.h"
#include "room/field.h"
#include "room/inputs.h"
#include "room/listing.h"
#include "room/profile.h"
#include "room/profile_migration.h"
#include "room/report.h"
#include "room/reservation.h"
#include "room/task.h"
#include "vm/convert.h"
#include "wire/field.h"

#include <stdio.h>

static void remove_seat(mt_room *room, mt_seat *seat) {
  mt_seat_set_avatar(room, seat, NULL);
  mt_value_clear(&seat->group);
  mt_seat_regroup(room, seat);
  mt_field_forget_player(room, seat->player.id);
  mt_aside_forget_player(&room->aside, seat->player.id);
  mt_task_end_owned(room, mt_handle_of_seat(seat, MT_HANDLE_PLAYER));
  mt_subject_forget(room, mt_handle_of_seat(seat, MT_HANDLE_PLAYER));
  mt_subject_forget(room, mt_handle_of_seat(seat, MT_HANDLE_INPUT));
  room->packed_bytes -= mt_field_packed_bytes(&room->schema->player_fields, seat->player.fields);
  mt_seat_remove(room, seat);
}

typedef struct notice {
  mt_seat *seat;
  mt_core_event event;
  mt_bytes reason;
} notice;

static int notify(lua_State *L) {
  const notice *news = lua_touserdata(L, 1);
  mt_subject_push_seat(L, news->seat, MT_HANDLE_PLAYER);
  if (news->event == MT_ON_LEAVE)
    lua_pushlstring(L, (const char *)news->reason.data, news->reason.size);
  mt_dispatch(L, mt_room_of(L)->program->on[news->event], lua_gettop(L) - 1, 0);
  return 0;
}

void mt_roster_leave(mt_room *room, mt_seat *seat, mt_bytes reason) {
  mt_dispatch_guard(room, notify, &(notice){seat, MT_ON_LEAVE, reason});
  mt_entity_destroy(room, seat->player.avatar);
  mt_profile_report(room, seat);
  if (!seat->player.is_bot)
    mt_report_effect(room, MT_EFFECT_LEFT, seat->player.id, reason);
  remove_seat(room, seat);
}

void mt_roster_remove_kicked(mt_room *room) {
  /* A leave handler may add a bot that is kicked in turn; those wait for the next tick. */
  uint32_t newest = room->seats_made;
  for (size_t i = 0; i < room->seats.count;) {
    mt_seat *seat = room->seats.items[i];
    if (seat->leaving && seat->serial <= newest)
      mt_roster_leave(room, seat, mt_bytes_of_text(seat->leaving));
    else
      i++;
  }
}

void mt_roster_set_connected(mt_room *room, mt_seat *seat, bool connected) {
  if (seat->player.is_bot || (!connected && !seat->player.connected))
    return;
  seat->player.connected = connected;
  mt_inputs_reset(room, seat);
  mt_dispatch_guard(
      room, notify,
      &(notice){.seat = seat, .event = connected ? MT_ON_RECONNECT : MT_ON_DISCONNECT});
}

/* Pushes `data`, with what a script sent along laid over the join's own, and then `from`. */
static void push_origin(lua_State *L, mt_bytes join_data, const mt_ticket *ticket) {
  mt_convert_push_packed_record(L, &mt_room_of(L)->schema->join_fields, join_data);
  if (ticket->from_room.size == 0) {
    lua_pushnil(L);
    return;
  }
  mt_convert_push_packed_any(L, ticket->data);
  if (lua_istable(L, -1)) {
    for (lua_pushnil(L); lua_next(L, -2); lua_rawset(L, -5)) {
      lua_pushvalue(L, -2);
      lua_insert(L, -2);
    }
  }
  lua_pop(L, 1);
  lua_createtable(L, 0, 4);
  lua_pushlstring(L, (const char *)ticket->from_room.data, ticket->from_room.size);
  lua_setfield(L, -2, "room");
  lua_pushlstring(L, (const char *)ticket->from_mode.data, ticket->from_mode.size);
  lua_setfield(L, -2, "mode");
  lua_pushinteger(L, ticket->index);
  lua_setfield(L, -2, "index");
  lua_pushinteger(L, ticket->count);
  lua_setfield(L, -2, "count");
}

void mt_roster_push_joining(lua_State *L, const mt_seat *seat) {
  mt_ticket ticket;
  mt_ticket_read(mt_value_bytes(&seat->ticket), &ticket);
  mt_subject_push_seat(L, seat, MT_HANDLE_PLAYER);
  push_origin(L, mt_value_bytes(&seat->join_data), &ticket);
}

static void keep_ticket(lua_State *L, mt_seat *seat, mt_ticket ticket) {
  mt_buffer *packed = &mt_room_of(L)->message;
  if (ticket.from_room.size == 0)
    return;
  ticket.bots = (mt_bytes){0};
  mt_buffer_clear(packed);
  mt_ticket_write(&ticket, packed);
  if (packed->failed || !mt_value_set_packed(&seat->ticket, mt_buffer_bytes(packed)))
    mt_vm_raise_memory(L);
}

static size_t count_fillers(const mt_room *room, mt_seat **newest) {
  size_t count = 0;
  MT_EACH (seat, &room->seats) {
    if ((*seat)->filler) {
      count++;
      *newest = *seat;
    }
  }
  return count;
}

size_t mt_roster_vacancies(const mt_room *room) {
  mt_seat *filler;
  size_t taken = room->seats.count - count_fillers(room, &filler) + mt_reservation_seats(room);
  return taken < room->schema->max_players ? room->schema->max_players - taken : 0;
}

void mt_roster_make_space(mt_room *room) {
  mt_seat *filler = NULL;
  count_fillers(room, &filler);
  if (filler && room->seats.count >= room->schema->max_players)
    mt_roster_leave(room, filler, mt_bytes_of_text("made room"));
}

bool mt_roster_is_as_sought(mt_room *room, const msgpack_object *request, mt_error *refusal) {
  mt_tags wanted;
  if (room->unjoinable && mt_map_bool(request, "by_mode", false))
    return mt_fail(refusal, "the room is not joinable now");
  mt_listing_review(room);
  return mt_tags_read(mt_map_get(request, "tags"), &wanted, refusal) &&
         (mt_tags_match(&room->tags, &wanted) || mt_fail(refusal, "no room has those tags"));
}

static const char trouble[] = "the room's scripts failed during the join; see the server's log";

typedef struct applicant {
  mt_ticket ticket; /* all zeroes unless it leads here */
  uint32_t id;
  mt_bytes name;
  mt_buffer data;
  const msgpack_object *profile; /* as it was stored */
  mt_buffer migrations, migrated;
  bool admitted, seated;
  mt_error refusal;
} applicant;

static void push_profile(lua_State *L, const applicant *who) {
  if (who->migrated.size > 0)
    mt_convert_push_packed_any(L, mt_buffer_bytes(&who->migrated));
  else
    mt_profile_push_stored(L, who->profile);
}

static int run_migrations(lua_State *L) {
  applicant *who = lua_touserdata(L, 1);
  mt_profile_migrate_stored(L, who->profile, &who->migrations, &who->migrated);
  return 0;
}

static bool migrate_profile(mt_room *room, mt_payer payer, applicant *who) {
  bool migrated = mt_dispatch_guard_for(room, payer, run_migrations, who);
  room->handler = NULL;
  return migrated;
}

static void free_applicant(applicant *who) {
  mt_buffer_free(&who->data);
  mt_buffer_free(&who->migrations);
  mt_buffer_free(&who->migrated);
}

static int ask_admit(lua_State *L) {
  static const mt_handler admit = {.event = "game.rules.admit"};
  applicant *who = lua_touserdata(L, 1);
  mt_room *room = mt_room_of(L);
  if (mt_program_push_rule(room->program, "admit") == LUA_TNIL) {
    who->admitted = true;
    return 0;
  }
  lua_createtable(L, 0, 4);
  lua_pushinteger(L, who->id);
  lua_setfield(L, -2, "id");
  lua_pushlstring(L, (const char *)who->name.data, who->name.size);
  lua_setfield(L, -2, "name");
  push_origin(L, mt_buffer_bytes(&who->data), &who->ticket);
  lua_setfield(L, -3, "from");
  lua_setfield(L, -2, "data");
  push_profile(L, who);
  lua_setfield(L, -2, "profile");
  if (!mt_dispatch_function(L, &admit, 1, 2))
    return 0;
  who->admitted = lua_toboolean(L, -2);
  mt_bytes reason = mt_argument_text(L, -1, "admit's reason", "the room's rules refuse the join");
  mt_error_set(&who->refusal, "%.*s", MT_BYTES_ARGS(reason));
  return 0;
}

static int take_seat(lua_State *L) {
  applicant *who = lua_touserdata(L, 1);
  mt_room *room = mt_room_of(L);
  mt_seat *seat = mt_seat_add(room, who->id, who->name);
  if (!seat || !mt_value_set_packed(&seat->join_data, mt_buffer_bytes(&who->data)))
    mt_vm_raise_memory(L);
  keep_ticket(L, seat, who->ticket);
  seat->migrations = who->migrations;
  who->migrations = (mt_buffer){0};
  mt_roster_push_joining(L, seat);
  push_profile(L, who);
  lua_setiuservalue(L, -1 - MT_JOIN_ARGUMENTS, MT_SLOT_PROFILE);
  if (!mt_batch_add(&room->effects, MT_EFFECT_JOINED, who->id, (mt_bytes){0}))
    mt_vm_raise_memory(L);
  who->seated = true;
  mt_dispatch(L, room->program->on[MT_ON_JOIN], MT_JOIN_ARGUMENTS, 0);
  return 0;
}

static const char *refuse(applicant *who, const char *code, const char *text) {
  mt_error_set(&who->refusal, "%s", text);
  return code;
}

/* NULL once seated; else the error's code, with its text in `who->refusal`. */
static const char *try_to_seat(mt_room *room, applicant *who, const msgpack_object *request) {
  const msgpack_object *data = mt_map_get(request, "data");
  bool has_reservation = mt_reservation_find(room, who->id);
  bool is_expected = has_reservation && who->ticket.room.size > 0; /* and so admitted already */
  if (room->closed || room->closing)
    return refuse(who, "no_such_room", "the room has closed");
  if (who->id == 0 || who->id >= MT_FIRST_BOT_ID || mt_seat_find(room, who->id))
    return refuse(who, "refused", "this player already has a seat in the room");
  if (!is_expected && !mt_roster_is_as_sought(room, request, &who->refusal))
    return "no_such_room";
  if (!has_reservation && mt_roster_vacancies(room) == 0)
    return refuse(who, "room_full", "the room is full");
  if (!mt_record_repack(&room->schema->join_fields, data, MT_RULES_PARTIAL, &who->data,
                        &who->refusal))
    return "bad_packet";

  mt_payer payer = {who->id, "join_room", &(mt_spending){0}};
  if (!mt_cost_allows(room, payer.player, payer.message, &who->refusal))
    return "refused";
  refuse(who, NULL, trouble);
  if (!migrate_profile(room, payer, who))
    return "refused";
  if (!is_expected && (!mt_dispatch_guard_for(room, payer, ask_admit, who) || !who->admitted))
    return "refused";
  mt_roster_make_space(room);
  mt_dispatch_guard_for(room, payer, take_seat, who);
  if (who->seated)
    return NULL;
  mt_seat *half_made = mt_seat_find(room, who->id);
  if (half_made)
    remove_seat(room, half_made);
  return refuse(who, "refused", trouble);
}

bool mt_roster_admits(mt_room *room, uint32_t id, const mt_ticket *ticket, mt_bytes profile,
                      mt_error *refusal) {
  mt_unpacker unpacker = {0};
  applicant who = {.id = id, .name = ticket->name, .ticket = *ticket};
  who.profile = profile.size > 0 ? mt_unpack(&unpacker, profile, NULL) : NULL;
  refuse(&who, NULL, trouble);
  mt_payer payer = {id, "join_room", &(mt_spending){0}};
  if (migrate_profile(room, payer, &who))
    mt_dispatch_guard_for(room, payer, ask_admit, &who);
  free_applicant(&who);
  *refusal = who.refusal;
  mt_unpacker_free(&unpacker);
  return who.admitted;
}

bool mt_roster_join(mt_room *room, uint32_t id, mt_bytes request) {
  applicant who = {.id = id};
  mt_unpacker unpacker = {0}; /* not the room's, since scripts run while this one is in use */
  const msgpack_object *fields = mt_unpack(&unpacker, request, &who.refusal);
  who.name = mt_map_bytes(fields, "name");
  who.profile = mt_map_get(fields, "profile");
  if (!mt_ticket_read(mt_map_bytes(fields, "ticket"), &who.ticket) ||
      !mt_bytes_is(who.ticket.room, room->id))
    who.ticket = (mt_ticket){0};
  const char *code = fields ? try_to_seat(room, &who, fields) : "bad_packet";
  if (code)
    mt_report_refusal(room, MT_EFFECT_REFUSED, id, code, (mt_bytes){0}, who.refusal.text);
  free_applicant(&who);
  mt_unpacker_free(&unpacker);
  return !code;
}

static void name_bot(char *out, size_t capacity, uint32_t number) {
  static const char *const moons[] = {"Luna",  "Phobos", "Europa", "Titan",   "Io",     "Triton",
                                      "Rhea",  "Charon", "Mimas",  "Oberon",  "Deimos", "Callisto",
                                      "Ariel", "Tethys", "Dione",  "Ganymede"};
  uint32_t round = number / MT_COUNT(moons);
  snprintf(out, capacity, round > 0 ? "%s %u" : "%s", moons[number % MT_COUNT(moons)], round + 1);
}

static mt_seat *add_bot(lua_State *L, const mt_ticket *ticket, bool filler) {
  mt_room *room = mt_room_of(L);
  mt_bytes name = ticket->name;
  if (room->seats.count >= room->schema->max_players || room->closing ||
      (!filler && mt_roster_vacancies(room) == 0))
    return NULL;
  char own_name[32];
  if (name.size == 0) {
    name_bot(own_name, sizeof own_name, room->bots_made);
    name = mt_bytes_of_text(own_name);
  }
  mt_seat *seat = mt_seat_add(room, MT_FIRST_BOT_ID + room->bots_made, name);
  if (!seat)
    mt_vm_raise_memory(L);
  room->bots_made++;
  seat->filler = filler;
  mt_profile_mark_new(L, &seat->migrations);
  keep_ticket(L, seat, *ticket);
  mt_roster_push_joining(L, seat);
  mt_dispatch(L, room->program->on[MT_ON_JOIN], MT_JOIN_ARGUMENTS, 0);
  return seat;
}

mt_seat *mt_roster_add_bot(lua_State *L, mt_bytes name, bool filler) {
  return add_bot(L, &(mt_ticket){.name = name}, filler);
}

void mt_roster_add_travelling_bot(lua_State *L, const mt_ticket *ticket) {
  add_bot(L, ticket, false);
}

static int add_filler(lua_State *L) {
  mt_roster_add_bot(L, (mt_bytes){0}, true);
  return 0;
}

void mt_roster_keep_fewer(mt_room *room, const mt_seat *seat) {
  mt_seat *newest;
  if (seat->filler)
    room->bots_wanted = count_fillers(room, &newest) - 1;
}

void mt_roster_fill(mt_room *room) {
  mt_seat *newest = NULL;
  size_t fillers = count_fillers(room, &newest);
  if (newest && (fillers > room->bots_wanted || room->seats.count > room->schema->max_players))
    mt_roster_leave(room, newest, mt_bytes_of_text("made room"));
  for (; fillers < room->bots_wanted && room->seats.count < room->schema->max_players; fillers++) {
    if (!mt_dispatch_guard(room, add_filler, NULL) || room->closing)
      return;
  }
}
