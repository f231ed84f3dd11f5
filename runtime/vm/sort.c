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
