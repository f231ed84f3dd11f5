#include "system/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is_visible(const struct dirent *entry) {
  return entry->d_name[0] != '.' && strcmp(entry->d_name, "node_modules") != 0;
}

static int by_name(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

mt_listing mt_listing_read(const char *folder) {
  mt_listing found = {0};
  found.count = scandir(folder, &found.entries, is_visible, by_name);
  return found;
}

void mt_listing_free(mt_listing *listing) {
  for (int i = 0; i < listing->count; i++)
    free(listing->entries[i]);
  free((void *)listing->entries);
}

bool mt_path_join(char out[PATH_MAX], const char *folder, const char *name) {
  if (strcmp(folder, ".") == 0)
    return snprintf(out, PATH_MAX, "%s", name) < PATH_MAX;
  return snprintf(out, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}
