/* All that goes into a room's step, and all that comes out. Both travel as batches (base/batch.h).
 * Events are recorded, so their numbers and layouts are a stored format: add, never change. */
#ifndef MT_ROOM_EVENT_H
#define MT_ROOM_EVENT_H

#include <stdbool.h>

/* People's ids come from the server and stay below this. Bots' are the room's own, from here up. */
#define MT_FIRST_BOT_ID 2000000001u

/* The id is a player's, unless said otherwise. */
typedef enum mt_event_kind {
  /* MessagePack {name, data?, profile?, ticket?, tags?, by_mode?}. Answered by MT_EFFECT_JOINED or
   * MT_EFFECT_REFUSED. */
  MT_EVENT_JOIN = 1,
  MT_EVENT_LEAVE = 2, /* the reason, as text; works on bots too */
  MT_EVENT_DISCONNECT = 3,
  MT_EVENT_RECONNECT = 4, /* also when a connection is replaced: input numbers start again */
  MT_EVENT_INPUT = 5,     /* as wire/input.h saves it; one that came before is ignored */
  MT_EVENT_PACKET = 6,    /* a client's whole message, [name, {fields}] */
  MT_EVENT_ADD_BOT = 7,   /* no id; a name, or nothing */
  MT_EVENT_KEEP_BOTS = 8, /* the id is how many bots to keep, in seats that people don't want */
  MT_EVENT_EVAL = 9,      /* the id is the caller's tag; Lua source. Answered by MT_EFFECT_REPLY. */
  MT_EVENT_ANSWER = 10,   /* the id is a request's; MessagePack [results...], or [nil, reason] */
  MT_EVENT_CLOSE = 11,    /* no id; the reason, as text */
  MT_EVENT_RENEW_ASIDE = 12, /* no id; what edits have set aside gets its whole time again */
  MT_EVENT_DATE = 13,        /* the id is the time of this tick, in milliseconds since 1970 */
  /* The id numbers it among all messages; MessagePack [topic, data, room]. With no bytes it only
   * says how far those have come. */
  MT_EVENT_TOPIC = 14,
  /* The id is the caller's tag; MessagePack {players = [{id, name, profile}], from_room, from_mode,
   * data?, tags?, by_mode?}. Answered by MT_EFFECT_RESERVED. */
  MT_EVENT_RESERVE = 20,
} mt_event_kind;

/* Each one's body, and then its answer. These numbers are in saved states. */
typedef enum mt_request_kind {
  MT_REQUEST_BOARD,   /* {board, count}: [[{rank, player, name, score}...]] */
  MT_REQUEST_READ,    /* {key}: [value, version] */
  MT_REQUEST_WRITE,   /* {key, value = packed, version?}: [true, version] */
  MT_REQUEST_PUBLISH, /* {topic, message = packed, as for MT_EVENT_TOPIC}: [true] */
  MT_REQUEST_FETCH,   /* {url, method, headers, body, timeout}: [{status, headers, body, json}] */
  MT_REQUEST_TRAVEL,  /* room:travel's options, and players = [{id, name}]: [{room, mode}] */
  MT_REQUEST_KINDS
} mt_request_kind;

/* "timeout" must mean that such a one did not happen, which only the server can know. So the room
 * waits on after its MT_EFFECT_OVERDUE. */
static inline bool mt_request_changes(mt_request_kind kind) {
  return kind == MT_REQUEST_WRITE || kind == MT_REQUEST_PUBLISH || kind == MT_REQUEST_TRAVEL;
}

typedef enum mt_effect_kind {
  /* A whole message, for one player or, with id 0, for everyone who has joined by then. */
  MT_EFFECT_SEND = 1,
  MT_EFFECT_SEND_UNRELIABLE,
  MT_EFFECT_REJECTED, /* a whole `error` message about a packet; sent within the limit on those */
  MT_EFFECT_JOINED,   /* comes before anything that the `join` handlers send */
  MT_EFFECT_REFUSED,  /* a whole `error` message: the join did not happen */
  /* MessagePack: a profile to store. It comes just before that player's LEFT, and not at all if it
   * is past its limit. */
  MT_EFFECT_PROFILE,
  MT_EFFECT_PARTIAL_PROFILE, /* the same, with nil for each value that can't be stored */
  MT_EFFECT_LEFT,            /* the reason, as text */
  MT_EFFECT_MAP,             /* no id; the map changed, so send it again */
  MT_EFFECT_LOG,             /* the id is an mt_level; text */
  MT_EFFECT_FAULT,   /* the id is an index into mt_room_faults, the first time that it occurs */
  MT_EFFECT_OVERRUN, /* a handler was stopped by time, so this tick won't replay the same */
  MT_EFFECT_REPLY,   /* the id is the caller's tag; MessagePack {ok, text} */
  MT_EFFECT_SUBMIT,  /* MessagePack {board, name, score, keep = "best"|"sum"|"last"} */
  MT_EFFECT_REQUEST, /* the id is its own; an mt_request_kind in one byte, then its body */
  MT_EFFECT_CLOSED,  /* no id; the reason. Everyone has left, and further steps do nothing. */
  MT_EFFECT_OVERDUE, /* the id is that of a request whose time is up */
  /* The id is the last MT_EVENT_TOPIC's, or 0; the topics that it wants, each sized. It comes in
   * the first step of a room that wants any, and so again after each reload. */
  MT_EFFECT_LISTEN,
  MT_EFFECT_RESERVED, /* the id is the caller's tag; why not, as text, or nothing */
  /* A ticket (room/ticket.h) to store, ahead of that player's LEFT. Or, after their JOINED,
   * nothing: the one that they came with is used. */
  MT_EFFECT_TICKET,
  MT_EFFECT_TAGS, /* no id; `room.tags`, as wire/tags.h packs them */
  MT_EFFECT_MARK, /* no id; the text of a `room:mark`, for recordings */
} mt_effect_kind;

#endif
