#include "server/lobby/unlock.h"

#include "base/hash.h"
#include "server/lobby/seat.h"

_Static_assert((int)MT_STORE_SALT_SIZE == (int)MT_PASSWORD_SALT_SIZE, "the store keeps the salt");

typedef struct unlocking {
  mt_hashing hashing;
  mt_lobby *lobby;
  uint64_t session, request;
} unlocking;

static void resalt_rooms(const mt_lobby *lobby, const mt_password *from, const mt_password *to) {
  MT_EACH (match, &lobby->matches->list) {
    if (mt_password_equal(&(*match)->options.password, from)) {
      (*match)->options.password = *to;
      if (lobby->directory)
        lobby->directory->relist(lobby->directory_context, *match);
    }
  }
}

static void on_hashed(mt_hashing *hashing, bool hashed) {
  unlocking *pending = (unlocking *)hashing;
  for (size_t i = 0; hashed && i < MT_HASHING_MOST_FOREIGN; i++)
    if (hashing->foreign[i].set)
      resalt_rooms(pending->lobby, &hashing->foreign[i], &hashing->password);
  mt_session *session = mt_session_find(pending->lobby, pending->session);
  if (session && hashed) {
    session->password = hashing->password;
    session->hashed_request = pending->request;
    mt_session_proceed(session);
  } else if (session && !pending->lobby->context->stopping) {
    mt_lobby_disconnect(session, "overloaded", "the server is out of memory");
  }
  free(pending);
}

static void list_foreign(const mt_lobby *lobby, const mt_request *request, const mt_match *room,
                         mt_hashing *hashing) {
  bool by_mode = mt_bytes_is(request->name, "join_room");
  mt_bytes mode = mt_map_bytes(request->fields, "mode");
  size_t count = 0;
  MT_EACH (match, &lobby->matches->list) {
    const mt_match_options *options = &(*match)->options;
    if (count < MT_HASHING_MOST_FOREIGN &&
        (room ? strcmp(options->id, room->options.id) == 0
              : by_mode && mt_bytes_is(mode, options->mode)) &&
        mt_password_is_foreign(&options->password, hashing->password.salt))
      hashing->foreign[count++] = options->password;
  }
}

bool mt_unlock(mt_session *session, const mt_request *request, const mt_match *room) {
  mt_lobby *lobby = session->lobby;
  mt_bytes text = mt_map_bytes(request->fields, "password");
  uint64_t fingerprint = mt_hash(request->whole) | 1;
  if (session->hashed_request == fingerprint) /* a request may come by several times */
    return true;
  session->password = (mt_password){0};
  session->hashed_request = 0;
  if (text.size == 0)
    return true;

  unlocking *pending = malloc(sizeof *pending);
  if (pending) {
    const mt_connection *from = session->connection;
    uint64_t address = mt_connection_is_exempt(from) ? 0 : mt_connection_address_key(from);
    *pending =
        (unlocking){{.address = address, .done = on_hashed}, lobby, session->id, fingerprint};
    mt_store_salt(lobby->context->store, pending->hashing.password.salt);
    mt_buffer_append(&pending->hashing.text, text.data, text.size);
    list_foreign(lobby, request, room, &pending->hashing);
  }
  if (pending && mt_hasher_add(&lobby->matches->hasher, &pending->hashing)) {
    mt_session_defer(session, request);
  } else {
    free(pending);
    mt_session_refuse(session, "overloaded", request->name,
                      "too many passwords are being checked; try again shortly");
  }
  return false;
}
