#include "support/bundle.h"

#include <stdio.h>

#include "modes/compiled.h"

static bool add_file(mt_script_set *set, const mt_script_set_file *file) {
  char name[256], real_path[sizeof name + 16];
  snprintf(name, sizeof name, "%.*s", (int)strcspn(file->name, "/"), file->name);
  snprintf(real_path, sizeof real_path, "memory:/%s", name);
  mt_sources *sources = &set->lib;
  if (strcmp(name, "lib") != 0) {
    mt_folder_data *folder = (mt_folder_data *)mt_script_set_resolve(set, name, NULL);
    if (!folder)
      folder = mt_script_set_add_folder(set, name, name, real_path, MT_FOUND_GIVEN);
    sources = folder ? &folder->sources : NULL;
  }
  return sources &&
         mt_sources_add(sources, file->name, file->name, mt_bytes_of_text(file->text), NULL);
}

mt_script_set *mt_script_set_of_files(const mt_script_set_file *files, size_t count,
                                      const mt_script_set_options *options, mt_error *error) {
  mt_script_set *set = mt_script_set_begin(options ? options->limits : NULL, error);
  bool good = set != NULL;
  for (size_t i = 0; good && i < count; i++)
    good = add_file(set, &files[i]) || mt_fail_memory(error);
  if (good && (!options || mt_script_set_read(set, options, error)) &&
      (mt_script_set_finish(set, NULL) || mt_fail_memory(error)))
    return set;
  mt_script_set_release(set);
  return NULL;
}

mt_bundle *mt_bundle_of_text(const char *init, const char *scripts, mt_error *error) {
  mt_script_set *set = mt_script_set_of_files(&(mt_script_set_file){"test/init.lua", init}, 1,
                                              &(mt_script_set_options){.scripts = scripts}, error);
  mt_bundle *bundle = set ? mt_bundle_create(set, "test", NULL, 0, error) : NULL;
  mt_script_set_release(set);
  return bundle;
}
