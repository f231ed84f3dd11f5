#include "room/missed.h"

#include "modes/outline.h"

static const mt_core_event events[] = {MT_ON_START, MT_ON_JOIN};

static mt_bytes prefix_of(mt_core_event event) {
  return mt_bytes_of_text(event == MT_ON_START ? "start " : "join ");
}

static mt_saved_handler *find_unmatched(const mt_loader *loader, const mt_mark *mark) {
  MT_EACH (old, &loader->handlers) {
    if (!old->matched && mt_bytes_is(old->event, mark->text))
      return old;
  }
  return NULL;
}

static bool has_gone(const mt_saved_handler *old, mt_core_event event) {
  return !old->matched && mt_bytes_start_with(old->event, prefix_of(event));
}

/* Each that has come stands for one that has gone, as its new text. A cut file loses the last. */
static bool compare_event(mt_loader *loader, mt_core_event event) {
  const mt_room *room = loader->room;
  size_t came = 0, gone = 0;
  MT_EACH (handler, &room->program->on[event]) {
    if (handler->wakes_tasks)
      continue;
    mt_mark mark = mt_outline_mark(room->program, handler);
    mt_saved_handler *old = find_unmatched(loader, &mark);
    if (old)
      old->matched = true;
    else if (!mt_array_push(&loader->new_handlers, handler))
      return false;
    came += !old;
  }
  bool can_miss = event == MT_ON_JOIN || !room->started;
  MT_EACH (old, &loader->handlers) {
    if (has_gone(old, event) && ++gone > came && can_miss)
      mt_aside_add(&loader->removal.names,
                   (mt_aside_item){.type = MT_ASIDE_MISSED, .name = old->event});
  }
  loader->handlers_gained[event] = came > gone ? came - gone : 0;
  return true;
}

bool mt_missed_compare(mt_loader *loader) {
  for (size_t i = 0; i < MT_COUNT(events); i++) {
    if (!compare_event(loader, events[i]))
      return false;
  }
  return true;
}

const mt_handler *mt_missed_take(mt_loader *loader, mt_bytes mark) {
  mt_core_event event =
      mt_bytes_start_with(mark, prefix_of(MT_ON_START)) ? MT_ON_START : MT_ON_JOIN;
  const mt_handler **best = NULL;
  MT_EACH (handler, &loader->new_handlers) {
    mt_mark own = mt_outline_mark(loader->room->program, *handler);
    if (mt_bytes_is(mark, own.text) ||
        (!best && mt_bytes_start_with(mt_bytes_of_text(own.text), prefix_of(event))))
      best = handler;
  }
  if (!best || loader->handlers_gained[event] == 0)
    return NULL;
  const mt_handler *taken = *best;
  mt_array_remove(&loader->new_handlers, (size_t)(best - loader->new_handlers.items));
  loader->handlers_gained[event]--;
  return taken;
}

static void mark_done(mt_room *room, mt_bytes migration) {
  for (mt_reader done = mt_reader_of(mt_buffer_bytes(&room->migrations_done));
       mt_reader_more(&done);) {
    if (mt_bytes_equal(mt_read_sized(&done), migration))
      return;
  }
  mt_buffer_sized(&room->migrations_done, migration);
}

bool mt_room_expect(mt_room *room, mt_bytes outline, mt_error *error) {
  mt_loader loader = {.room = room, .error = error};
  mt_bytes migration = mt_bytes_of_text(MT_MARK_MIGRATION);
  bool listed = true;
  for (mt_reader marks = mt_reader_of(outline); listed && mt_reader_more(&marks);) {
    mt_bytes mark = mt_read_sized(&marks);
    if (mt_bytes_start_with(mark, migration))
      mark_done(room, mt_bytes_of(mark.data + migration.size, mark.size - migration.size));
    else
      listed = mt_array_push(&loader.handlers, (mt_saved_handler){.event = mark});
  }
  bool noted = listed && !room->migrations_done.failed && mt_missed_compare(&loader)
                   ? mt_set_aside_commit(&loader)
                   : mt_fail_memory(error);
  mt_removal_free(&loader.removal);
  mt_array_free(&loader.handlers);
  mt_array_free(&loader.new_handlers);
  return noted;
}
