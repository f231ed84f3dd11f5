/* Movers written in Lua. The room moves entities with this code, and clients predict with it.
 *
 * A step is a pure function of one entity, one input, the settings and the map. The modules run in
 * a VM of their own, which holds nothing else and keeps nothing from one step to the next. Their
 * work is counted and not timed, so a step that is stopped is stopped everywhere. */
#ifndef MT_MOVERS_MOVERS_H
#define MT_MOVERS_MOVERS_H

#include "vm/vm.h"
#include "wire/input.h"
#include "world/mover.h"

enum { MT_MOVER_INSTRUCTIONS = 20000 }; /* in one step */

typedef struct mt_movers mt_movers;

/* Where the modules come from. All but `find` may be NULL. */
typedef struct mt_movers_host {
  void *context;
  /* Gives the text of a file, such as "climb/climber.lua", or false if there is none. May raise. */
  bool (*find)(lua_State *L, void *context, const char *name, mt_bytes *text);
  void (*write_path)(void *context, mt_bytes name, char *out, size_t capacity);
  void (*log)(void *context, mt_level level, mt_bytes text);
} mt_movers_host;

/* Loads the mover of each kind that has one. The schema must outlive the result. NULL, with
 * `file:line: text`, if a module doesn't load. */
mt_movers *mt_movers_load(const mt_schema *schema, const mt_movers_host *host, mt_error *error);

/* The same, from what mt_movers_sources gave elsewhere. Safe on any bytes. */
mt_movers *mt_movers_load_sources(const mt_schema *schema, const msgpack_object *sources,
                                  mt_error *error);
void mt_movers_free(mt_movers *movers); /* NULL is fine */

/* A MessagePack map, from name to text, of the files that were loaded and no others. */
mt_bytes mt_movers_sources(const mt_movers *movers);

/* Tells sources apart, so that a client knows which of them a snapshot follows from. */
uint16_t mt_movers_version(const mt_movers *movers);

/* What a step goes by. With all zeroes, it is the input of an entity that no player steers. */
typedef struct mt_mover_input {
  const mt_input *input;
  const mt_value *fields; /* by the schema's input_fields */
  uint64_t pressed;       /* bits as from mt_input_buttons */
} mt_mover_input;

/* The entity that takes a step. */
typedef struct mt_mover_subject {
  const mt_kind *kind;
  uint32_t id;
  double radius;
  mt_motion motion;
  mt_vec angles;    /* yaw, pitch, roll */
  mt_value *fields; /* by the kind's fields; a step changes those that are `predicted` */
} mt_mover_subject;

/* Takes one step. Appends to `emits`, as sized bytes, a MessagePack `[event, [arguments]]` for each
 * `self:emit`. After a failure, the subject and `emits` are as they were. */
mt_outcome mt_movers_step(mt_movers *movers, mt_mover_subject *subject,
                          const mt_move_parameters *parameters, mt_mover_input input,
                          mt_buffer *emits, mt_error *error);

mt_vm *mt_movers_vm(const mt_movers *movers); /* for a debugger */

/* Roughly how many instructions the last step took. */
uint32_t mt_movers_work(const mt_movers *movers);

/* Appends `file:line: text` and a newline for each file-level table that a step has changed. */
void mt_movers_audit(mt_movers *movers, mt_buffer *out);

#endif
