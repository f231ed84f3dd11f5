/* The mode's reliable packets across a resume, for a client that said `hello {resume}`. Each end
 * counts those that it gets, and keeps its own until the other has acknowledged them. The counts
 * last as long as the seat on this server. docs/protocol.md has the exchange. */
#ifndef MT_SERVER_LOBBY_RESUME_H
#define MT_SERVER_LOBBY_RESUME_H

#include "server/lobby/seat.h"

/* Sends the room's `joined` with the counts, and then all that is unacknowledged, before the seat
 * is marked as taken. False if the client didn't ask for that, and nothing was sent. */
bool mt_resume_send_joined(mt_lobby_seat *seat, mt_bytes joined);

/* For a reliable message from the room, whether or not the seat has a connection. */
void mt_resume_keep(mt_lobby_seat *seat, mt_bytes message);

/* For a message from the client that has been passed to the room. */
void mt_resume_count(mt_lobby_seat *seat, const mt_message *message);

/* Handles `mt.ack`. */
void mt_resume_acknowledge(mt_session *session, const mt_request *request);

#endif
