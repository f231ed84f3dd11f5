#include "cli/debug/stack.h"

#include <stdio.h>

#include "modes/debugging.h"

void mt_stack_note_call(mt_stack *stack, mt_vm *vm, bool begins) {
  if (vm->depth > 0)
    return;
  if (begins && stack->count < MT_STACK_MOST_VMS)
    stack->vms[stack->count++] = vm;
  else if (!begins && stack->count > 0 && stack->vms[stack->count - 1] == vm)
    stack->count--;
}

static mt_room *room_at(const mt_stack *stack, size_t count) {
  mt_room *room = NULL;
  while (!room && count > 0)
    room = mt_room_of_vm(stack->vms[--count]);
  return room;
}

/* Returns how many frames come before the one that it ends at. */
static size_t walk(const mt_stack *stack, size_t index, mt_frame *frame) {
  size_t passed = 0;
  for (size_t count = stack->count; count > 0; count--) {
    mt_vm *vm = stack->vms[count - 1];
    for (int level = 0; lua_getstack(vm->L, level, &frame->record); level++) {
      lua_getinfo(vm->L, "S", &frame->record);
      if (frame->record.source[0] != '@' || passed++ < index)
        continue;
      frame->vm = vm;
      frame->L = vm->L;
      frame->room = room_at(stack, count);
      return index;
    }
  }
  frame->vm = NULL;
  return passed;
}

bool mt_stack_frame(const mt_stack *stack, size_t index, mt_frame *frame) {
  walk(stack, index, frame);
  return frame->vm && lua_getinfo(frame->L, "ln", &frame->record);
}

size_t mt_stack_depth(const mt_stack *stack, size_t most) {
  return walk(stack, most, &(mt_frame){0});
}

uint64_t mt_frame_task(const mt_frame *frame) {
  bool is_task = frame->room && lua_checkstack(frame->L, 1) &&
                 mt_debugging_task_frame(frame->L, &frame->record) != MT_NOT_A_TASK;
  return is_task ? mt_room_running_task(frame->room) : 0;
}

static const mt_handler *find_handler(mt_frame *frame) {
  lua_State *L = frame->L;
  if (!mt_room_of_vm(frame->vm) || !frame->vm->code || !lua_checkstack(L, 2))
    return NULL;
  const mt_handler *found = NULL;
  lua_getinfo(L, "f", &frame->record);
  MT_EACH (handler, &mt_program_of(frame->vm)->handlers) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, handler->function);
    found = !found && lua_rawequal(L, -1, -2) ? handler : found;
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return found;
}

void mt_frame_name(mt_frame *frame, char *out, size_t capacity) {
  const lua_Debug *record = &frame->record;
  bool is_named = record->name && strcmp(record->name, "?") != 0;
  const mt_handler *handler = is_named ? NULL : find_handler(frame);
  if (is_named) {
    snprintf(out, capacity, "%s", record->name);
  } else if (handler) {
    bool is_event = handler->kind == MT_HANDLER_EVENT || handler->kind == MT_HANDLER_PACKET;
    snprintf(out, capacity, handler->id ? "%s%s (%s)" : "%s%s", is_event ? "on " : "",
             handler->event, handler->id);
  } else if (record->linedefined == 0) {
    snprintf(out, capacity, "top level");
  } else {
    snprintf(out, capacity, "%s at line %d", mt_room_of_vm(frame->vm) ? "function" : "mover",
             record->linedefined);
  }
}
