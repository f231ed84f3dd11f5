/* The screens that are showing, kept whole from the server's patches, in the form for hosts. */
#include "core/core.h"

#include "wire/patch.h"
#include "wire/token.h"

enum { TREE_BYTES = 8 << 20 }; /* no server sends more */

static mt_bytes tree_named(const mt_core *core, mt_bytes name) {
  mt_reader kept = mt_reader_of(mt_buffer_bytes(&core->screens));
  for (uint32_t left = mt_token_read(&kept).count; left > 0; left--) {
    mt_token_read(&kept); /* the map */
    mt_token_read(&kept); /* "name" */
    bool found = mt_bytes_equal(mt_token_read(&kept).content, name);
    mt_token_read(&kept); /* "tree" */
    mt_bytes tree = mt_unpack_skip(&kept);
    if (found)
      return tree;
  }
  return (mt_bytes){0};
}

static bool add_screen(const mt_core *core, const msgpack_object *screen, mt_buffer *out) {
  const msgpack_object *patch = mt_map_get(screen, "patch");
  mt_bytes name = mt_map_bytes(screen, "name"), old = tree_named(core, name);
  mt_pack_map(out, 2);
  mt_pack_text(out, "name");
  mt_pack_string(out, name);
  mt_pack_text(out, "tree");
  size_t start = out->size;
  if (!patch)
    mt_buffer_append(out, old.data, old.size);
  else if (!mt_patch_apply(old, patch, TREE_BYTES, out))
    return false;
  return !out->failed && mt_unpack_scan(mt_bytes_of(out->data + start, out->size - start),
                                        MT_UNPACK_MAX_DEPTH - 2, NULL);
}

bool mt_core_take_screens(mt_core *core, const msgpack_object *list) {
  mt_buffer screens = {0};
  mt_pack_array(&screens, mt_list_count(list));
  bool taken = !screens.failed;
  for (size_t i = 0; taken && i < mt_list_count(list); i++)
    taken = add_screen(core, mt_list_at(list, i), &screens);
  mt_buffer_free(taken ? &core->screens : &screens);
  if (taken)
    core->screens = screens;
  return taken || mt_fail(&core->error, "a screen could not be read");
}

int mt_core_screens(mt_core *core) {
  mt_buffer_clear(&core->result);
  mt_buffer_append(&core->result, core->screens.data, core->screens.size);
  if (core->screens.size == 0)
    mt_pack_array(&core->result, 0);
  return !core->result.failed || mt_fail_memory(&core->error);
}
