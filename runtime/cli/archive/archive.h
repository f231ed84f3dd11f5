/* A mode's or a mod's folder as a zip file. */
#ifndef MT_CLI_ARCHIVE_ARCHIVE_H
#define MT_CLI_ARCHIVE_ARCHIVE_H

#include <limits.h>

#include "base/error.h"

/* What `install` takes, and so what `pack` makes. The bytes are those of the files, unpacked. */
enum { MT_ARCHIVE_FILES = 10000, MT_ARCHIVE_DEPTH = 16, MT_ARCHIVE_MEGABYTES = 256 };

/* Whether a file or a folder of this name is hidden, or what an editor or a desktop left. */
bool mt_archive_is_litter(mt_bytes name);

/* Zips all else that is in `folder`, under `name`/. The same files give the same bytes, whatever
 * their times, owners and permissions. Counts them in `*count`. */
bool mt_archive_write(const char *folder, const char *name, const char *path, size_t *count,
                      mt_error *error);

typedef struct mt_archive mt_archive;

/* Checks every entry's path, type and size, and finds the folder that has the init.lua. */
mt_archive *mt_archive_open(const char *path, mt_error *error);
void mt_archive_close(mt_archive *archive); /* NULL is fine */

/* That folder's name; "" if init.lua lies at the top. */
const char *mt_archive_folder(const mt_archive *archive);

/* Makes `folder`, with that one's files in it. After a failure, some may be there. */
bool mt_archive_extract(const mt_archive *archive, const char *folder, mt_error *error);

#endif
