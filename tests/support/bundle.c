#include "support/bundle.h"

mt_bundle *mt_bundle_of_text(const char *init, const char *scripts, mt_error *error) {
  mt_library *library = mt_library_of_files(&(mt_library_file){"test/init.lua", init}, 1,
                                            &(mt_library_options){.scripts = scripts}, error);
  mt_bundle *bundle = library ? mt_bundle_create(library, "test", NULL, 0, error) : NULL;
  mt_library_release(library);
  return bundle;
}
