/* What a room tells the world outside: effects, log lines and script errors. */
#ifndef MT_ROOM_REPORT_H
#define MT_ROOM_REPORT_H

#include "room/internal.h"

void mt_report_effect(mt_room *room, mt_effect_kind kind, uint64_t id, mt_bytes data);

/* An effect that a script asked for. Its size and `overhead` count against the tick's limit. */
void mt_report_output(lua_State *L, mt_effect_kind kind, uint64_t id, mt_bytes data,
                      size_t overhead);

/* An `error` message for one player, as MT_EFFECT_REJECTED or MT_EFFECT_REFUSED. */
void mt_report_refusal(mt_room *room, mt_effect_kind kind, uint32_t player, const char *code,
                       mt_bytes packet, const char *text);

/* Within the limit on lines a second. */
void mt_report_line(void *owner, mt_level level, mt_bytes text);
void mt_report_log(mt_room *room, mt_level level, const char *format, ...) MT_PRINTF(3);

/* Reports an error the first time, and only counts it after that. `text` is a message, then any
 * traceback. `handler` is NULL for what the room itself found. */
void mt_report_fault(mt_room *room, const mt_handler *handler, const char *text);
void mt_report_forget_fault(mt_room *room, size_t index);
void mt_report_free_faults(mt_room *room);

#endif
