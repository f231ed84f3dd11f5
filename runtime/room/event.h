/* All that goes into a room's step, and all that comes out. Both travel as batches (base/batch.h).
 * Events are recorded, so their numbers and layouts are a stored format: add, never change. */
#ifndef MT_ROOM_EVENT_H
#define MT_ROOM_EVENT_H

/* People's ids come from the server and stay below this. Bots' are the room's own, from here up. */
#define MT_FIRST_BOT_ID 2000000001u

/* The id is a player's, unless said otherwise. */
typedef enum mt_event_kind {
  /* MessagePack {name, data?, profile?}. Answered by MT_EFFECT_JOINED or MT_EFFECT_REFUSED. */
  MT_EVENT_JOIN = 1,
  MT_EVENT_LEAVE = 2, /* the reason, as text; works on bots too */
  MT_EVENT_DISCONNECT = 3,
  MT_EVENT_RECONNECT = 4, /* also when a connection is replaced: input numbers start again */
  MT_EVENT_INPUT = 5,     /* as wire/input.h saves it; one that came before is ignored */
  MT_EVENT_PACKET = 6,    /* a client's whole message, [name, {fields}] */
  MT_EVENT_ADD_BOT = 7,   /* no id; a name, or nothing */
  MT_EVENT_KEEP_BOTS = 8, /* the id is how many bots to keep, in seats that people don't want */
  MT_EVENT_EVAL = 9,      /* the id is the caller's tag; Lua source. Answered by MT_EFFECT_REPLY. */
  MT_EVENT_ANSWER = 10,   /* no id; MessagePack [event name, arguments...], emitted to scripts */
  MT_EVENT_CLOSE = 11,    /* no id; the reason, as text */
  MT_EVENT_RENEW_ASIDE = 12, /* no id; what edits have set aside gets its whole time again */
} mt_event_kind;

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
  /* No id; MessagePack {board, count, event}. The server answers with an MT_EVENT_ANSWER of
   * [event, [{rank, player, name, score}...], board]. */
  MT_EFFECT_READ_BOARD,
  MT_EFFECT_CLOSED, /* no id; the reason. Everyone has left, and further steps do nothing. */
} mt_effect_kind;

#endif
