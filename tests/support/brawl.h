/* A busy, seeded match of brawl.lua, for tests that need a room with something of everything. */
#ifndef MT_TESTS_SUPPORT_BRAWL_H
#define MT_TESTS_SUPPORT_BRAWL_H

#include "support/play.h"

/* The mode with a damage from 1 to 9, good until the play's next use of its text. */
const char *mt_brawl_source(mt_play *play, int damage);

/* Adds that tick's events, which are the same whenever it is asked. */
void mt_brawl_events(mt_play *play, uint32_t tick);

void mt_brawl(mt_play *play, uint32_t first_tick, uint32_t last_tick);

#endif
