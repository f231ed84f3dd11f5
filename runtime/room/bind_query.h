/* room:raycast and room:query. The world answers first, and a script's filter runs afterwards on a
 * copy of the answer, so it may spawn, destroy and ask again. */
#ifndef MT_ROOM_BIND_QUERY_H
#define MT_ROOM_BIND_QUERY_H

#include <lua.h>

int mt_query_raycast(lua_State *L);
int mt_query_region(lua_State *L);

/* room:entities, which takes kinds as they do. */
int mt_query_entities(lua_State *L);

#endif
