/* The files that the console may edit: scripts, maps, images, sounds and notes, inside the folders
 * that the server offers. A file's name is its folder's name and its path in there, as in
 * "tag/art/hero.png". No name leads out of that folder, by a link or otherwise. These block. */
#ifndef MT_SERVER_API_SERVED_FILES_H
#define MT_SERVER_API_SERVED_FILES_H

#include "modes/script_set.h"
#include "server/context/context.h"

enum { MT_SERVED_FILE_BYTES = 8 << 20, MT_FILE_HASH_SIZE = 17 };

/* Tells of each file, in order. `path` is how the scripts' errors name it. */
typedef void mt_served_file_visitor(void *context, const char *name, const char *path);
void mt_served_files_list(const mt_folder *folder, mt_served_file_visitor *visit, void *context);

/* Returns `out`. */
const char *mt_served_file_hash(mt_bytes content, char out[MT_FILE_HASH_SIZE]);

bool mt_served_file_read(const mt_script_set *set, const char *name, mt_buffer *out,
                         mt_refusal *refusal);

/* Only if the file still has the hash `replaces`, or with NULL, if there is none. Otherwise the
 * code is "refused_changed". A reader sees all of the old content or all of the new. */
bool mt_served_file_write(const mt_script_set *set, const char *name, const char *replaces,
                          mt_bytes content, mt_refusal *refusal);

#endif
