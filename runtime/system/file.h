/* Whole files. These block, so they never run on a tick. Errors name the path and the cause. */
#ifndef MT_SYSTEM_FILE_H
#define MT_SYSTEM_FILE_H

#include "base/error.h"

/* Appends the file's content, unless it is larger than `limit` bytes. */
bool mt_file_read(const char *path, size_t limit, mt_buffer *out, mt_error *error);

/* Replaces the file in one step, so that a reader sees all of the old one or all of the new. */
bool mt_file_write(const char *path, mt_bytes content, mt_error *error);

/* Makes the folder, and any above it that are missing. */
bool mt_file_make_folder(const char *path, mt_error *error);

bool mt_file_is_folder(const char *path);

/* What holds players' data is private: only its user may read it, whatever the umask. */

/* Makes an empty file, which must not exist yet. */
bool mt_file_create_private(const char *path, mt_error *error);
bool mt_file_write_private(const char *path, mt_bytes content, mt_error *error);
bool mt_file_append_private(const char *path, mt_bytes content, mt_error *error);
bool mt_file_make_private_folder(const char *path, mt_error *error);

/* Makes private the databases and recordings that a server left in a folder, and the folder too
 * unless it holds other things, as a home folder or /tmp does. Skips what is another user's. */
void mt_file_restrict_folder(const char *path);

/* Waits until a file's content, or a folder's names, are on the disk. */
bool mt_file_sync(const char *path, mt_error *error);

#endif
