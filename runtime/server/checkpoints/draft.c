#include "server/checkpoints/draft.h"

#include "modes/assets.h"
#include "modes/bundle.h"
#include "store/row.h"

static void write_state(mt_checkpoint_draft *draft, mt_room *room, mt_buffer *scratch) {
  mt_checkpoint *checkpoint = &draft->checkpoint;
  mt_error error;
  checkpoint->settings = mt_room_options_of(room).settings;
  if (mt_room_checkpoint(room, scratch, &error)) {
    checkpoint->state = mt_buffer_bytes(scratch);
  } else {
    draft->failure = strdup(error.text);
    draft->data.failed = !draft->failure;
    checkpoint->failure = mt_bytes_of_text(draft->failure);
  }
  mt_checkpoint_write(checkpoint, &draft->data);
}

static void write_bundle(mt_checkpoint_draft *draft, const mt_bundle *bundle, mt_buffer *scratch) {
  mt_buffer_clear(scratch);
  mt_bundle_save(bundle, scratch);
  draft->rows.failed |= scratch->failed;
  mt_row_write(&draft->rows, &(mt_row){.kind = MT_ROW_BUNDLE,
                                       .bundle = draft->bundle.text,
                                       .data = mt_buffer_bytes(scratch)});
}

/* A store that has lost the bundle fails a commit without it, and the next one has it again. To
 * spare it that delay, only a bundle that is costly to copy is left out. */
void mt_checkpoint_draft_write(mt_checkpoint_draft *draft, mt_room *room, mt_bundle_key stored) {
  enum { COSTLY_BYTES = 256 << 10 };
  const mt_bundle *bundle = mt_room_options_of(room).bundle;
  mt_buffer scratch = {0};
  write_state(draft, room, &scratch);
  draft->bundle = mt_checkpoint_bundle_key(bundle);
  if (strcmp(draft->bundle.text, stored.text) != 0 || mt_bundle_asset_bytes(bundle) <= COSTLY_BYTES)
    write_bundle(draft, bundle, &scratch);
  mt_buffer_free(&scratch);
}

/* They are rare, and known only now, so the checkpoint is written again to hold them. */
bool mt_checkpoint_draft_add_scores(mt_checkpoint_draft *draft, mt_bytes scores) {
  mt_buffer *data = &draft->data;
  if (data->failed || data->size == 0 || scores.size == 0)
    return !data->failed;
  mt_checkpoint checkpoint;
  mt_buffer again = {0};
  if (!mt_checkpoint_read(mt_buffer_bytes(data), &checkpoint, NULL))
    return false;
  checkpoint.scores = scores;
  mt_checkpoint_write(&checkpoint, &again);
  mt_buffer_free(data);
  *data = again;
  return !data->failed;
}

void mt_checkpoint_draft_clear(mt_checkpoint_draft *draft) {
  mt_buffer_free(&draft->data);
  mt_buffer_free(&draft->rows);
  free(draft->failure);
  draft->failure = NULL;
}
