#include "store/sqlite_boards.h"

#include <string.h>

#define TIED(side) "score = :score AND (since, player) " side " (:since, :player)"
#define ROWS(where, order) SCORE "* " ON_BOARD "AND " where " ORDER BY " order " LIMIT :serial"

/* The view `scores` looks each of the file's rows up among the held ones. Counting the two apart
 * reads only an index, which is some forty times quicker. */
#define COUNT_IN(rows, where) \
  "(SELECT count(*) FROM " rows " WHERE mode = :mode AND board = :board AND " where ")"
#define REPLACED                                                                   \
  "(SELECT player AS held FROM held_scores WHERE mode = :mode AND board = :board)" \
  " CROSS JOIN filed_scores ON player = held"
#define COUNT(where)              \
  COUNT_IN("filed_scores", where) \
  "-" COUNT_IN(REPLACED, where) "+" COUNT_IN("held_scores", "NOT gone AND " where)

/* A walk from a row takes two statements, each of which follows an index: through the rest of its
 * tie, and then through the other scores. */
typedef struct statements {
  const char *top, *ahead, *up[2], *down[2];
} statements;

#define STATEMENTS(better, worse, best_first, worst_first)                                     \
  {                                                                                            \
    .top = ROWS("1", "score " best_first ", since, player"),                                   \
    .ahead = "SELECT " COUNT("score " better " :score") "+" COUNT(TIED("<")) " AS rank",       \
    .up = {ROWS(TIED("<"), "since DESC, player DESC"),                                         \
           ROWS("score " better " :score", "score " worst_first ", since DESC, player DESC")}, \
    .down = {ROWS(TIED(">="), "since, player"),                                                \
             ROWS("score " worse " :score", "score " best_first ", since, player")},           \
  }

static const statements high = STATEMENTS(">", "<", "DESC", "ASC");
static const statements low = STATEMENTS("<", ">", "ASC", "DESC");

/* Gives up to `from.serial` rows, and counts them. */
static uint32_t walk(work *job, const char *const sql[2], mt_row from, mt_row_sink *sink,
                     void *context) {
  size_t tied = mt_sqlite_each_row(job, sql[0], &from, sink, context);
  from.serial -= tied;
  return (uint32_t)(tied + mt_sqlite_each_row(job, sql[1], &from, sink, context));
}

static bool move_to(void *context, const mt_row *row, mt_error *error) {
  (void)error;
  mt_row *place = context;
  place->score = row->score;
  place->since = row->since;
  place->player = row->player;
  return true;
}

typedef struct ranking {
  mt_buffer *output;
  uint32_t ahead;
} ranking;

static bool take_ahead(void *context, const mt_row *row, mt_error *error) {
  (void)error;
  ((ranking *)context)->ahead = row->rank;
  return true;
}

static bool give_ranked(void *context, const mt_row *row, mt_error *error) {
  ranking *list = context;
  mt_row ranked = *row;
  ranked.rank = ++list->ahead;
  return mt_sqlite_append_row(list->output, &ranked, error);
}

#define ON_LOW_BOARD "FROM low_boards WHERE mode = :mode AND board = :board"

static bool is_stored_as_low(work *job, const mt_row *board) {
  return fetch(job, "SELECT 1 " ON_LOW_BOARD, board, NULL);
}

void mt_sqlite_note_board_order(work *job, const mt_row *score) {
  bool is_low = strcmp(score->order, "low") == 0;
  if (is_low != is_stored_as_low(job, score))
    change(job, is_low ? "INSERT INTO low_boards VALUES(:mode, :board)" : "DELETE " ON_LOW_BOARD,
           score);
}

void mt_sqlite_read_board(work *job, const mt_row *query, mt_buffer *output) {
  bool is_low = query->order[0] ? strcmp(query->order, "low") == 0 : is_stored_as_low(job, query);
  const statements *sql = is_low ? &low : &high;
  ranking list = {output, 0};
  if (!query->player) {
    mt_sqlite_each_row(job, sql->top, query, give_ranked, &list);
    return;
  }
  mt_row own = *query;
  if (!mt_sqlite_each_row(job, SCORE "* " ON_BOARD "AND player = :player", query, move_to, &own))
    return;
  /* Near the end of a board, more of the rows lie above the player. */
  uint64_t count = query->serial, spare = count - walk(job, sql->down, own, NULL, NULL);
  own.serial = spare > count / 2 ? spare : count / 2;
  mt_row first = own;
  walk(job, sql->up, own, move_to, &first);
  first.serial = count;
  mt_sqlite_each_row(job, sql->ahead, &first, take_ahead, &list);
  walk(job, sql->down, first, give_ranked, &list);
}

/* Steps from board to board through the index, since GROUP BY would read every score. */
void mt_sqlite_list_boards(work *job, mt_buffer *output) {
  mt_buffer found = {0};
  mt_row last = {.mode = "", .board = ""};
  while (
      !output->failed &&
      (fetch(job,
             SCORE "mode, board FROM scores WHERE mode = :mode AND board > :board"
                   "  ORDER BY board LIMIT 1",
             &last, &found) ||
       fetch(job, SCORE "mode, board FROM scores WHERE mode > :mode ORDER BY mode, board LIMIT 1",
             &last, &found))) {
    size_t start = output->size;
    mt_buffer_append(output, found.data, found.size);
    mt_buffer_clear(&found);
    last = mt_row_first(mt_bytes_of(output->data + start, output->size - start));
  }
  mt_buffer_free(&found);
}
