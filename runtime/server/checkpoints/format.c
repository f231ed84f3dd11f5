#include "server/checkpoints/format.h"

#include "base/hash.h"
#include "base/text.h"
#include "modes/bundle.h"
#include "server/catalog/overrides.h"
#include "wire/pack.h"
#include "wire/unpack.h"

#include <inttypes.h>
#include <stdio.h>

enum { FORMAT = 2, HASH_SIZE = 8 };

static void pack_key_binary(mt_buffer *out, const char *key, mt_bytes bytes) {
  mt_pack_text(out, key);
  mt_pack_binary(out, bytes);
}

void mt_checkpoint_write(const mt_checkpoint *checkpoint, mt_buffer *out) {
  const mt_match_options *options = &checkpoint->options;
  size_t start = out->size;
  mt_pack_map(out, 18);
  mt_pack_key_int(out, "format", FORMAT);
  mt_pack_key_text(out, "room", options->id);
  mt_pack_key_text(out, "mode", options->mode);
  mt_pack_key_text(out, "name", options->name);
  mt_pack_text(out, "mods");
  mt_mods_pack(&options->mods, out);
  mt_pack_text(out, "password");
  mt_password_pack(&options->password, out);
  mt_pack_key_int(out, "keep_bots", options->keep_bots);
  mt_pack_key_bool(out, "resident", options->bot_room);
  mt_pack_key_bool(out, "custom", options->custom);
  mt_pack_key_bool(out, "private", options->is_private);
  mt_pack_key_text(out, "realm", options->realm);
  pack_key_binary(out, "tags", mt_tags_bytes(&options->tags));
  mt_pack_key_bool(out, "paused", checkpoint->paused);
  pack_key_binary(out, "settings", checkpoint->settings);
  pack_key_binary(out, "scores", checkpoint->scores);
  pack_key_binary(out, "own_settings", checkpoint->own_settings);
  pack_key_binary(out, "failure", checkpoint->failure);
  pack_key_binary(out, "state", checkpoint->state);
  if (!out->failed)
    mt_buffer_u64(out, mt_hash(mt_bytes_of(out->data + start, out->size - start)));
}

static void read_options(const msgpack_object *map, mt_match_options *options) {
  mt_text_copy(options->id, sizeof options->id, mt_map_bytes(map, "room"));
  mt_text_copy(options->mode, sizeof options->mode, mt_map_bytes(map, "mode"));
  mt_text_copy(options->name, sizeof options->name, mt_map_bytes(map, "name"));
  const msgpack_object *mods = mt_map_get(map, "mods");
  for (size_t i = 0; i < mt_list_count(mods) && i < MT_MODS_MAX; i++)
    mt_text_copy(options->mods.names[options->mods.count++], MT_NAME_SIZE,
                 mt_object_bytes(mt_list_at(mods, i)));
  options->password = mt_password_read(mt_map_get(map, "password"));
  options->keep_bots = (uint32_t)mt_map_int(map, "keep_bots", 0);
  options->bot_room = mt_map_bool(map, "resident", false);
  options->custom = mt_map_bool(map, "custom", false);
  options->is_private = mt_map_bool(map, "private", false);
  mt_text_copy(options->realm, sizeof options->realm,
               mt_map_bytes(map, mt_map_bytes(map, "realm").size > 0 ? "realm" : "mode"));
  mt_tags_unpack(mt_map_bytes(map, "tags"), &options->tags, NULL);
}

static bool read_map(const msgpack_object *map, mt_checkpoint *checkpoint, mt_error *error) {
  int64_t format = mt_map_int(map, "format", 0);
  if (format > FORMAT)
    return mt_fail(error,
                   "its checkpoint is from a newer version of Moontick (format %" PRId64
                   "; this one reads up to %d)",
                   format, FORMAT);
  *checkpoint = (mt_checkpoint){.paused = mt_map_bool(map, "paused", false),
                                .settings = mt_map_bytes(map, "settings"),
                                .own_settings = mt_map_bytes(map, "own_settings"),
                                .mixes_settings = !mt_map_get(map, "own_settings"),
                                .board_requests = mt_map_bytes(map, "questions"),
                                .scores = mt_map_bytes(map, "scores"),
                                .state = mt_map_bytes(map, "state"),
                                .failure = mt_map_bytes(map, "failure")};
  read_options(map, &checkpoint->options);
  checkpoint->weak_password = format < 2 && checkpoint->options.password.set;
  return true;
}

bool mt_checkpoint_read(mt_bytes stored, mt_checkpoint *checkpoint, mt_error *error) {
  mt_reader reader = mt_reader_of(stored);
  mt_bytes packed = mt_read_bytes(&reader, stored.size < HASH_SIZE ? 0 : stored.size - HASH_SIZE);
  if (mt_read_u64(&reader) != mt_hash(packed) || reader.failed)
    return mt_fail(error, "its checkpoint is damaged");
  mt_unpacker unpacker = {0};
  const msgpack_object *map = mt_unpack(&unpacker, packed, error);
  bool read = map && read_map(map, checkpoint, error);
  mt_unpacker_free(&unpacker);
  return read;
}

bool mt_checkpoint_own_settings(const mt_checkpoint *checkpoint, mt_bytes mode_wide,
                                mt_buffer *out) {
  if (checkpoint->mixes_settings)
    return mt_overrides_subtract(checkpoint->settings, mode_wide, out);
  mt_buffer_append(out, checkpoint->own_settings.data, checkpoint->own_settings.size);
  return !out->failed;
}

mt_bundle_key mt_checkpoint_bundle_key(const mt_bundle *bundle) {
  mt_bundle_key key;
  snprintf(key.text, sizeof key.text, "%016" PRIx64, mt_bundle_hash(bundle));
  return key;
}
