/* Cues are what a script has clients play or show for a moment: a sound, a sprite's clip. Each goes
 * as a packet that modes/lua/assets.lua declares, and leaves nothing in the room's state. */
#ifndef MT_ROOM_BIND_CUE_H
#define MT_ROOM_BIND_CUE_H

#include "room/internal.h"

/* These are room:play, player:play and entity:animate. */
int mt_cue_play_to_room(lua_State *L);
int mt_cue_play_to_player(lua_State *L);
int mt_cue_animate(lua_State *L);

#endif
