/* The folder that holds a SQLite store: its lock, and whether its files are still those that were
 * opened. SQLite itself writes on into a file that has been deleted. */
#ifndef MT_STORE_DATA_FOLDER_H
#define MT_STORE_DATA_FOLDER_H

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"

#define MT_DATABASE_FILE "moontick.db"

typedef struct mt_file_id {
  dev_t device;
  ino_t inode; /* 0 for no file */
} mt_file_id;

/* Start with `{.lock = -1}`. */
typedef struct mt_data_folder {
  char path[PATH_MAX];
  char database[PATH_MAX + 32]; /* that file's path; "" when there is no folder */
  int lock;
  mt_file_id database_id, log_id;
} mt_data_folder;

typedef enum mt_data_folder_state {
  MT_DATA_FOLDER_INTACT,
  MT_DATA_FOLDER_DELETED,  /* or moved; all of it, the database, or its log */
  MT_DATA_FOLDER_REPLACED, /* another database is in its place */
} mt_data_folder_state;

/* Makes it if it is missing, and locks it. */
bool mt_data_folder_open(mt_data_folder *folder, const char *path, mt_error *error);
void mt_data_folder_close(mt_data_folder *folder);

/* Makes and locks it again, if it is no longer the folder that was locked. */
bool mt_data_folder_reclaim(mt_data_folder *folder, mt_error *error);

bool mt_data_folder_is_writable(const mt_data_folder *folder);
bool mt_data_folder_has_log(const mt_data_folder *folder);

/* Notes which files SQLite has open, for mt_data_folder_check to compare with. */
void mt_data_folder_note_files(mt_data_folder *folder);
mt_data_folder_state mt_data_folder_check(const mt_data_folder *folder);

/* Deletes the open database's log, which SQLite would otherwise apply to the next database that it
 * finds there. The connection can still read it. */
void mt_data_folder_remove_log(const mt_data_folder *folder);

#endif
