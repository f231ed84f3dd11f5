/* The API's requests about players: who is here, kicks and bans. */
#include "base/clock.h"
#include "net/socket.h"
#include "server/api/call.h"
#include "server/cluster/kick.h"
#include "server/lobby/seat.h"
#include "server/lobby/session.h"

#include <arpa/inet.h>
#include <stdio.h>

static json_t *describe_session(const mt_session *session) {
  const mt_connection *connection = session->connection;
  return json_pack("{sI so ss? ss ss sI sI}", "player", (json_int_t)session->player, "name",
                   mt_json_text(session->name), "room",
                   session->seat ? session->seat->match->options.id : NULL, "address",
                   mt_connection_address(connection), "transport",
                   mt_transport_name(mt_connection_transport(connection)), "round_trip_ms",
                   (json_int_t)mt_connection_round_trip_ms(connection), "backlog",
                   (json_int_t)mt_connection_backlog(connection));
}

static void list_players(mt_api_call *call) {
  mt_session_list list = {0};
  json_t *players = mt_sessions_list(call->api->lobby, &list) ? json_array() : NULL;
  MT_EACH (session, &list)
    json_array_append_new(players, describe_session(*session));
  mt_array_free(&list);
  mt_api_reply(call, json_pack("{so}", "players", players));
}

static void on_kicked(void *context, mt_kick_result result) {
  mt_api_call *call = context;
  if (result == MT_KICK_DONE)
    mt_api_reply(call, json_object());
  else if (result == MT_KICK_NOBODY)
    mt_api_fail(call, "no_such_player", "player %s is not here", call->argument);
  else
    mt_api_fail(call, "unavailable", "a node that may have player %s has not answered; try again",
                call->argument);
}

static void kick(mt_api_call *call) {
  const char *reason = "the operator has removed you";
  if (!mt_api_read(call, "{s?s}", "reason", &reason))
    return;
  char *end;
  unsigned long long player = strtoull(call->argument, &end, 10);
  if (!*end && player > 0 && player <= UINT32_MAX)
    mt_node_kick(call->api->node, (uint32_t)player, reason, on_kicked, call);
  else
    on_kicked(call, MT_KICK_NOBODY);
}

/* Bans. The call's argument is the target. */

#define ADDRESS_TARGET "address:"

static json_t *date_or_null(uint64_t seconds) {
  return seconds ? json_integer((json_int_t)seconds) : json_null();
}

json_t *mt_api_ban(const mt_row *ban) {
  return json_pack("{so so so so so}", "target", mt_json_text(ban->target), "name",
                   mt_json_text(ban->name[0] ? ban->name : NULL), "reason",
                   mt_json_text(ban->reason), "since", date_or_null(ban->since), "until",
                   date_or_null(ban->until));
}

static void on_bans(void *context, const mt_store_result *result) {
  if (mt_api_store_failed(context, result))
    return;
  json_t *bans = json_array();
  for (size_t i = 0; i < result->count; i++)
    json_array_append_new(bans, mt_api_ban(&result->rows[i]));
  mt_api_reply(context, json_pack("{so}", "bans", bans));
}

static void list_bans(mt_api_call *call) {
  mt_api_asked_store(call, mt_store_bans(call->api->context->store, on_bans, call));
}

/* Spells the address as connections report it, since bans are matched as text. */
static bool target_address(mt_api_call *call, const char *text) {
  mt_address address = {.any.sa_family = strchr(text, ':') ? AF_INET6 : AF_INET};
  int family = address.any.sa_family;
  if (inet_pton(family, text,
                family == AF_INET ? (void *)&address.v4.sin_addr : &address.v6.sin6_addr) != 1)
    return false;
  snprintf(call->argument, sizeof call->argument, ADDRESS_TARGET "%s",
           mt_address_origin(&address).text);
  return true;
}

/* One customer has a whole IPv6 /64. False if the target stays as it is. */
static bool widen_target(mt_api_call *call) {
  char *address = call->argument + strlen(ADDRESS_TARGET), network[INET6_ADDRSTRLEN];
  if (strncmp(call->argument, ADDRESS_TARGET, strlen(ADDRESS_TARGET)) != 0 ||
      strlen(address) >= sizeof network)
    return false;
  mt_address_network(address, network);
  bool widened = strcmp(address, network) != 0;
  snprintf(call->argument, sizeof call->argument, ADDRESS_TARGET "%s", network);
  return widened;
}

static const char *ban_reason(const mt_api_call *call) {
  const char *reason = json_string_value(json_object_get(call->body, "reason"));
  return reason ? reason : "you are banned";
}

static uint32_t banned_player(const mt_api_call *call) {
  return (uint32_t)json_integer_value(json_object_get(call->body, "player"));
}

/* The kick comes only now, so that it also finds those whose hello was ahead of the ban. */
static void on_banned(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  uint32_t player = banned_player(call);
  const char *address = player ? "" : strchr(call->argument, ':') + 1, *reason = ban_reason(call);
  if (player)
    mt_lobby_expel(call->api->lobby, player, "banned", reason);
  else
    mt_lobby_expel_address(call->api->lobby, address, reason);
  mt_node_expel(call->api->node, player, address, "banned", reason);
  if (!mt_api_store_failed(call, result))
    mt_api_reply(call, json_pack("{ss}", "target", call->argument));
}

static void store_ban(mt_api_call *call, const char *name) {
  uint64_t now = (uint64_t)(mt_clock_wall() / MT_SECOND);
  uint64_t seconds = (uint64_t)json_integer_value(json_object_get(call->body, "seconds"));
  mt_row ban = {.target = call->argument,
                .name = name,
                .reason = ban_reason(call),
                .since = now,
                .until = seconds > 0 ? now + seconds : 0};
  mt_api_asked_store(call, mt_store_ban(call->api->context->store, &ban, on_banned, call));
}

/* An id that has yet to be given out would ban whoever comes next. A store that fails can't tell,
 * and the ban then goes ahead, to kick them at least. */
static void on_looked_up(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  if (result->status == MT_STORE_OK && result->count == 0) {
    mt_api_fail(call, "no_such_player", "no player has the id %u", banned_player(call));
    return;
  }
  const char *name = json_string_value(json_object_get(call->body, "name"));
  for (size_t i = 0; !name && i < result->count; i++) {
    const mt_row *row = &result->rows[i];
    if ((row->kind == MT_ROW_SCORE || row->kind == MT_ROW_BAN) && row->name[0])
      name = row->name;
  }
  store_ban(call, name);
}

static void ban_player(mt_api_call *call, uint32_t player) {
  snprintf(call->argument, sizeof call->argument, "player:%u", player);
  const mt_session *session = mt_session_of_player(call->api->lobby, player);
  if (session)
    store_ban(call, session->name);
  else
    mt_api_asked_store(call,
                       mt_store_export(call->api->context->store, player, on_looked_up, call));
}

static void ban(mt_api_call *call) {
  json_int_t player = 0, seconds = 0;
  const char *given = NULL, *name = NULL, *reason;
  if (!mt_api_read(call, "{s?I s?s s?s s?s s?I}", "player", &player, "address", &given, "name",
                   &name, "reason", &reason, "seconds", &seconds))
    return;
  bool valid = given ? player == 0 && target_address(call, given)
                     : player > 0 && player <= MT_STORE_LAST_PLAYER;
  if (!valid || seconds < 0 || seconds > INT32_MAX) {
    mt_api_fail(call, "bad_request",
                "give a person's id as player or an IP address as address, and seconds from 1 up");
    return;
  }
  if (given) {
    widen_target(call);
    store_ban(call, name);
  } else {
    ban_player(call, (uint32_t)player);
  }
}

static void on_unbanned(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  if (mt_api_store_failed(call, result))
    return;
  if (result->count > 0)
    mt_api_reply(call, json_object());
  else if (widen_target(call)) /* a stored ban may be on the one address, or on its network */
    mt_api_asked_store(
        call, mt_store_unban(call->api->context->store, call->argument, on_unbanned, call));
  else
    mt_api_fail(call, "not_found", "there is no ban on %s", call->argument);
}

static void unban(mt_api_call *call) {
  if (strncmp(call->argument, ADDRESS_TARGET, strlen(ADDRESS_TARGET)) == 0)
    target_address(call, call->argument + strlen(ADDRESS_TARGET));
  mt_api_asked_store(call,
                     mt_store_unban(call->api->context->store, call->argument, on_unbanned, call));
}

const mt_route mt_api_player_routes[] = {
    {"GET", "/api/players", list_players}, {"POST", "/api/players/*/kick", kick},
    {"GET", "/api/bans", list_bans},       {"POST", "/api/bans", ban},
    {"DELETE", "/api/bans/*", unban},      {0},
};
