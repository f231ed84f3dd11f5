/* What waits for the host to take it. */
#include "core/core.h"

#include "base/batch.h"
#include "core/fields.h"

void mt_core_put(mt_core *core, mt_core_output kind, mt_bytes bytes) {
  /* With room made for it now, taking it can't fail. */
  mt_buffer_clear(&core->result);
  core->lost_output |= !mt_buffer_reserve(&core->result, bytes.size) ||
                       !mt_batch_add(&core->outputs, (uint8_t)kind, 0, bytes);
}

void mt_core_transmit(mt_core *core, bool reliable, mt_bytes message) {
  mt_core_put(core, reliable ? MT_CORE_RELIABLE : MT_CORE_UNRELIABLE, message);
}

void mt_core_put_predicted(mt_core *core) {
  mt_buffer *news = &core->prediction.scripted.emits.news;
  core->lost_output |= news->failed;
  for (mt_reader emits = mt_reader_of(mt_buffer_bytes(news)); emits.rest.size > 0 && !news->failed;)
    mt_core_put(core, MT_CORE_EMIT, mt_read_sized(&emits));
  mt_buffer_clear(news);

  const mt_mover_subject *own = mt_prediction_scripted(&core->prediction);
  if (!own)
    return;
  mt_buffer fields = core->scratch;
  mt_buffer_clear(&fields);
  mt_fields_pack(&own->kind->fields, own->fields, &fields);
  if (fields.failed ||
      !mt_bytes_equal(mt_buffer_bytes(&fields), mt_buffer_bytes(&core->own_fields)))
    core->own_revision = ++core->mirror.revisions;
  core->scratch = core->own_fields;
  core->own_fields = fields;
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
