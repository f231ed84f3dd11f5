#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "support/script.h"
#include "vm/slabs.h"

typedef struct block {
  uint8_t *data;
  size_t size;
  uint8_t fill;
} block;

static void check(const block *it, size_t size) {
  size_t same = 0;
  while (same < size && it->data[same] == it->fill)
    same++;
  assert_int_equal(same, size);
}

/* Few sizes, so that slabs fill up and empty. Some blocks are too large, and some from malloc. */
TEST(blocks_keep_their_bytes_through_any_changes) {
  enum { BLOCKS = 4000, STEPS = 60000 };
  static const size_t sizes[] = {1, 24, 56, 250, 256, 257};
  static block blocks[BLOCKS];
  mt_random random = {1};
  mt_slabs *slabs = mt_slabs_create(256 << 10);
  for (int step = 0; step < STEPS; step++) {
    block *it = &blocks[mt_random_next(&random) % BLOCKS];
    size_t size = sizes[mt_random_next(&random) % (sizeof sizes / sizeof *sizes)];
    check(it, it->size);
    if (step / (STEPS / 3) == 1) {
      mt_slabs_free(slabs, it->data, it->size);
      *it = (block){0};
      continue;
    }
    it->data = !it->data && step % 10 == 0 ? malloc(size)
                                           : mt_slabs_resize(slabs, it->data, it->size, size);
    check(it, size < it->size ? size : it->size);
    assert_int_equal((uintptr_t)it->data % 8, 0);
    *it = (block){it->data, size, (uint8_t)step};
    memset(it->data, it->fill, size);
  }
  for (block *it = blocks; it < blocks + BLOCKS; it++) {
    check(it, it->size);
    mt_slabs_free(slabs, it->data, it->size);
  }
  mt_slabs_destroy(slabs);
}

/* Each size in turn fills 1 MiB, and leaves one block in each slab. */
TEST(a_few_blocks_cannot_hold_many_slabs) {
  enum { BYTES = 1 << 20, MOST_UNUSED = 256 << 10, KEPT_EVERY = 16 << 10 };
  static void *blocks[BYTES / 64];
  static block kept[32 * BYTES / KEPT_EVERY];
  size_t count = 0, before = mallinfo2().uordblks;
  mt_slabs *slabs = mt_slabs_create(MOST_UNUSED);
  for (size_t size = 64; size <= 256; size += 8) {
    for (size_t i = 0; i < BYTES / size; i++)
      blocks[i] = mt_slabs_resize(slabs, NULL, 0, size);
    for (size_t i = 0; i < BYTES / size; i++) {
      if (i % (KEPT_EVERY / size) == 0)
        kept[count++] = (block){blocks[i], size, 0};
      else
        mt_slabs_free(slabs, blocks[i], size);
    }
  }
  assert_in_range(mallinfo2().uordblks - before, 0, 2 * BYTES);
  while (count-- > 0)
    mt_slabs_free(slabs, kept[count].data, kept[count].size);
  mt_slabs_destroy(slabs);
}

TEST(a_large_heap_has_slabs_unless_they_would_hide_faults) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  assert_null(script.vm->slabs);
  mt_test_script_eval(&script, "all = {} for i = 1, 100000 do all[i] = {} end");
  assert_int_equal(script.vm->slabs != NULL, MT_SLABS_WANTED);
  mt_test_script_close(&script);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(blocks_keep_their_bytes_through_any_changes),
      cmocka_unit_test(a_few_blocks_cannot_hold_many_slabs),
      cmocka_unit_test(a_large_heap_has_slabs_unless_they_would_hide_faults),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
