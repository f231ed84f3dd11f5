#include "room/report.h"

#include "wire/message.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_FAULTS = 100 };

void mt_report_effect(mt_room *room, mt_effect_kind kind, uint64_t id, mt_bytes data) {
  mt_batch_add(&room->effects, kind, id, data);
}

void mt_report_output(lua_State *L, mt_effect_kind kind, uint64_t id, mt_bytes data,
                      size_t overhead) {
  mt_room *room = mt_room_of(L);
  uint32_t limit = room->vm->limits.output_bytes_per_tick;
  room->sent_bytes += data.size + overhead;
  if (room->sent_bytes > limit)
    mt_vm_raise(L, "scripts have sent more than %u bytes in this tick (output_bytes_per_tick)",
                limit);
  if (!mt_batch_add(&room->effects, kind, id, data))
    mt_vm_raise_memory(L);
}

void mt_report_refusal(mt_room *room, mt_effect_kind kind, uint32_t player, const char *code,
                       mt_bytes packet, const char *text) {
  mt_buffer message = {0};
  mt_message_error(&message, code, packet, "%s", text);
  mt_report_effect(room, kind, player, message.failed ? (mt_bytes){0} : mt_buffer_bytes(&message));
  mt_buffer_free(&message);
}

void mt_report_line(void *owner, mt_level level, mt_bytes text) {
  mt_room *room = owner;
  uint32_t limit = room->vm->limits.log_lines_per_second;
  if (room->logged_lines > limit)
    return;
  char notice[128];
  if (room->logged_lines++ == limit) {
    snprintf(notice, sizeof notice,
             "more than %u lines in a second (log_lines_per_second); the rest are dropped", limit);
    level = MT_WARN;
    text = mt_bytes_of_text(notice);
  }
  mt_report_effect(room, MT_EFFECT_LOG, level, text);
}

void mt_report_log(mt_room *room, mt_level level, const char *format, ...) {
  mt_buffer text = {0};
  va_list arguments;
  va_start(arguments, format);
  mt_buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  mt_report_effect(room, MT_EFFECT_LOG, level, mt_buffer_bytes(&text));
  mt_buffer_free(&text);
}

/* The length of a leading `file:line:`, or 0. */
static size_t location_size(mt_bytes message) {
  for (size_t colon = 0; colon < message.size; colon++) {
    if (message.data[colon] != ':')
      continue;
    size_t end = colon + 1;
    while (end < message.size && isdigit(message.data[end]))
      end++;
    if (end > colon + 1 && end < message.size && message.data[end] == ':')
      return end + 1;
  }
  return 0;
}

/* An error's text often holds an id or a name, so one line under one handler is one fault. */
static bool is_same_fault(const mt_fault *fault, mt_bytes message, const char *handler) {
  size_t size = location_size(message);
  return strcmp(fault->handler, handler) == 0 &&
         (size > 0 ? strncmp(fault->message, (const char *)message.data, size) == 0
                   : mt_bytes_is(message, fault->message));
}

static void free_fault(mt_fault *fault) {
  free(fault->message);
  free(fault->traceback);
  free(fault->handler);
}

void mt_report_fault(mt_room *room, const mt_handler *handler, const char *text) {
  mt_bytes message = mt_bytes_of(text, strcspn(text, "\n"));
  char label[256];
  if (handler && handler->id)
    snprintf(label, sizeof label, "%s (%s)", handler->event, handler->id);
  else
    snprintf(label, sizeof label, "%s", handler ? handler->event : "the room");
  MT_EACH (known, &room->faults) {
    bool is_catch_all = known - room->faults.items == MOST_FAULTS - 1;
    if (is_same_fault(known, message, label) || is_catch_all) {
      known->count++;
      return;
    }
  }
  const char *rest = text + message.size;
  mt_fault fault = {.message = mt_bytes_copy(message),
                    .traceback = strdup(*rest ? rest + 1 : rest),
                    .handler = strdup(label),
                    .count = 1,
                    .first_tick = room->tick};
  if (fault.message && fault.traceback && fault.handler && mt_array_push(&room->faults, fault))
    mt_report_effect(room, MT_EFFECT_FAULT, room->faults.count - 1, (mt_bytes){0});
  else
    free_fault(&fault);
}

void mt_report_forget_fault(mt_room *room, size_t index) {
  free_fault(&room->faults.items[index]);
  mt_array_remove(&room->faults, index);
}

void mt_report_free_faults(mt_room *room) {
  MT_EACH (fault, &room->faults)
    free_fault(fault);
  mt_array_free(&room->faults);
}

const mt_fault *mt_room_faults(const mt_room *room, size_t *count) {
  *count = room->faults.count;
  return room->faults.items;
}
