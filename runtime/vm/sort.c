#include "vm/sort.h"

#include "vm/vm.h"

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

uint32_t *mt_sort(lua_State *L, uint32_t *space, size_t count, mt_sort_before *before,
                  void *context) {
  uint32_t *from = space, *to = space + count;
  for (size_t i = 0; i < count; i++)
    from[i] = (uint32_t)i;
  for (size_t width = 1; width < count; width *= 2) {
    for (size_t start = 0; start < count; start += 2 * width) {
      size_t middle = smaller(start + width, count), end = smaller(middle + width, count);
      for (size_t left = start, right = middle, at = start; at < end; at++) {
        if (at % 8 == 7)
          mt_vm_check_interrupt(L);
        bool take_right =
            left == middle || (right < end && before(context, from[right], from[left]));
        to[at] = from[take_right ? right++ : left++];
      }
    }
    uint32_t *merged = to;
    to = from;
    from = merged;
  }
  return from;
}

/* One pass of a radix sort. */
static void sort_by_byte(const uint32_t *from, uint32_t *to, size_t count, const uint64_t *heads,
                         int shift) {
  uint32_t starts[256 + 1] = {0};
  for (size_t i = 0; i < count; i++)
    starts[(uint8_t)(heads[i] >> shift) + 1]++;
  for (int byte = 1; byte < 256; byte++)
    starts[byte] += starts[byte - 1];
  for (size_t i = 0; i < count; i++)
    to[starts[(uint8_t)(heads[from[i]] >> shift)]++] = from[i];
}

/* Items whose heads are equal. */
typedef struct run {
  const uint32_t *items;
  mt_sort_before *before;
  void *context;
} run;

static bool before_in_run(void *context, uint32_t a, uint32_t b) {
  const run *it = context;
  return it->before(it->context, it->items[a], it->items[b]);
}

uint32_t *mt_sort_by_heads(lua_State *L, uint32_t *space, size_t count, const uint64_t *heads,
                           mt_sort_before *before, void *context) {
  uint32_t *from = space, *to = space + count;
  uint64_t varying = 0;
  for (size_t i = 0; i < count; i++) {
    from[i] = (uint32_t)i;
    varying |= heads[i] ^ heads[0];
  }
  for (int shift = 0; shift < 64; shift += 8) {
    if ((uint8_t)(varying >> shift) == 0)
      continue;
    mt_vm_check_interrupt(L);
    sort_by_byte(from, to, count, heads, shift);
    uint32_t *sorted = to;
    to = from;
    from = sorted;
  }
  for (size_t start = 0, end = 0; start < count; start = end) {
    while (end < count && heads[from[end]] == heads[from[start]])
      end++;
    run equal = {from + start, before, context};
    const uint32_t *order = mt_sort(L, space + 2 * count, end - start, before_in_run, &equal);
    for (size_t i = start; i < end; i++)
      to[i] = equal.items[order[i - start]];
    mt_vm_check_interrupt(L);
  }
  return to;
}
