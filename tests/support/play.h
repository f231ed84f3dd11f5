/* A room on the test's own clock, played through its events as a server would. */
#ifndef MT_TESTS_SUPPORT_PLAY_H
#define MT_TESTS_SUPPORT_PLAY_H

#include "room/recording.h"
#include "support/test.h"
#include "wire/input.h"

typedef struct mt_play {
  mt_limits limits;
  mt_room *room;
  mt_buffer events;      /* for the next step */
  mt_buffer effects;     /* all so far */
  mt_recorder *recorder; /* the test's, if it sets one */
  mt_buffer text;
  mt_error error; /* of a reload that was refused */
} mt_play;

/* Uses `play->limits`, or the defaults if those are all zeroes. scripts/lib is at hand. */
void mt_play_open(mt_play *play, const char *source);
void mt_play_close(mt_play *play);

/* Another room of that source, which has never stepped. NULL, with `play->error`, if it fails. */
mt_room *mt_play_create(mt_play *play, const char *source);

/* These add an event for the next step. Fields and messages are written as JSON, with ' for ". */
void mt_play_event(mt_play *play, mt_event_kind kind, uint64_t id, const char *text);
void mt_play_json(mt_play *play, mt_event_kind kind, uint64_t id, const char *json);
void mt_play_input(mt_play *play, uint32_t player, mt_input input, const char *fields);

void mt_play_step(mt_play *play, int ticks);

/* Joins as "p<id>", in a step of its own. */
void mt_play_join(mt_play *play, uint32_t player);

/* With NULL, reloads the same scripts. False, with `play->error`, if it is refused. */
bool mt_play_reload(mt_play *play, const char *source);

/* Runs Lua in the room, with no tick, and fails the test if it raises. */
#define mt_play_lua(play, source) mt_test_ok(mt_play_try(play, source), __FILE__, __LINE__)
const char *mt_play_try(mt_play *play, const char *source); /* the error, or NULL */

/* Takes the effects of one kind so far, a line each: the id, then its text or JSON with ' for ". */
const char *mt_play_take(mt_play *play, mt_effect_kind kind);

/* The room's faults, a line each: the count, then the message. */
const char *mt_play_faults(mt_play *play);

uint64_t mt_play_hash(mt_play *play);

#endif
