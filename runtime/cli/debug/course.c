#include "cli/debug/course.h"

#include "modes/budget.h"
#include "modes/debugging.h"

enum {
  SLOWDOWN = 10, /* what a hook on every line may cost a script */
  LINES_BETWEEN_POLLS = 4096,
  DEEPEST = 200, /* to count frames takes their square in time */
};

/* How many lines run before an overrun differs each time, so the count begins again after one. */
typedef struct position {
  uint64_t round, overruns, line;
} position;

/* A motion, with what it knows of the line from which it began. */
typedef struct motion {
  mt_motion_kind kind;
  size_t depth;
  uint64_t task;
  const mt_vm *vm;
  unsigned call; /* that VM's depth of protected calls */
  bool call_ended;
} motion;

/* Where to play to unseen, and what to do there. */
typedef struct goal {
  position at;
  mt_stop stop;        /* if it has a reason */
  mt_motion_kind then; /* otherwise */
} goal;

typedef enum phase { PLAYING, SEARCHING, SEEKING } phase;

typedef struct course {
  mt_vm_debugger debugger;
  const mt_course_plan *plan;
  mt_stack stack;
  position now;
  motion motion;
  phase phase;
  goal goal;         /* while searching, the best so far, if it has a reason to stop */
  position until;    /* the end of the search */
  uint64_t entry;    /* the round at which this playing began */
  bool restarts;     /* at `entry`, so the rest of this round is of no use */
  bool is_aside;     /* what runs is the user's Lua */
  bool sees_loading; /* of files; not that of a reload or a restored state */
  bool unwinds;      /* after an overrun, which is raised again on its way out */
  bool seeks_end, stood_at_end;
  uint64_t lines;
  mt_buffer text;
} course;

static bool is_before(position a, position b) {
  if (a.round != b.round)
    return a.round < b.round;
  return a.overruns != b.overruns ? a.overruns < b.overruns : a.line < b.line;
}

static bool is_over(const course *it) {
  return it->restarts || it->motion.kind == MT_GO_AWAY;
}

/* On the last stretch to a line that has been reached before, time must not stop it sooner. */
static void set_pace(const course *it) {
  position end = it->phase == SEARCHING ? it->until : it->goal.at;
  bool is_near = it->phase != PLAYING && end.line > 0 && end.round == it->now.round &&
                 end.overruns == it->now.overruns;
  mt_budget_stretch(it->is_aside || is_near ? MT_BUDGET_AT_REST : SLOWDOWN);
}

static void step_aside(course *it, bool aside) {
  it->is_aside = aside;
  set_pace(it);
}

static void output(course *it, const char *category) {
  if (it->text.size > 0 && it->phase == PLAYING && !is_over(it))
    it->plan->on_output(it->plan->context, category, mt_buffer_bytes(&it->text));
  mt_buffer_clear(&it->text);
}

/* Going back */

static void restart(course *it, phase next, uint64_t round) {
  it->phase = next;
  it->entry = it->plan->target->entry(it->plan->target, round);
  it->restarts = true;
}

static void seek(course *it, goal to) {
  it->goal = to;
  restart(it, SEEKING, to.at.round);
}

static void search_before(course *it, position until) {
  it->until = until;
  it->goal = (goal){0};
  restart(it, SEARCHING, until.line > 0 ? until.round : until.round - 1);
}

static void end_search(course *it) {
  const mt_target *target = it->plan->target;
  if (it->goal.stop.reason)
    seek(it, it->goal);
  else if (it->entry > target->first)
    search_before(it, (position){.round = it->entry});
  else
    seek(it, (goal){.at.round = target->first,
                    .stop = {.reason = "entry", .description = "At the beginning"}});
}

/* Deciding. Each of these gives the stop that a line deserves, which has no reason if none. */

static mt_stop check_breakpoints(course *it, mt_frame *frame, const char *error) {
  if (error)
    return (mt_stop){.reason = *it->plan->stops_at_errors ? "exception" : NULL};
  if (!mt_breakpoints_may_be_on(it->plan->breakpoints, frame->record.currentline))
    return (mt_stop){0};
  step_aside(it, true);
  int hit = mt_breakpoints_try(it->plan->breakpoints, frame, &it->text);
  step_aside(it, false);
  output(it, "console");
  return (mt_stop){.reason = hit ? "breakpoint" : NULL, .breakpoint = hit};
}

/* From deeper than is counted, as in an endless recursion, a step goes to any line. */
static bool is_within(const course *it, size_t depth) {
  return it->motion.depth >= DEEPEST || mt_stack_depth(&it->stack, depth + 1) <= depth;
}

static bool ends_step(const course *it, const mt_frame *frame) {
  const motion *step = &it->motion;
  switch (step->kind) {
  case MT_GO_IN:
    return true;
  case MT_GO_OUT:
    return step->depth > 1 ? is_within(it, step->depth - 1) : step->call_ended;
  case MT_GO_OVER:
    if (!step->task)
      return is_within(it, step->depth);
    return mt_frame_task(frame) == step->task ||
           (step->call_ended && frame->room && !mt_room_has_task(frame->room, step->task));
  case MT_GO_BACK:
    return step->task ? mt_frame_task(frame) == step->task : is_within(it, step->depth);
  default:
    return false;
  }
}

static mt_stop check_line(course *it, mt_frame *frame, const char *error) {
  mt_motion_kind kind = it->motion.kind;
  if (it->seeks_end)
    return (mt_stop){.reason = "pause", .description = "At the end"};
  mt_stop stop = kind == MT_GO_BACK ? (mt_stop){0} : check_breakpoints(it, frame, error);
  if (!stop.reason && !error && kind == MT_GO_PAUSE)
    stop.reason = "pause";
  if (!stop.reason && !error && ends_step(it, frame))
    stop.reason = "step";
  return stop;
}

/* Stopping and going on */

static void begin_motion(course *it, mt_motion_kind kind, const mt_frame *frame) {
  it->phase = PLAYING;
  it->motion = (motion){.kind = kind,
                        .depth = mt_stack_depth(&it->stack, DEEPEST),
                        .task = mt_frame_task(frame),
                        .vm = frame->vm,
                        .call = frame->vm->depth};
  if (kind == MT_GO_BACK && frame->record.currentline == frame->record.linedefined)
    it->motion.task = 0; /* before a task's first line comes whoever started it */
  if (kind == MT_GO_BACK || kind == MT_GO_REVERSE) {
    it->stood_at_end = false;
    search_before(it, it->now);
  }
  set_pace(it);
}

static void stop_here(course *it, mt_stop stop, const mt_frame *frame, const char *error) {
  stop.stack = &it->stack;
  stop.error = error;
  it->phase = PLAYING;
  it->stood_at_end |= it->seeks_end;
  it->seeks_end = false;
  bool changed = false;
  step_aside(it, true);
  mt_motion_kind next = it->plan->on_stop(it->plan->context, &stop, &changed);
  step_aside(it, false);
  begin_motion(it, next, frame);
  if (changed && !is_over(it))
    seek(it, (goal){.at = it->now, .then = next});
}

static void poll_editor(course *it) {
  mt_motion_kind wish = it->plan->on_progress(it->plan->context);
  if (wish == MT_GO_AWAY || (wish == MT_GO_PAUSE && it->phase != SEEKING)) {
    it->motion.kind = wish;
    it->phase = PLAYING;
    set_pace(it);
  } else if (wish == MT_GO_PAUSE && !it->goal.stop.reason) {
    it->goal.stop.reason = "pause";
  }
}

/* Most lines are of no interest, which this tells without a look at the stack. */
static bool may_matter(const course *it, int line) {
  if (it->phase == SEEKING)
    return !is_before(it->now, it->goal.at);
  mt_motion_kind kind = it->motion.kind;
  return it->seeks_end || (kind != MT_GO_ON && kind != MT_GO_REVERSE) ||
         mt_breakpoints_may_be_on(it->plan->breakpoints, line);
}

/* Whether the line that is about to run is one that the designer wrote, and has yet to run. */
static bool is_designers(mt_vm *vm, lua_Debug *record) {
  return lua_getinfo(vm->L, "S", record) && record->source[0] == '@' &&
         mt_debugging_task_frame(vm->L, record) != MT_TASK_RETURNING;
}

/* At a line that has a `record`, or else at an error. */
static void reach(course *it, mt_vm *vm, lua_Debug *record, const char *error) {
  it->now.line++;
  if (it->phase == SEARCHING && !is_before(it->now, it->until)) {
    end_search(it);
    return;
  }
  mt_frame frame;
  if ((record && !(may_matter(it, record->currentline) && is_designers(vm, record))) ||
      (it->phase == SEEKING && is_before(it->now, it->goal.at)) ||
      !mt_stack_frame(&it->stack, 0, &frame))
    return;
  if (it->phase == SEEKING && !it->goal.stop.reason) {
    begin_motion(it, it->goal.then, &frame);
    return;
  }
  mt_stop stop = it->phase == SEEKING ? it->goal.stop : check_line(it, &frame, error);
  if (stop.reason && it->phase == SEARCHING)
    it->goal = (goal){.at = it->now, .stop = stop};
  else if (stop.reason)
    stop_here(it, stop, &frame, error);
}

/* What the VMs tell */

static bool is_hidden(const course *it, const mt_vm *vm) {
  return it->is_aside || is_over(it) || (vm->phase == MT_PHASE_LOADING && !it->sees_loading);
}

static void on_line(mt_vm_debugger *debugger, mt_vm *vm, lua_Debug *record) {
  course *it = (course *)debugger;
  if (!is_hidden(it, vm)) {
    it->sees_loading &= vm->phase == MT_PHASE_LOADING;
    it->unwinds = false;
    reach(it, vm, record, NULL);
    if (++it->lines % LINES_BETWEEN_POLLS == 0 && !is_over(it))
      poll_editor(it);
  }
  if (is_over(it) && !it->is_aside && vm->phase == MT_PHASE_RUNNING)
    mt_vm_interrupt(vm, 0, "the debugger has left this round");
}

static void on_error(mt_vm_debugger *debugger, mt_vm *vm, const char *text) {
  course *it = (course *)debugger;
  if (is_hidden(it, vm) || (vm->interrupted && it->unwinds))
    return;
  it->unwinds = vm->interrupted;
  if (vm->interrupted) {
    it->now = (position){it->now.round, it->now.overruns + 1, 0};
    set_pace(it);
  }
  mt_error copy;
  mt_error_set(&copy, "%s", text);
  reach(it, vm, NULL, copy.text);
}

static void on_call(mt_vm_debugger *debugger, mt_vm *vm, bool begins) {
  course *it = (course *)debugger;
  if (it->is_aside)
    return;
  mt_stack_note_call(&it->stack, vm, begins);
  it->motion.call_ended |= !begins && vm == it->motion.vm && vm->depth < it->motion.call;
}

static bool on_log(mt_vm_debugger *debugger, mt_vm *vm, mt_bytes text) {
  course *it = (course *)debugger;
  if (it->phase == PLAYING && (it->is_aside || !is_hidden(it, vm)))
    it->plan->on_output(it->plan->context, "stdout", text);
  return !it->is_aside;
}

/* Rounds */

static bool play_round(course *it, uint64_t round) {
  mt_target *target = it->plan->target;
  bool anew = it->restarts;
  it->restarts = false;
  it->now = (position){.round = round};
  it->sees_loading = target->loads_each_round || round == target->first;
  if (it->phase == SEEKING && !it->goal.stop.reason && it->goal.at.line == 0 &&
      round == it->goal.at.round)
    it->phase = PLAYING; /* at the start, with nothing to show */
  set_pace(it);
  mt_error error;
  mt_buffer report = {0};
  bool played = target->play(target, round, anew, &report, &error) || is_over(it);
  if (!played)
    it->plan->on_output(it->plan->context, "stderr", mt_bytes_of_text(error.text));
  mt_buffer_append(&it->text, report.data, report.size);
  mt_buffer_free(&report);
  output(it, "console");
  if (!is_over(it))
    poll_editor(it);
  return played;
}

/* Decides whether to go back, once a round has been played through. */
static void end_round(course *it) {
  const mt_target *target = it->plan->target;
  position next = {.round = it->now.round + 1};
  if (it->phase == SEARCHING && !is_before(next, it->until)) {
    end_search(it);
  } else if (it->phase == PLAYING && next.round > target->last && target->stays &&
             !it->stood_at_end) {
    it->seeks_end = true;
    search_before(it, next);
  }
}

bool mt_course_play(const mt_course_plan *plan) {
  mt_target *target = plan->target;
  course it = {.debugger = {on_line, on_error, on_call, on_log}, .plan = plan};
  seek(&it,
       (goal){.at.round = target->start, .stop.reason = plan->stops_on_entry ? "entry" : NULL});
  mt_debugging_use(&it.debugger);
  bool good = true;
  while (good && it.motion.kind != MT_GO_AWAY && (it.restarts || it.now.round < target->last)) {
    good = play_round(&it, it.restarts ? it.entry : it.now.round + 1);
    if (!is_over(&it))
      end_round(&it);
  }
  mt_debugging_use(NULL);
  mt_budget_stretch(1);
  it.phase = PLAYING;
  good = good && it.motion.kind != MT_GO_AWAY && target->conclude(target, &it.text);
  output(&it, "console");
  mt_buffer_free(&it.text);
  return good;
}
