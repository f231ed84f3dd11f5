/* What the commands that play recordings share. */
#ifndef MT_CLI_TOOLS_RECORDING_H
#define MT_CLI_TOOLS_RECORDING_H

#include "modes/bundle.h"

bool mt_recording_read(const char *path, mt_buffer *out, mt_error *error);

/* The recorded mode and mods as `folder` has them; a folder of one mode may go by any name. */
mt_bundle *mt_recording_edited_bundle(mt_bytes recording, const char *folder, mt_error *error);

#endif
