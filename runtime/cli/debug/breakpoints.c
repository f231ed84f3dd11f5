#include "cli/debug/breakpoints.h"

#include "base/text.h"
#include "cli/debug/evaluation.h"
#include "vm/show.h"

static void free_breakpoint(mt_breakpoint *breakpoint) {
  free(breakpoint->path);
  free(breakpoint->condition);
  free(breakpoint->log_message);
}

/* An editor sends an empty text for one that the user has erased. */
static bool copy_unless_empty(char **copy, const char *text) {
  *copy = text && *text ? strdup(text) : NULL;
  return *copy || !text || !*text;
}

int mt_breakpoints_add(mt_breakpoints *breakpoints, const char *path, int line,
                       const char *condition, const char *log_message) {
  mt_breakpoint added = {.id = ++breakpoints->made, .line = line, .path = strdup(path)};
  if (!added.path || !copy_unless_empty(&added.condition, condition) ||
      !copy_unless_empty(&added.log_message, log_message) ||
      !mt_array_push(&breakpoints->list, added)) {
    free_breakpoint(&added);
    return 0;
  }
  breakpoints->lines[line % MT_BREAKPOINT_LINES] = true;
  return added.id;
}

void mt_breakpoints_clear(mt_breakpoints *breakpoints, const char *path) {
  size_t kept = 0;
  memset(breakpoints->lines, 0, sizeof breakpoints->lines);
  MT_EACH (breakpoint, &breakpoints->list) {
    if (!path || strcmp(breakpoint->path, path) == 0) {
      free_breakpoint(breakpoint);
    } else {
      breakpoints->lines[breakpoint->line % MT_BREAKPOINT_LINES] = true;
      breakpoints->list.items[kept++] = *breakpoint;
    }
  }
  breakpoints->list.count = kept;
  if (kept == 0)
    mt_array_free(&breakpoints->list);
}

bool mt_path_has_name(const char *path, const char *name) {
  size_t size = strlen(path), tail = strlen(name);
  return size >= tail && strcmp(path + size - tail, name) == 0 &&
         (size == tail || path[size - tail - 1] == '/');
}

typedef struct question {
  mt_frame *frame;
  mt_bytes source;
  mt_buffer *text; /* gets the answer as `print` would show it, unless NULL */
  bool is_true;
} question;

static int answer(lua_State *L) {
  question *asked = lua_touserdata(L, 1);
  mt_frame_evaluate(L, asked->frame, asked->source);
  lua_settop(L, 2);
  asked->is_true = lua_toboolean(L, 2);
  if (asked->text)
    mt_buffer_printf(asked->text, "%s",
                     lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : mt_show_push(L, 2, NULL));
  return 0;
}

static bool ask(question *asked, mt_error *error) {
  mt_room *room = asked->frame->room;
  bool was_looking = room && mt_room_only_look(room, true);
  bool answered = mt_vm_enter_aside(asked->frame->vm, answer, asked, error) == MT_OUTCOME_OK;
  if (room)
    mt_room_only_look(room, was_looking);
  if (!answered)
    error->text[strcspn(error->text, "\n")] = '\0';
  return answered;
}

/* The brace that closes the one at `open`, or NULL. */
static const char *find_closing(const char *open) {
  for (int depth = 0; *open; open++) {
    depth += (*open == '{') - (*open == '}');
    if (depth == 0)
      return open;
  }
  return NULL;
}

static void write_message(const char *message, mt_frame *frame, mt_buffer *log) {
  for (const char *open, *close; (open = strchr(message, '{')) && (close = find_closing(open));) {
    mt_buffer_append(log, message, (size_t)(open - message));
    mt_error error;
    if (!ask(&(question){frame, mt_bytes_of(open + 1, (size_t)(close - open - 1)), log, false},
             &error))
      mt_buffer_printf(log, "<%s>", error.text);
    message = close + 1;
  }
  mt_buffer_printf(log, "%s\n", message);
}

static bool holds(const char *condition, mt_frame *frame, mt_buffer *log) {
  question asked = {.frame = frame, .source = mt_bytes_of_text(condition)};
  mt_error error;
  if (ask(&asked, &error))
    return asked.is_true;
  mt_buffer_printf(log, "The condition `%s` failed: %s\n", condition, error.text);
  return true;
}

int mt_breakpoints_try(const mt_breakpoints *breakpoints, mt_frame *frame, mt_buffer *log) {
  int hit = 0;
  MT_EACH (breakpoint, &breakpoints->list) {
    if (breakpoint->line != frame->record.currentline ||
        !mt_path_has_name(breakpoint->path, mt_frame_file(frame)) ||
        (breakpoint->condition && !holds(breakpoint->condition, frame, log)))
      continue;
    if (breakpoint->log_message)
      write_message(breakpoint->log_message, frame, log);
    else
      hit = breakpoint->id;
  }
  return hit;
}
