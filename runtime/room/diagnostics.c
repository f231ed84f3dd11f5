#include "room/diagnostics.h"

#include "room/report.h"

static bool is_same_handler(const mt_handler *a, const mt_handler *b) {
  return a->line == b->line && strcmp(a->event, b->event) == 0 && strcmp(a->file, b->file) == 0;
}

/* Settings can decide which handlers there are, so the two lists may differ. Their order doesn't.
 */
static void inherit_profile(mt_room *room, const mt_room *old) {
  size_t next = 0;
  for (size_t i = 0; i < room->program->handlers.count; i++) {
    for (size_t at = next; at < old->program->handlers.count; at++) {
      if (!is_same_handler(&room->program->handlers.items[i], &old->program->handlers.items[at]))
        continue;
      room->records[i] = old->records[at];
      room->records[i].overruns = 0; /* a reload switches every handler on again */
      room->records[i].check_gap = 0;
      next = at + 1;
      break;
    }
  }
}

static void inherit_fault(mt_room *room, mt_fault fault) {
  if (!mt_array_reserve(&room->faults, room->faults.count + 1))
    return;
  fault.message = strdup(fault.message);
  fault.traceback = strdup(fault.traceback);
  fault.handler = strdup(fault.handler);
  room->faults.items[room->faults.count++] = fault;
  if (!fault.message || !fault.traceback || !fault.handler)
    mt_report_forget_fault(room, room->faults.count - 1);
}

void mt_diagnostics_inherit(mt_room *room, const mt_room *old) {
  if (mt_bundle_hash(room->program->bundle) != mt_bundle_hash(old->program->bundle))
    return;
  inherit_profile(room, old);
  MT_EACH (fault, &old->faults)
    inherit_fault(room, *fault);
}
