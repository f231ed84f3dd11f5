#include "store/data_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/file.h"

typedef struct side_file {
  char path[PATH_MAX + 64];
} side_file;

static side_file beside(const mt_data_folder *folder, const char *suffix) {
  side_file file;
  snprintf(file.path, sizeof file.path, "%s%s", folder->database, suffix);
  return file;
}

static mt_file_id id_of(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? (mt_file_id){status.st_dev, status.st_ino} : (mt_file_id){0};
}

static bool is_same(mt_file_id a, mt_file_id b) {
  return a.device == b.device && a.inode == b.inode;
}

static bool take_lock(mt_data_folder *folder, const char *path, mt_error *error) {
  if (!mt_file_make_private_folder(path, error))
    return false;
  int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0) {
    mt_data_folder_close(folder);
    folder->lock = lock;
    return true;
  }
  if (errno == EWOULDBLOCK)
    mt_error_set(error,
                 "the data folder %s is in use by another server; stop that one, "
                 "or choose another folder with --data",
                 path);
  else
    mt_error_set(error, "can't lock the folder %s: %s", path, strerror(errno));
  if (lock >= 0)
    close(lock);
  return false;
}

bool mt_data_folder_open(mt_data_folder *folder, const char *path, mt_error *error) {
  if (!take_lock(folder, path, error))
    return false;
  /* A program that embeds the server may change its working directory. */
  if (!realpath(path, folder->path))
    return mt_fail(error, "can't use the folder %s: %s", path, strerror(errno));
  snprintf(folder->database, sizeof folder->database, "%s/" MT_DATABASE_FILE, folder->path);
  /* SQLite would take a file this short for a new one, and delete the log. */
  struct stat status;
  off_t size = stat(folder->database, &status) == 0 ? status.st_size : 0;
  if (size == 1 || (size == 0 && mt_data_folder_has_log(folder)))
    return mt_fail(error,
                   "%s is damaged (cut short or missing); put a backup in its place and "
                   "remove %s-wal, or move the folder away",
                   folder->database, folder->database);
  /* SQLite gives the files beside it the same permissions. If this fails, it says why itself. */
  mt_file_create_private(folder->database, NULL);
  return true;
}

void mt_data_folder_close(mt_data_folder *folder) {
  if (folder->lock >= 0)
    close(folder->lock);
  folder->lock = -1;
}

bool mt_data_folder_reclaim(mt_data_folder *folder, mt_error *error) {
  struct stat locked;
  return (fstat(folder->lock, &locked) == 0 &&
          is_same(id_of(folder->path), (mt_file_id){locked.st_dev, locked.st_ino})) ||
         take_lock(folder, folder->path, error);
}

bool mt_data_folder_is_writable(const mt_data_folder *folder) {
  return faccessat(folder->lock, ".", W_OK, AT_EACCESS) == 0 &&
         (faccessat(folder->lock, MT_DATABASE_FILE, W_OK, AT_EACCESS) == 0 || errno == ENOENT);
}

bool mt_data_folder_has_log(const mt_data_folder *folder) {
  struct stat status;
  return fstatat(folder->lock, MT_DATABASE_FILE "-wal", &status, 0) == 0 && status.st_size > 0;
}

void mt_data_folder_note_files(mt_data_folder *folder) {
  folder->database_id = id_of(folder->database);
  folder->log_id = id_of(beside(folder, "-wal").path);
}

mt_data_folder_state mt_data_folder_check(const mt_data_folder *folder) {
  if (!folder->database_id.inode)
    return MT_DATA_FOLDER_INTACT;
  mt_file_id database = id_of(folder->database);
  if (!database.inode)
    return errno == ENOENT || errno == ENOTDIR ? MT_DATA_FOLDER_DELETED : MT_DATA_FOLDER_INTACT;
  if (!is_same(database, folder->database_id))
    return MT_DATA_FOLDER_REPLACED;
  return !folder->log_id.inode || is_same(id_of(beside(folder, "-wal").path), folder->log_id)
             ? MT_DATA_FOLDER_INTACT
             : MT_DATA_FOLDER_DELETED;
}

void mt_data_folder_remove_log(const mt_data_folder *folder) {
  side_file log = beside(folder, "-wal");
  if (folder->log_id.inode && is_same(id_of(log.path), folder->log_id)) {
    unlink(log.path);
    unlink(beside(folder, "-shm").path);
  }
}
