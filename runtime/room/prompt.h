/* Lua that is typed at the console's prompt, for a live room or a copy of a recorded one. */
#ifndef MT_ROOM_PROMPT_H
#define MT_ROOM_PROMPT_H

#include "room/room.h"

typedef struct mt_prompt_reply {
  bool ok;
  int line;          /* of the code, where it failed; or 0 */
  mt_buffer printed; /* each line ends with a newline */
  mt_buffer text;    /* its results, or its error */
} mt_prompt_reply;

/* Runs under the room's budget, which must have begun. `reply` starts as zeros. */
void mt_prompt_run(mt_room *room, mt_bytes source, mt_prompt_reply *reply);

/* As the API gives it. */
void mt_prompt_reply_pack(mt_prompt_reply *reply, mt_buffer *out);
void mt_prompt_reply_free(mt_prompt_reply *reply);

#endif
