#include "server/persistence/gate.h"

#include "server/api/api.h"
#include "server/persistence/restore.h"
#include "server/server.h"

typedef struct held {
  mt_retry retry;
  mt_server *server;
  uint64_t session;         /* either this */
  mt_http_request *request; /* or this */
} held;

static bool must_wait(const mt_server *server) {
  return server->persistence.starting && !server->ending;
}

static bool must_hold(const mt_server *server, const mt_http_request *request) {
  return must_wait(server) &&
         !(mt_restore_is_stuck(server) && strcmp(request->path, "/healthz") == 0);
}

static void release_held(mt_retry *retry) {
  held *it = (held *)retry;
  mt_server *server = it->server;
  if (it->request ? must_hold(server, it->request) : must_wait(server)) {
    mt_persistence_retry(server, retry);
    return;
  }
  mt_session *session = it->request ? NULL : mt_session_find(server, it->session);
  if (session)
    mt_session_proceed(session);
  if (it->request)
    mt_api_handle(server, it->request);
  free(it);
}

static bool hold(mt_server *server, uint64_t session, mt_http_request *request) {
  held *it = malloc(sizeof *it);
  if (!it)
    return false;
  *it = (held){{.again = release_held}, server, session, request};
  mt_persistence_retry(server, &it->retry);
  return true;
}

bool mt_gate_holds_hello(mt_session *session, const mt_request *request) {
  if (!must_wait(session->server))
    return false;
  if (hold(session->server, session->id, NULL))
    mt_session_defer(session, request);
  else
    mt_session_end(session, "overloaded", "the server is out of memory");
  return true;
}

bool mt_gate_holds_http(mt_server *server, mt_http_request *request) {
  return must_hold(server, request) && hold(server, 0, request);
}
