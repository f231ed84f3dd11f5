/* The calls that are under way. They may span VMs: a test runs a tick, which runs a mover. */
#ifndef MT_CLI_DEBUG_STACK_H
#define MT_CLI_DEBUG_STACK_H

#include "room/debugging.h"

enum { MT_STACK_MOST_VMS = 16 };

typedef struct mt_stack {
  mt_vm *vms[MT_STACK_MOST_VMS]; /* outermost first */
  size_t count;
} mt_stack;

/* A running function of a script. The runtime's own don't count. */
typedef struct mt_frame {
  mt_vm *vm;
  lua_State *L;     /* the stack that it is on, which an evaluation doesn't run on */
  lua_Debug record; /* with its source, line and name */
  mt_room *room;    /* that it works for, or NULL */
} mt_frame;

/* For a debugger's `on_call`. */
void mt_stack_note_call(mt_stack *stack, mt_vm *vm, bool begins);

/* 0 is the innermost. False past the outermost. */
bool mt_stack_frame(const mt_stack *stack, size_t index, mt_frame *frame);

/* How many frames there are, but no more than `most`. */
size_t mt_stack_depth(const mt_stack *stack, size_t most);

/* The name by which scripts know the frame's file: "space/init.lua". */
static inline const char *mt_frame_file(const mt_frame *frame) {
  return frame->record.source + 1;
}

/* The id of the task whose own body this is, or 0. For the innermost frame only. */
uint64_t mt_frame_task(const mt_frame *frame);

/* As the designer knows it: "hurt", "on tick", "task fight". */
void mt_frame_name(mt_frame *frame, char *out, size_t capacity);

#endif
