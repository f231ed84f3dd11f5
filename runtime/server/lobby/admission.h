/* The way from a reserved seat into the room. It waits until the store has the player's leaving of
 * their last room, takes their one seat in the cluster, and loads their ticket and profile. So a
 * profile is in one room at a time, and never older than what another room did with it. */
#ifndef MT_SERVER_LOBBY_ADMISSION_H
#define MT_SERVER_LOBBY_ADMISSION_H

#include "server/lobby/seat.h"

struct mt_admission {
  mt_retry retry;
  char room[MT_ROOM_ID_SIZE];
  mt_lobby *lobby;
  uint32_t player, epoch;
  int64_t give_up_at;
};

/* Starts a join for a session whose player has no seat. The session waits until it has been sent
 * `joined` or an error. `data` may be NULL. */
void mt_admission_start(mt_session *session, mt_match *match, const msgpack_object *data);

/* The same for someone whose ticket leads to the match, or from it. If that fails, the seat just
 * ends. `session` may be NULL. */
void mt_admission_start_traveller(mt_lobby *lobby, mt_match *match, uint32_t player,
                                  mt_session *session);

/* The answer to the directory's `claim_seat`. False if the seat had ended meanwhile. */
typedef enum mt_claim { MT_CLAIM_GRANTED, MT_CLAIM_TAKEN_ELSEWHERE, MT_CLAIM_FAILED } mt_claim;
bool mt_admission_claimed(mt_admission *pending, mt_claim claim);

#endif
