/* How a match stands: the fields that its mode declares with `show = "score"`. */
#ifndef MT_CLI_TOOLS_SCORES_H
#define MT_CLI_TOOLS_SCORES_H

#include "cli/tools/workspace.h"
#include "room/view.h"

typedef struct mt_score {
  uint32_t player; /* 0 for a field of the room */
  char who[64], field[104];
  char text[64]; /* always set; empty for nil */
  bool is_number;
  double number;
} mt_score;

/* The room's first, then each player's together with their avatar's, in id order. */
typedef MT_ARRAY(mt_score) mt_scores;

/* `also` names more fields to take, and may be NULL. False when out of memory. */
bool mt_scores_read(const mt_room *room, const mt_names *also, mt_scores *scores);

const mt_score *mt_scores_find(const mt_scores *scores, uint32_t player, const char *field);

/* Packs two keys of a map: `room`, its fields by name, and `players`, a list of {id, name, fields}.
 */
void mt_scores_pack(const mt_scores *scores, mt_buffer *out);

/* A table with a row for each player. With `others`, a cell that differs shows both: `3 -> 5`. */
void mt_scores_print(const mt_scores *scores, const mt_scores *others);

#endif
