/* The bytes of a saved root. This is a stored format, versioned by the state around it.
 *
 *   ROOT  = VALUE, then the BODY of each table that was new in it, breadth first
 *   BODY  = varint n, varint m, the metatable's VALUE, n VALUEs for keys 1 to n, m keys and VALUEs
 *   VALUE = a tag, and what that tag says below
 *
 * Tables and handles are numbered from 1 as they first appear, across all roots. Since bodies wait
 * in a queue, neither side recurses, however deep the graph is. */
#ifndef MT_VM_STATE_FORMAT_H
#define MT_VM_STATE_FORMAT_H

typedef enum mt_state_tag {
  MT_STATE_NIL = 0,
  MT_STATE_FALSE = 1,
  MT_STATE_TRUE = 2,
  MT_STATE_INTEGER = 3, /* signed */
  MT_STATE_FLOAT = 4,   /* f64 */
  MT_STATE_STRING = 5,  /* sized */
  MT_STATE_TABLE = 6,   /* a new one */
  MT_STATE_HANDLE = 7,  /* a new one: u8 type, varint id, varint serial, the host's bytes */
  MT_STATE_AGAIN = 8,   /* varint number */
  MT_STATE_DEFINED = 9, /* sized name */
} mt_state_tag;

#endif
