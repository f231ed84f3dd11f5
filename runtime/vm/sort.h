/* A stable sort that stops when the VM is interrupted, and ends whatever its comparison answers. */
#ifndef MT_VM_SORT_H
#define MT_VM_SORT_H

#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

typedef bool mt_sort_before(void *context, uint32_t a, uint32_t b);

/* Sorts the numbers 0 to `count` - 1 in `space`, which holds twice as many, and returns the half
 * that has the result. May raise. */
uint32_t *mt_sort(lua_State *L, uint32_t *space, size_t count, mt_sort_before *before,
                  void *context);

/* The same in about linear time, given a head for each item. An item with a smaller head comes
 * first, and `before` only decides between equal heads. `space` holds 4 * count. */
uint32_t *mt_sort_by_heads(lua_State *L, uint32_t *space, size_t count, const uint64_t *heads,
                           mt_sort_before *before, void *context);

#endif
