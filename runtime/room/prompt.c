#include "room/prompt.h"

#include "room/dispatch.h"
#include "wire/pack.h"

/* The lines that have been logged since the effects had that size. */
static void append_printed(const mt_room *room, size_t since, mt_buffer *out) {
  mt_reader effects = mt_reader_of(mt_buffer_bytes(&room->effects));
  mt_read_bytes(&effects, since);
  for (mt_item item; mt_batch_next(&effects, &item);) {
    if (item.kind == MT_EFFECT_LOG)
      mt_buffer_printf(out, "%.*s\n", MT_BYTES_ARGS(item.data));
  }
}

void mt_prompt_run(mt_room *room, mt_bytes source, mt_prompt_reply *reply) {
  size_t effects_before = room->effects.size;
  room->vm->console_line = 0;
  mt_error error;
  mt_outcome outcome = mt_program_eval(room->program, source, &reply->text, &error);
  mt_dispatch_recover(room, outcome);
  append_printed(room, effects_before, &reply->printed);
  reply->ok = outcome == MT_OUTCOME_OK;
  if (!reply->ok) {
    reply->line = room->vm->console_line;
    mt_buffer_printf(&reply->text, "%s", error.text);
  }
}

void mt_prompt_reply_pack(mt_prompt_reply *reply, mt_buffer *out) {
  mt_pack_map(out, 3 + (reply->line > 0));
  if (reply->line > 0)
    mt_pack_key_int(out, "line", reply->line);
  mt_pack_key_text(out, "printed", mt_buffer_text(&reply->printed));
  mt_pack_key_bool(out, "ok", reply->ok);
  mt_pack_key_text(out, "text", mt_buffer_text(&reply->text));
}

void mt_prompt_reply_free(mt_prompt_reply *reply) {
  mt_buffer_free(&reply->printed);
  mt_buffer_free(&reply->text);
}
