/* Warnings about a script that does what is allowed, but can't have the effect that it is after. */
#ifndef MT_ROOM_ADVICE_H
#define MT_ROOM_ADVICE_H

#include "room/subject.h"

/* Each is given once for a kind, until the next reload. Call them before the write. */
void mt_advise_on_velocity(lua_State *L, const mt_entity *entity, int axis, double value);
void mt_advise_on_position(lua_State *L, mt_entity *entity, mt_vec position);
void mt_advise_on_field(lua_State *L, const mt_entity *entity, const mt_field *field, double value);

#endif
