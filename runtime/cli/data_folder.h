/* Where `moontick run` keeps its data when it isn't told: under the XDG state home, in a folder for
 * each set of served folders. */
#ifndef MT_CLI_DATA_FOLDER_H
#define MT_CLI_DATA_FOLDER_H

#include "server/context/config.h"

/* Sets the config's `data`, and makes the folder above it. Call it before `scripts` is given its
 * default, so that the bundled modes keep their data wherever the program is moved. */
bool mt_data_folder_choose(mt_config *config, mt_error *error);

/* The same, but only if an earlier run has left a database there; it makes nothing. The store then
 * refuses a Redis that would hide its players. */
bool mt_data_folder_choose_if_used(mt_config *config, mt_error *error);

#endif
