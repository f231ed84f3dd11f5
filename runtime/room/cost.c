#include "room/cost.h"

#include "base/hash.h"
#include "room/report.h"

enum {
  BUDGETS_PER_SECOND = 10, /* or a player could use nearly a whole one in every tick */
  MOST_COUNTS = 4096,      /* past this, the oldest are forgotten */
};

static mt_player_overruns *find(const mt_room *room, uint32_t player, const char *message) {
  MT_EACH (overruns, &room->player_overruns) {
    if (overruns->player == player && overruns->message == mt_hash(mt_bytes_of_text(message)))
      return overruns;
  }
  return NULL;
}

static mt_player_overruns *add(mt_room *room, uint32_t player, const char *message) {
  if (room->player_overruns.count == MOST_COUNTS)
    mt_array_remove(&room->player_overruns, 0);
  mt_player_overruns fresh = {.message = mt_hash(mt_bytes_of_text(message)), .player = player};
  return mt_array_push(&room->player_overruns, fresh) ? find(room, player, message) : NULL;
}

static void count_overrun(mt_room *room, const mt_payer *payer) {
  if (payer->spending)
    payer->spending->tick_ms = payer->spending->second_ms = 0;
  mt_player_overruns *overruns = find(room, payer->player, payer->message);
  if (!overruns)
    overruns = add(room, payer->player, payer->message);
  if (overruns && ++overruns->count == MT_OVERRUNS_ALLOWED)
    mt_report_log(room, MT_ERROR,
                  "player %u's \"%s\" went past the scripts' limits %d times, and is refused from "
                  "that player until the next reload",
                  payer->player, payer->message, MT_OVERRUNS_ALLOWED);
}

void mt_cost_count_overrun(mt_room *room) {
  count_overrun(room, room->payer);
  room->payer_overran = true;
  room->budget->allowed = room->vm->limits.tick_cpu_ms; /* for when it is renewed */
}

bool mt_cost_allows(const mt_room *room, uint32_t player, const char *message, mt_error *error) {
  const mt_player_overruns *overruns = find(room, player, message);
  return !overruns || overruns->count < MT_OVERRUNS_ALLOWED ||
         mt_fail(error,
                 "your \"%s\" has cost the room too much, and is refused until its scripts reload",
                 message);
}

uint32_t mt_cost_allowance(const mt_room *room, mt_spending *spending) {
  if (spending->tick != room->tick) {
    spending->tick = room->tick;
    spending->tick_ms = 0;
    if (room->time - spending->second_began >= 1) {
      spending->second_began = room->time;
      spending->second_ms = 0;
    }
  }
  uint32_t limit = room->vm->limits.tick_cpu_ms;
  return spending->tick_ms < limit ? limit - spending->tick_ms : 0;
}

void mt_cost_charge(mt_room *room, const mt_payer *payer, uint32_t milliseconds) {
  payer->spending->tick_ms += milliseconds;
  payer->spending->second_ms += milliseconds;
  if (payer->spending->second_ms > (uint64_t)BUDGETS_PER_SECOND * room->vm->limits.tick_cpu_ms) {
    count_overrun(room, payer);
    mt_report_effect(room, MT_EFFECT_OVERRUN, 0, (mt_bytes){0});
  }
}

void mt_cost_save(const mt_room *room, mt_buffer *out) {
  if (room->player_overruns.count > 0)
    mt_buffer_varint(out, room->player_overruns.count);
  MT_EACH (overruns, &room->player_overruns) {
    mt_buffer_u64(out, overruns->message);
    mt_buffer_varint(out, overruns->player);
    mt_buffer_varint(out, overruns->count);
  }
}

bool mt_cost_load(mt_room *room, mt_reader *in, bool keep) {
  if (!mt_reader_more(in))
    return true;
  size_t count = mt_read_count(in);
  in->failed |= count == 0 || count > MOST_COUNTS;
  for (; count > 0 && !in->failed; count--) {
    mt_player_overruns overruns = {.message = mt_read_u64(in)};
    overruns.player = (uint32_t)mt_read_varint(in);
    overruns.count = (uint32_t)mt_read_varint(in);
    if (keep && !mt_array_push(&room->player_overruns, overruns))
      return false;
  }
  return true;
}
