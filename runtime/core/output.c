/* What waits for the host to take it. */
#include "core/core.h"

#include "base/batch.h"

void mt_core_put(mt_core *core, mt_core_output kind, mt_bytes bytes) {
  /* With room made for it now, taking it can't fail. */
  mt_buffer_clear(&core->result);
  core->lost_output |= !mt_buffer_reserve(&core->result, bytes.size) ||
                       !mt_batch_add(&core->outputs, (uint8_t)kind, 0, bytes);
}

void mt_core_transmit(mt_core *core, bool reliable, mt_bytes message) {
  mt_core_put(core, reliable ? MT_CORE_RELIABLE : MT_CORE_UNRELIABLE, message);
}

bool mt_core_kept_outputs(mt_core *core) {
  bool lost = core->lost_output;
  core->lost_output = false;
  return !lost || mt_fail_memory(&core->error);
}

mt_core_output mt_core_next(mt_core *core) {
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&core->outputs));
  mt_read_bytes(&reader, core->taken);
  mt_buffer_clear(&core->result);
  mt_item item;
  if (!mt_batch_next(&reader, &item)) {
    mt_buffer_clear(&core->outputs);
    core->taken = 0;
    return MT_CORE_NOTHING;
  }
  core->taken = core->outputs.size - reader.rest.size;
  mt_buffer_append(&core->result, item.data.data, item.data.size);
  return item.kind;
}

const uint8_t *mt_core_bytes(const mt_core *core) {
  return core->result.data;
}

size_t mt_core_size(const mt_core *core) {
  return core->result.size;
}
