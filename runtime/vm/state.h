/* Saves and loads a graph of Lua values: shared, cyclic and of any depth.
 *
 * The owner writes its roots one by one, with whatever it likes between them, and reads them back
 * in the same order. Equal graphs give equal bytes, so the bytes may be hashed. A defined table
 * (see mt_vm_code) is saved by name.
 *
 * All of these may raise, so they belong inside one mt_vm_enter. They run no script's code. The VM
 * owns the writer and the reader, one of each at a time, so a raise leaks nothing. */
#ifndef MT_VM_STATE_H
#define MT_VM_STATE_H

#include "vm/vm.h"

/* Any function may be NULL. */
typedef struct mt_state_host {
  void *context;
  /* Once for each handle met: appends what `load_handle` needs beyond the header. */
  void (*save_handle)(void *context, const mt_handle *handle, mt_buffer *out);
  /* Reads that, and pushes the handle, or nil. The bytes may be damaged. May raise. */
  void (*load_handle)(lua_State *L, void *context, mt_handle header, mt_reader *in);
  /* A sentence on a value that was not saved: a function, or a table as key, named by its path.
   * A few at most. Must not raise. */
  void (*report)(void *context, const char *text);
  /* Replaces the name on top with a defined table. May raise. */
  void (*load_defined)(lua_State *L, void *context);
} mt_state_host;

/* Names a root in messages: {"room", 0, "state"} is room.state, {"player", 7, "state"} is
 * player[7].state. The strings must outlive the writer. */
typedef struct mt_state_root {
  const char *owner;
  uint64_t id;
  const char *member;
} mt_state_root;

/* Each `open` pushes one working value, which must stay where it is until the last root is done. */
mt_state_writer *mt_state_writer_open(lua_State *L, const mt_state_host *host, mt_buffer *out);

void mt_state_writer_free(mt_state_writer *writer); /* for mt_vm_destroy */

/* Appends the value at `index` and all that it reaches. Once the roots together pass state_bytes,
 * it raises, naming the largest part. */
void mt_state_write(mt_state_writer *writer, int index, mt_state_root root);

/* A writer remembers what it has encoded (state_cache.h). After the last root of a whole state,
 * this lets it forget the tables that are no longer part of that. */
void mt_state_forget_the_rest(mt_state_writer *writer);

/* Pushes the set of the names of the defined tables that were written. */
void mt_state_push_defined_names(const mt_state_writer *writer);

/* Its working value lists the tables and handles that have been read. */
mt_state_reader *mt_state_reader_open(lua_State *L, const mt_state_host *host, mt_reader *in);

/* Pushes the next root. Damaged bytes raise. */
void mt_state_read(mt_state_reader *reader);

#endif
