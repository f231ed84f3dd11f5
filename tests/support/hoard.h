/* A room that has set aside something of every sort, as tests/fixtures/state-2.bin has. */
#ifndef MT_TESTS_SUPPORT_HOARD_H
#define MT_TESTS_SUPPORT_HOARD_H

#include "support/play.h"

/* The scripts before the edit, and after it. */
extern const char mt_hoard_whole[], mt_hoard_half[];

/* Opens the room under the whole scripts, with one player. */
void mt_hoard_open(mt_play *play);

/* Fails the test unless the room, under the whole scripts again, has everything back. */
void mt_hoard_check(mt_play *play);

#endif
