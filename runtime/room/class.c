#include "room/class.h"

#include "base/text.h"
#include "room/advice.h"
#include "room/field.h"

static _Noreturn void refuse_unknown(lua_State *L, const mt_class *class, const mt_subject *subject,
                                     const char *key) {
  static const char *const of_bodies[] = {"blocks", "mass", "bounce",  "drag",
                                          "layer",  "hits", "predict", "navigate"};
  for (size_t i = 0; subject->entity && i < MT_COUNT(of_bodies); i++)
    if (strcmp(key, of_bodies[i]) == 0)
      mt_vm_raise(L,
                  "%s has no field \"%s\": that is an option of its whole kind; to change it for "
                  "one entity, spawn one of another kind in its place",
                  mt_subject_describe(L, 1), key);
  mt_suggestion suggestion = {.word = key};
  MT_EACH (field, subject->record)
    mt_suggestion_offer(&suggestion, field->name);
  for (size_t i = 0; class->properties[i]; i++)
    mt_suggestion_offer(&suggestion, class->properties[i]);
  if (suggestion.best)
    mt_vm_raise(L, "%s has no field \"%.64s\"%s", mt_subject_describe(L, 1), key,
                mt_suggestion_phrase(&suggestion));
  mt_vm_raise(L, "%s has no field \"%.64s\"; declare it, or keep it in %s.state.%.64s",
              mt_subject_describe(L, 1), key, mt_handle_name(subject->handle.type), key);
}

void mt_class_assign(lua_State *L, const mt_class *class) {
  const mt_handle *handle = lua_touserdata(L, 1);
  int value = lua_gettop(L);
  const char *key = lua_type(L, value - 1) == LUA_TSTRING ? lua_tostring(L, value - 1) : "?";
  mt_subject subject;
  if (!mt_subject_find(mt_room_of(L), handle, &subject))
    mt_subject_refuse_gone(L, 1, lua_pushfstring(L, "can't set \"%s\"", key));
  if (mt_room_of(L)->building_screen)
    mt_vm_raise(L, "a screen may only look, so it can't set \"%s\"; do that in a packet's handler",
                key);
  if (handle->type == MT_HANDLE_INPUT)
    mt_vm_raise(L, "an input is read-only; a bot sends one with player:act(\"input\", { ... })");

  int type = mt_class_push_member(L, &subject, value - 1);
  int member = (int)lua_tointeger(L, -1);
  lua_settop(L, value);
  if (type == LUA_TNIL)
    refuse_unknown(L, class, &subject, key);
  if (type == LUA_TNUMBER && member >= 0 && subject.entity)
    mt_advise_on_field(L, subject.entity, &subject.record->items[member], lua_tonumber(L, value));
  if (type == LUA_TNUMBER && member >= 0)
    mt_field_assign(L, &subject, (uint32_t)member);
  else if (type == LUA_TFUNCTION || !class->set(L, &subject, -1 - member))
    mt_vm_raise(L, "%s.%s is read-only", mt_handle_name(handle->type), key);
  lua_settop(L, value);
}
