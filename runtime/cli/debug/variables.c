#include "cli/debug/variables.h"

#include "base/text.h"
#include "cli/debug/connection.h"
#include "cli/debug/evaluation.h"
#include "modes/debugging.h"
#include "room/testing.h"
#include "vm/show.h"

enum { MOST_LISTED = 1000, LONGEST_PREVIEW = 120 };

typedef enum container_kind { LOCALS, UPVALUES, STATE, VALUE } container_kind;

typedef struct mt_container {
  container_kind kind;
  mt_frame frame; /* from which it was reached */
  mt_vm *vm;      /* that holds it */
  int value;      /* a reference into that one's registry */
} mt_container;

typedef struct listing {
  mt_variables *variables;
  mt_container container;
  const char *source; /* of an evaluation */
  json_t *result;
} listing;

/* 0 when out of memory. */
static json_int_t add_container(mt_variables *variables, mt_container container) {
  return mt_array_push(&variables->containers, container) ? (json_int_t)variables->containers.count
                                                          : 0;
}

static int show(lua_State *L) {
  mt_show_push(L, 1, NULL);
  return 1;
}

/* Pushes the value's text, or else what went wrong in its __tostring. */
static mt_bytes push_text(lua_State *L, int index) {
  lua_pushvalue(L, index);
  lua_pushcfunction(L, show);
  lua_insert(L, -2);
  lua_pcall(L, 1, 1, 0);
  return mt_bytes_of_text(lua_isstring(L, -1) ? lua_tostring(L, -1) : "?");
}

/* Pops the value, and returns its container's number, or 0 if it can't be opened. */
static json_int_t keep(lua_State *L, listing *job) {
  if (!lua_istable(L, -1) && !mt_handle_at(L, -1)) {
    lua_pop(L, 1);
    return 0;
  }
  mt_container container = job->container;
  container.kind = VALUE;
  container.value = luaL_ref(L, LUA_REGISTRYINDEX);
  return add_container(job->variables, container);
}

/* Pops the value. */
static void add_variable(lua_State *L, const char *name, void *context) {
  listing *job = context;
  mt_bytes text = push_text(L, -1), cut = mt_text_cut(text, LONGEST_PREVIEW);
  if (lua_istable(L, -2) && cut.size < text.size) {
    lua_pushlstring(L, (const char *)cut.data, cut.size);
    lua_pushliteral(L, " ...");
    lua_concat(L, 2);
    lua_replace(L, -2);
    text = mt_bytes_of_text(lua_tostring(L, -1));
  }
  json_t *variable = json_pack("{so so ss}", "name", mt_dap_text(mt_bytes_of_text(name)), "value",
                               mt_dap_text(text), "type", mt_handle_type_name(L, -2));
  lua_pop(L, 1);
  bool added = json_array_append_new(job->result, variable) == 0;
  json_int_t reference = keep(L, job);
  if (added)
    json_object_set_new(variable, "variablesReference", json_integer(reference));
}

static void add_local(lua_State *L, const char *name, void *context) {
  listing *job = context;
  for (size_t i = 0; i < json_array_size(job->result); i++) {
    const char *earlier =
        json_string_value(json_object_get(json_array_get(job->result, i), "name"));
    if (earlier && strcmp(earlier, name) == 0)
      json_array_remove(job->result, i);
  }
  add_variable(L, name, job);
}

static void list_upvalues(lua_State *L, listing *job) {
  mt_frame_push_function(L, &job->container.frame);
  const char *name;
  for (int i = 1; (name = lua_getupvalue(L, -1, i)); i++) {
    if (strcmp(name, "_ENV") == 0 || strstr(name, MT_TASK_LOCAL_PREFIX) == name)
      lua_pop(L, 1);
    else
      add_variable(L, name, job);
  }
}

static void list_table(lua_State *L, listing *job) {
  int listed = 0, more = 0;
  for (mt_show_begin_pairs(L, -1); mt_show_next_pair(L); lua_pop(L, 2)) {
    if (listed == MOST_LISTED) {
      more++;
      continue;
    }
    listed++;
    if (lua_type(L, -2) == LUA_TSTRING) {
      lua_pushvalue(L, -2);
    } else {
      lua_pushfstring(L, "[%s]", (const char *)push_text(L, -2).data);
      lua_remove(L, -2);
    }
    lua_insert(L, -2);
    add_variable(L, lua_tostring(L, -2), job);
  }
  if (more > 0)
    json_array_append_new(job->result,
                          json_pack("{ss so si}", "name", "...", "value",
                                    json_sprintf("%d more", more), "variablesReference", 0));
}

static int get_member(lua_State *L) {
  lua_gettable(L, 1);
  return 1;
}

static void list_members(lua_State *L, listing *job) {
  int handle = lua_gettop(L);
  if (mt_room_of_vm(job->container.vm)) {
    mt_room_push_members(L, handle);
  } else { /* see movers/members.c */
    luaL_getmetafield(L, handle, "__index");
    lua_getupvalue(L, -1, 1);
  }
  for (mt_show_begin_pairs(L, -1); mt_show_next_pair(L); lua_pop(L, 2)) {
    if (lua_isfunction(L, -1))
      continue;
    lua_pushcfunction(L, get_member);
    lua_pushvalue(L, handle);
    lua_pushvalue(L, -4);
    if (lua_pcall(L, 2, 1, 0) == LUA_OK)
      add_variable(L, lua_tostring(L, -3), job);
    else
      lua_pop(L, 1);
  }
}

static int list(lua_State *L) {
  listing *job = lua_touserdata(L, 1);
  mt_container *container = &job->container;
  if (container->kind == LOCALS) {
    mt_frame_each_local(L, &container->frame, add_local, job);
  } else if (container->kind == UPVALUES) {
    list_upvalues(L, job);
  } else if (container->kind == STATE) {
    mt_room_push_overview(L);
    list_table(L, job);
  } else if (lua_rawgeti(L, LUA_REGISTRYINDEX, container->value) == LUA_TTABLE) {
    list_table(L, job);
  } else {
    list_members(L, job);
  }
  return 0;
}

static json_t *run(listing *job, lua_CFunction function, mt_error *error) {
  if (mt_vm_enter_aside(job->container.vm, function, job, error) == MT_OUTCOME_OK)
    return job->result;
  error->text[strcspn(error->text, "\n")] = '\0';
  json_decref(job->result);
  return NULL;
}

json_t *mt_variables_list(mt_variables *variables, json_int_t reference, mt_error *error) {
  if (reference < 1 || (size_t)reference > variables->containers.count) {
    mt_error_set(error, "that variable is from an earlier stop");
    return NULL;
  }
  listing job = {variables, variables->containers.items[reference - 1], NULL, json_array()};
  /* A field that the room reads is written back later, over what a mover has put there since. */
  variables->may_have_changed |= job.container.vm != job.container.frame.vm;
  json_t *listed = run(&job, list, error);
  return listed ? json_pack("{so}", "variables", listed) : NULL;
}

json_t *mt_variables_scopes(mt_variables *variables, const mt_frame *frame, mt_error *error) {
  static const char *const names[] = {[LOCALS] = "Locals", [UPVALUES] = "Outer locals", "State"};
  json_t *scopes = json_array();
  for (container_kind kind = LOCALS; kind <= (frame->room ? STATE : UPVALUES); kind++) {
    mt_vm *vm = kind == STATE ? mt_room_vm(frame->room) : frame->vm;
    json_int_t reference = add_container(variables, (mt_container){kind, *frame, vm, LUA_NOREF});
    json_array_append_new(scopes, json_pack("{ss sI sb ss*}", "name", names[kind],
                                            "variablesReference", reference, "expensive", false,
                                            "presentationHint", kind == LOCALS ? "locals" : NULL));
  }
  json_t *body = json_pack("{so}", "scopes", scopes);
  if (!body)
    mt_fail_memory(error);
  return body;
}

static int evaluate(lua_State *L) {
  listing *job = lua_touserdata(L, 1);
  int count = mt_frame_run(L, &job->container.frame, mt_bytes_of_text(job->source));
  lua_pushliteral(L, "");
  for (int i = 0; i < count; i++) {
    lua_pushstring(L, i > 0 ? ", " : "");
    mt_show_push(L, 2 + i, NULL);
    lua_concat(L, 3);
  }
  json_object_set_new(job->result, "result", mt_dap_text(mt_bytes_of_text(lua_tostring(L, -1))));
  lua_pop(L, 1);
  json_int_t reference = count == 1 ? keep(L, job) : 0;
  json_object_set_new(job->result, "variablesReference", json_integer(reference));
  return 0;
}

json_t *mt_variables_evaluate(mt_variables *variables, mt_frame *frame, const char *source,
                              mt_error *error) {
  /* Only an assignment or a call can, and each has one of these. */
  variables->may_have_changed |= strpbrk(source, "=({\"'") || strstr(source, "[[");
  listing job = {variables, {VALUE, *frame, frame->vm, LUA_NOREF}, source, json_object()};
  return run(&job, evaluate, error);
}

void mt_variables_forget(mt_variables *variables) {
  MT_EACH (container, &variables->containers) {
    if (lua_checkstack(container->vm->L, 2))
      luaL_unref(container->vm->L, LUA_REGISTRYINDEX, container->value);
  }
  mt_array_free(&variables->containers);
  variables->may_have_changed = false;
}
