/* The writer, for state_write.c and for state_report.c, which words its messages. */
#ifndef MT_VM_STATE_WRITER_H
#define MT_VM_STATE_WRITER_H

#include "vm/state.h"
#include "vm/state_cache.h"

/* A table or a handle that has been given a number. Its parent is the table that it was first seen
 * in, which is all it takes to work out a path later, should a message need one. */
typedef struct mt_state_object {
  uint32_t node;
  uint32_t parent, root; /* 0 for no parent; an index into `roots` */
  size_t size;           /* of its body */
} mt_state_object;

struct mt_state_writer {
  lua_State *L;
  mt_state_host host;
  mt_buffer *out;
  int work;
  bool watching;
  bool unfinished; /* a raise has left the cache half done */
  uint32_t pass;
  mt_state_cache cache;
  MT_ARRAY(mt_state_object) objects; /* number n is at n - 1 */
  MT_ARRAY(mt_state_root) roots;
  uint32_t current; /* the table whose body is being written, or 0 */
  size_t total, reports;

  /* The body or the root that is being encoded. */
  struct {
    mt_buffer bytes;
    MT_ARRAY(mt_state_link) links;
    size_t left_out; /* bytes past state_bytes, which are only counted */
    bool has_trouble;
  } draft;
};

enum { MT_STATE_PATH_SIZE = 256 };

static inline mt_state_node *mt_state_node_of(const mt_state_writer *writer, uint32_t number) {
  return &writer->cache.nodes.items[writer->objects.items[number - 1].node];
}

/* Of an object, or with 0 of the root that is being written. */
void mt_state_path(const mt_state_writer *writer, uint32_t number, char path[MT_STATE_PATH_SIZE]);

/* `key` is where in the current table the trouble is, or 0 for that table itself. The value on top
 * of the stack is the culprit: if it is a script's function, the report starts with its line. */
void mt_state_report(mt_state_writer *writer, int key, const char *trouble);

/* Raises, naming the largest part. */
_Noreturn void mt_state_refuse_size(mt_state_writer *writer);

#endif
