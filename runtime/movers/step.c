/* One step: it runs on a copy, which counts only if all goes well. */
#include "movers/internal.h"

enum { STEP_BYTES = 1 << 20 };

static const mt_mover_kind *kind_of(const mt_movers *movers, const mt_kind *kind) {
  return &movers->kinds[kind - movers->schema->kinds.items];
}

static int call_mover(lua_State *L) {
  const mt_movers *movers = lua_touserdata(L, 1);
  const mt_mover_kind *kind = kind_of(movers, movers->now.subject.kind);
  lua_rawgeti(L, LUA_REGISTRYINDEX, kind->code->function);
  lua_rawgeti(L, LUA_REGISTRYINDEX, kind->self);
  lua_rawgeti(L, LUA_REGISTRYINDEX, movers->input);
  lua_pushnumber(L, movers->now.parameters->dt);
  lua_rawgeti(L, LUA_REGISTRYINDEX, movers->settings);
  lua_call(L, 4, 0);
  if (movers->now.staged_any)
    mt_mover_close_fields(L);
  return 0;
}

static void end_staging(mt_movers *movers, mt_mover_subject *subject, bool keep) {
  for (size_t i = 0; i < subject->kind->fields.count; i++) {
    mt_staged *staged = &movers->staged[i];
    if (staged->written && keep) {
      mt_value_clear(&subject->fields[i]);
      subject->fields[i] = staged->value;
    } else if (staged->written) {
      mt_value_clear(&staged->value);
    }
    *staged = (mt_staged){0};
  }
}

/* What goes wrong after the function has returned has no line of its own. */
static void place_error(const mt_movers *movers, const mt_mover_code *code, mt_error *error) {
  char path[512];
  if (!error || strstr(error->text, ".lua:"))
    return;
  movers->code.write_path(&movers->code, mt_bytes_of_text(code->file), path, sizeof path);
  mt_error_set(error, "%s:1: after a step, %s", path, error->text);
}

mt_outcome mt_movers_step(mt_movers *movers, mt_mover_subject *subject,
                          const mt_move_parameters *parameters, mt_mover_input input,
                          mt_buffer *emits, mt_error *error) {
  const mt_mover_code *code = kind_of(movers, subject->kind)->code;
  size_t emitted = emits->size;
  movers->now = (mt_running){*subject, parameters, input, subject->motion, .emits = emits};
  mt_vm_allow(movers->vm, MT_MOVER_INSTRUCTIONS, STEP_BYTES, "a mover's step");
  mt_outcome outcome = mt_vm_enter(movers->vm, call_mover, movers, error);
  if (!mt_purity_restore(movers, code, outcome == MT_OUTCOME_OK ? error : NULL) &&
      outcome == MT_OUTCOME_OK)
    outcome = MT_OUTCOME_ERROR;
  if (movers->now.staged_any)
    end_staging(movers, subject, outcome == MT_OUTCOME_OK);
  if (outcome == MT_OUTCOME_OK) {
    *subject = movers->now.subject;
    mt_mover_apply_pushes(&movers->now);
  } else {
    emits->size = emitted;
    place_error(movers, code, error);
  }
  return outcome;
}

mt_vm *mt_movers_vm(const mt_movers *movers) {
  return movers->vm;
}

uint32_t mt_movers_work(const mt_movers *movers) {
  const mt_vm *vm = movers->vm;
  return MT_MOVER_INSTRUCTIONS - (vm->interrupted ? 0 : (uint32_t)vm->count.left);
}
