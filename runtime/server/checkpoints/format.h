/* What is stored for a room besides its bundle: the match's options, and the room's saved state.
 *
 * The format is a MessagePack map and then its hash, in 8 bytes. Later versions may add keys; they
 * raise `format` only when an older one must not try. */
#ifndef MT_SERVER_CHECKPOINTS_FORMAT_H
#define MT_SERVER_CHECKPOINTS_FORMAT_H

#include "server/matches/match.h"

/* Its bytes are borrowed. */
typedef struct mt_checkpoint {
  mt_match_options options;
  bool weak_password; /* it is from 1.0, and needs mt_password_strengthen */
  bool paused;
  mt_bytes settings;       /* all that the state was saved under */
  mt_bytes own_settings;   /* those of them that are the room's own */
  bool mixes_settings;     /* it is from 1.0, which didn't tell them apart */
  mt_bytes board_requests; /* only from 1.0: a batch for mt_room_adopt_board_request */
  mt_bytes scores; /* a batch of the MT_EFFECT_SUBMIT that wait for their player's profile */
  mt_bytes state;
  mt_bytes failure; /* in place of a state: why there is none */
} mt_checkpoint;

void mt_checkpoint_write(const mt_checkpoint *checkpoint, mt_buffer *out);
bool mt_checkpoint_read(mt_bytes stored, mt_checkpoint *checkpoint, mt_error *error);

/* Appends the room's own settings. Where they are mixed, those that the mode has now are taken to
 * be the mode's. False when out of memory. */
bool mt_checkpoint_own_settings(const mt_checkpoint *checkpoint, mt_bytes mode_wide,
                                mt_buffer *out);

/* What the store calls a bundle. */
typedef struct mt_bundle_key {
  char text[17];
} mt_bundle_key;

mt_bundle_key mt_checkpoint_bundle_key(const mt_bundle *bundle);

#endif
