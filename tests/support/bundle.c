#include "support/bundle.h"

mt_bundle *mt_bundle_of_text(const char *init, const char *scripts, mt_error *error) {
  mt_script_set *library =
      mt_script_set_of_files(&(mt_script_set_file){"test/init.lua", init}, 1,
                             &(mt_script_set_options){.scripts = scripts}, error);
  mt_bundle *bundle = library ? mt_bundle_create(library, "test", NULL, 0, error) : NULL;
  mt_script_set_release(library);
  return bundle;
}
