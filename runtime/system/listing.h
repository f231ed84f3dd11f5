/* The names in a folder, in the order of their bytes, which is the same on every machine. */
#ifndef MT_SYSTEM_LISTING_H
#define MT_SYSTEM_LISTING_H

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>

typedef struct mt_listing {
  struct dirent **entries;
  int count; /* -1 if the folder can't be read, with the cause in errno */
} mt_listing;

/* Leaves out node_modules and hidden files, and so the locks and swap files of editors. */
mt_listing mt_listing_read(const char *folder);
void mt_listing_free(mt_listing *listing);

/* The path of a name in a folder. False if it is too long. */
bool mt_path_join(char out[PATH_MAX], const char *folder, const char *name);

#endif
