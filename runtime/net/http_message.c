#include "net/http_message.h"

#include <libwebsockets.h>

static const struct {
  enum lws_token_indexes token;
  const char *name;
} methods[] = {
    {WSI_TOKEN_GET_URI, "GET"},         {WSI_TOKEN_HEAD_URI, "GET"},
    {WSI_TOKEN_POST_URI, "POST"},       {WSI_TOKEN_PUT_URI, "PUT"},
    {WSI_TOKEN_PATCH_URI, "PATCH"},     {WSI_TOKEN_DELETE_URI, "DELETE"},
    {WSI_TOKEN_OPTIONS_URI, "OPTIONS"}, {WSI_TOKEN_CONNECT, "CONNECT"},
};

/* Appends a header as a string, or with a `fragment` of 0 or more, that part of it. */
static void copy_header(struct lws *wsi, enum lws_token_indexes token, int fragment,
                        mt_buffer *out) {
  int capacity = 2 * lws_hdr_total_length(wsi, token) + 2; /* repeated ones are joined */
  if (!mt_buffer_reserve(out, (size_t)capacity) || !out->data)
    return;
  char *text = (char *)out->data + out->size;
  int size = fragment < 0 ? lws_hdr_copy(wsi, text, capacity, token)
                          : lws_hdr_copy_fragment(wsi, text, capacity, token, fragment);
  out->size += size > 0 ? strnlen(text, (size_t)size) : 0;
  mt_buffer_u8(out, 0);
}

static const char *next_string(const char *text) {
  return text + strlen(text) + 1;
}

mt_http_message *mt_http_message_read(struct lws *wsi) {
  mt_http_message *message = calloc(1, sizeof *message);
  if (!message)
    return NULL;
  size_t method = 0;
  while (method + 1 < MT_COUNT(methods) && lws_hdr_total_length(wsi, methods[method].token) == 0)
    method++;
  mt_http_request *request = &message->request;
  request->method = methods[method].name;
  message->head = methods[method].token == WSI_TOKEN_HEAD_URI;

  mt_buffer *strings = &message->strings;
  copy_header(wsi, methods[method].token, -1, strings);
  copy_header(wsi, WSI_TOKEN_HTTP_AUTHORIZATION, -1, strings);
  copy_header(wsi, WSI_TOKEN_ORIGIN, -1, strings);
  copy_header(wsi, WSI_TOKEN_HOST, -1, strings);
  copy_header(wsi, WSI_TOKEN_X_FORWARDED_FOR, -1, strings);
  message->query_at = strings->size;
  for (int i = 0; lws_hdr_fragment_length(wsi, WSI_TOKEN_HTTP_URI_ARGS, i) > 0; i++)
    copy_header(wsi, WSI_TOKEN_HTTP_URI_ARGS, i, strings);
  if (strings->failed) {
    mt_http_message_free(message);
    return NULL;
  }

  request->path = (const char *)strings->data;
  request->authorization = next_string(request->path);
  message->origin = next_string(request->authorization);
  message->host = next_string(message->origin);
  message->forwarded_for = next_string(message->host);
  message->forwarded = message->forwarded_for[0] ||
                       lws_hdr_total_length(wsi, WSI_TOKEN_HTTP_X_REAL_IP) > 0 ||
                       lws_hdr_total_length(wsi, WSI_TOKEN_HTTP_VIA) > 0 ||
                       lws_hdr_custom_length(wsi, "forwarded:", (int)strlen("forwarded:")) > 0;
  return message;
}

void mt_http_message_free(mt_http_message *message) {
  mt_buffer_free(&message->strings);
  mt_buffer_free(&message->body);
  free(message);
}

const char *mt_http_query(const mt_http_request *request, const char *name) {
  const mt_http_message *message = (const mt_http_message *)request;
  const char *strings = (const char *)message->strings.data;
  size_t size = strlen(name);
  for (size_t at = message->query_at; at < message->strings.size; at += strlen(strings + at) + 1) {
    const char *pair = strings + at;
    if (strncmp(pair, name, size) == 0 && (pair[size] == '=' || pair[size] == '\0'))
      return pair + size + (pair[size] == '=');
  }
  return NULL;
}

static const char *reason_for(int status) {
  static const struct {
    int status;
    const char *reason;
  } reasons[] = {
      {200, "OK"},
      {201, "Created"},
      {202, "Accepted"},
      {204, "No Content"},
      {302, "Found"},
      {304, "Not Modified"},
      {400, "Bad Request"},
      {401, "Unauthorized"},
      {403, "Forbidden"},
      {404, "Not Found"},
      {405, "Method Not Allowed"},
      {408, "Request Timeout"},
      {409, "Conflict"},
      {411, "Length Required"},
      {413, "Content Too Large"},
      {422, "Unprocessable Content"},
      {429, "Too Many Requests"},
      {500, "Internal Server Error"},
      {503, "Service Unavailable"},
  };
  for (size_t i = 0; i < MT_COUNT(reasons); i++)
    if (reasons[i].status == status)
      return reasons[i].reason;
  return "";
}

/* A value is cut at a line break, so that no text can add headers of its own. */
static void write_header(mt_buffer *out, const char *name, const char *value) {
  mt_buffer_printf(out, "%s: %.*s\r\n", name, (int)strcspn(value, "\r\n"), value);
}

void mt_http_response_write(const mt_http_response *response, bool head, mt_buffer *out) {
  mt_buffer_printf(out, "HTTP/1.1 %d %s\r\nConnection: close\r\n", response->status,
                   reason_for(response->status));
  if (response->status != 204 && response->status != 304)
    mt_buffer_printf(out, "Content-Length: %zu\r\n", response->body.size);
  if (response->content_type)
    write_header(out, "Content-Type", response->content_type);
  for (const char *const *header = response->headers; header && *header; header += 2)
    write_header(out, header[0], header[1]);
  mt_buffer_append(out, "\r\n", 2);
  if (!head)
    mt_buffer_append(out, response->body.data, response->body.size);
}
