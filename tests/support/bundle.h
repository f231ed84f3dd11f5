/* A bundle that needs no folder. */
#ifndef MT_TESTS_SUPPORT_BUNDLE_H
#define MT_TESTS_SUPPORT_BUNDLE_H

#include "modes/bundle.h"

/* The mode "test" with this init.lua. `scripts` is as in mt_script_set_options. */
mt_bundle *mt_bundle_of_text(const char *init, const char *scripts, mt_error *error);

#endif
