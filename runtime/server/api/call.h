/* What the API's routes are written with. Each file of routes has a table, which api.c lists. */
#ifndef MT_SERVER_API_CALL_H
#define MT_SERVER_API_CALL_H

#include "server/api/api.h"
#include "server/context/json.h"

/* One request that has shown the admin token. It is good until it is answered, which must happen
 * exactly once, in its handler or later. */
typedef struct mt_api_call {
  mt_api *api;
  mt_http_request *request;
  json_t *body;       /* an object; an empty one if the request had no body */
  char argument[128]; /* what the route's `*` stood for */
} mt_api_call;

/* A table of these ends with one that has no method. */
typedef struct mt_route {
  const char *method;
  const char *path; /* one of its segments may be a star */
  void (*handle)(mt_api_call *call);
} mt_route;

extern const mt_route mt_api_server_routes[], mt_api_room_routes[], mt_api_inspect_routes[],
    mt_api_player_routes[], mt_api_mode_routes[], mt_api_data_routes[], mt_api_storage_routes[],
    mt_api_node_routes[];

extern const mt_route mt_api_file_routes[], mt_api_source_routes[], mt_api_replay_routes[];

/* Answers to a request that is no call. The second takes the reference. */
void mt_api_respond(mt_http_request *request, int status, const char *type, mt_bytes body);
void mt_api_respond_under(mt_http_request *request, const char *policy, int status,
                          const char *type, mt_bytes body);
void mt_api_respond_json(mt_http_request *request, int status, json_t *reply);
void mt_api_respond_error(mt_http_request *request, const char *code, const char *message);

/* These answer and free the call. They take the reference; NULL stands for out of memory. */
void mt_api_reply(mt_api_call *call, json_t *reply);
void mt_api_reply_with(mt_api_call *call, int status, json_t *reply);

/* Likewise, with a reply that is already JSON text. */
void mt_api_reply_text(mt_api_call *call, mt_bytes json);

/* The code decides the status, as docs/api.md lists them. */
void mt_api_fail(mt_api_call *call, const char *code, const char *format, ...) MT_PRINTF(3);

/* Reads the body as json_unpack does, refusing unknown members. False once it has failed the
 * call. */
bool mt_api_read(mt_api_call *call, const char *format, ...);

/* These fail the call if the store didn't take its request, and if the request failed. */
void mt_api_asked_store(mt_api_call *call, bool asked);
bool mt_api_store_failed(mt_api_call *call, const mt_store_result *result);

/* The match that the argument names. NULL once it has failed the call. */
mt_match *mt_api_match(mt_api_call *call);

json_t *mt_api_room(const mt_api *api, const mt_match *match);
json_t *mt_api_ban(const mt_row *ban);
json_t *mt_api_drawing(mt_room *room, const mt_http_request *request, mt_error *error);
json_t *mt_api_settings(const mt_schema *schema);

/* Sets that member of each SETTING that the packed map of overrides names. */
void mt_api_override(json_t *settings, const char *member, const mt_buffer *overrides);

/* Why the files of that mode, with those mods, were refused; or NULL. */
const char *mt_api_refusal(const mt_api *api, const mt_mode *mode, const mt_mods *mods);

json_t *mt_api_series(const mt_meter *meter, bool with_load);

/* What is wrong with the server's health, or NULL. */
const char *mt_api_problem(const mt_api *api);

/* Appends Prometheus's text format. */
void mt_api_print_metrics(const mt_api *api, mt_buffer *out);

#endif
