#include "modes/packs.h"

#include "base/hash.h"
#include "modes/compiled.h"

enum { LARGE_FILE_BYTES = 32 << 10, WORTH_PACKING_BYTES = 512 << 10 };

/* By its name, so that saving one file changes one pack. Small scripts, which are edited most,
 * stay out, so that saving one changes none. */
uint8_t mt_source_pack(const mt_source *source) {
  return source->is_asset || source->text.size >= LARGE_FILE_BYTES
             ? (uint8_t)(mt_hash(mt_bytes_of_text(source->name)) % MT_ASSET_PACKS)
             : MT_NO_PACK;
}

uint64_t mt_script_set_pack_hash(const mt_script_set *set, size_t pack) {
  return set->pack_hashes[pack];
}

void mt_script_set_hash_packs(mt_script_set *set) {
  uint64_t hashes[MT_ASSET_PACKS] = {0};
  size_t bytes = 0;
  MT_EACH (folder, &set->folders) {
    MT_EACH (source, &(*folder)->sources) {
      uint8_t pack = mt_source_pack(*source);
      if (pack == MT_NO_PACK)
        continue;
      const char *id = (*source)->id;
      uint64_t both[] = {hashes[pack], id ? mt_hash(mt_bytes_of_text(id)) : (*source)->hash};
      hashes[pack] = mt_hash(mt_bytes_of(both, sizeof both)) | 1;
      bytes += (*source)->text.size;
    }
  }
  if (bytes >= WORTH_PACKING_BYTES)
    memcpy(set->pack_hashes, hashes, sizeof hashes);
}

void mt_script_set_save_pack(const mt_script_set *set, size_t pack, mt_buffer *out) {
  MT_EACH (folder, &set->folders) {
    MT_EACH (source, &(*folder)->sources) {
      if (mt_source_pack(*source) == pack)
        mt_buffer_sized(out, (*source)->text);
    }
  }
}
