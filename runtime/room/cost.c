#include "room/cost.h"

#include "base/hash.h"
#include "room/dispatch.h"
#include "room/report.h"

enum {
  BUDGETS_PER_SECOND = 10, /* or a player could use nearly a whole one in every tick */
  MOST_STRIKES = 4096,     /* past this, the oldest are forgotten */
};

static mt_strikes *find(const mt_room *room, uint32_t player, const char *message) {
  MT_EACH (strikes, &room->strikes) {
    if (strikes->player == player && strikes->message == mt_hash(mt_bytes_of_text(message)))
      return strikes;
  }
  return NULL;
}

static mt_strikes *add(mt_room *room, uint32_t player, const char *message) {
  if (room->strikes.count == MOST_STRIKES)
    mt_array_remove(&room->strikes, 0);
  mt_strikes fresh = {.message = mt_hash(mt_bytes_of_text(message)), .player = player};
  return mt_array_push(&room->strikes, fresh) ? find(room, player, message) : NULL;
}

static void strike(mt_room *room, const mt_payer *payer) {
  payer->spending->tick_ms = payer->spending->second_ms = 0;
  mt_strikes *strikes = find(room, payer->player, payer->message);
  if (!strikes)
    strikes = add(room, payer->player, payer->message);
  if (strikes && ++strikes->count == MT_OVERRUNS_ALLOWED)
    mt_report_log(room, MT_ERROR,
                  "player %u's \"%s\" went past the scripts' limits %d times, and is refused from "
                  "that player until the next reload",
                  payer->player, payer->message, MT_OVERRUNS_ALLOWED);
}

void mt_cost_strike(mt_room *room) {
  strike(room, room->payer);
  room->payer_struck = true;
  room->budget->allowed = room->vm->limits.tick_cpu_ms; /* for when it is renewed */
}

bool mt_cost_allows(const mt_room *room, uint32_t player, const char *message, mt_error *error) {
  const mt_strikes *strikes = find(room, player, message);
  return !strikes || strikes->count < MT_OVERRUNS_ALLOWED ||
         mt_fail(error,
                 "your \"%s\" has cost the room too much, and is refused until its scripts reload",
                 message);
}

static void start_periods(const mt_room *room, mt_spending *spending) {
  if (spending->tick == room->tick)
    return;
  spending->tick = room->tick;
  spending->tick_ms = 0;
  if (room->time - spending->second_began >= 1) {
    spending->second_began = room->time;
    spending->second_ms = 0;
  }
}

static void charge(mt_room *room, const mt_payer *payer, uint32_t milliseconds) {
  payer->spending->tick_ms += milliseconds;
  payer->spending->second_ms += milliseconds;
  if (payer->spending->second_ms > (uint64_t)BUDGETS_PER_SECOND * room->vm->limits.tick_cpu_ms) {
    strike(room, payer);
    mt_report_effect(room, MT_EFFECT_OVERRUN, 0, (mt_bytes){0});
  }
}

bool mt_cost_guard(mt_room *room, mt_payer payer, lua_CFunction function, void *context) {
  start_periods(room, payer.spending);
  uint32_t limit = room->vm->limits.tick_cpu_ms, used = payer.spending->tick_ms;
  mt_budget own, *rooms = room->budget;
  mt_budget_begin(&own, room->vm, used < limit ? limit - used : 0);
  uint32_t before = mt_budget_spent(rooms);
  room->budget = &own;
  room->payer = &payer;
  room->payer_struck = false;
  bool ran = mt_dispatch_guard(room, function, context);
  room->payer = NULL;
  room->budget = rooms;
  uint32_t spent = mt_budget_spent(rooms) - before;
  mt_budget_refund(rooms, spent);
  mt_budget_end(&own);
  if (!room->payer_struck)
    charge(room, &payer, spent);
  return ran;
}

void mt_cost_save(const mt_room *room, mt_buffer *out) {
  if (room->strikes.count > 0)
    mt_buffer_varint(out, room->strikes.count);
  MT_EACH (strikes, &room->strikes) {
    mt_buffer_u64(out, strikes->message);
    mt_buffer_varint(out, strikes->player);
    mt_buffer_varint(out, strikes->count);
  }
}

bool mt_cost_load(mt_room *room, mt_reader *in, bool keep) {
  if (!mt_reader_more(in))
    return true;
  size_t count = mt_read_count(in);
  in->failed |= count == 0 || count > MOST_STRIKES;
  for (; count > 0 && !in->failed; count--) {
    mt_strikes strikes = {.message = mt_read_u64(in)};
    strikes.player = (uint32_t)mt_read_varint(in);
    strikes.count = (uint32_t)mt_read_varint(in);
    if (keep && !mt_array_push(&room->strikes, strikes))
      return false;
  }
  return true;
}
