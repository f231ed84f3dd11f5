/* Frames that came with the request are in the library's hands, and it parses them before the loop
 * next polls. So a handover waits until then, and no longer, or the library would read more.
 * RFC 6455 has a client wait for the answer, so only those that came whole need survive this. */
#include "net/handover.h"

#include <libwebsockets.h>

#include "net/websocket.h"
#include "net/websocket_framer.h"

typedef struct mt_handover {
  struct lws *wsi;
  mt_origin origin;
  mt_buffer early; /* those frames */
  bool continues;  /* they end amid a message */
} handover;

static handover *find(const mt_handovers *self, const struct lws *wsi) {
  MT_EACH (each, &self->waiting) {
    if (each->wsi == wsi)
      return each;
  }
  return NULL;
}

static mt_connection **borrower_of(struct lws *wsi) {
  return lws_wsi_user(wsi);
}

static void close_socket(void *wsi) {
  *borrower_of(wsi) = NULL;
  shutdown(lws_get_socket_fd(wsi), SHUT_RDWR);
  lws_set_timeout(wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
}

static void finish(mt_net *net, handover it) {
  lws_rx_flow_control(it.wsi, false);
  mt_upgrade upgrade = {.fd = lws_get_socket_fd(it.wsi),
                        .tls = mt_tls_adopt(lws_get_ssl(it.wsi)),
                        .origin = it.origin,
                        .early = mt_buffer_bytes(&it.early),
                        .close = close_socket,
                        .owner = it.wsi};
  *borrower_of(it.wsi) = it.early.failed ? NULL : mt_websocket_open(net, &upgrade);
  if (!*borrower_of(it.wsi))
    close_socket(it.wsi);
  mt_buffer_free(&it.early);
}

static void finish_all(uv_prepare_t *before_poll) {
  mt_handovers *self = before_poll->data;
  uv_prepare_stop(before_poll);
  while (self->waiting.count > 0)
    finish(self->net, self->waiting.items[--self->waiting.count]);
}

bool mt_handover_begin(mt_handovers *self, struct lws *wsi, const mt_origin *origin) {
  uv_prepare_start(&self->before_poll, finish_all);
  mt_net_wake(self->net);
  return mt_array_push(&self->waiting, ((handover){.wsi = wsi, .origin = *origin}));
}

void mt_handover_receive(mt_handovers *self, struct lws *wsi, mt_bytes fragment) {
  handover *it = find(self, wsi);
  if (!it)
    return;
  bool last = lws_is_final_fragment(wsi) && lws_remaining_packet_payload(wsi) == 0;
  uint8_t opcode = it->continues ? MT_WEBSOCKET_CONTINUATION : MT_WEBSOCKET_BINARY;
  mt_websocket_append_masked(&it->early, opcode | (last ? MT_WEBSOCKET_FINAL : 0), fragment);
  it->continues = !last;
}

void mt_handover_cancel(mt_handovers *self, struct lws *wsi) {
  /* The library may still act on a frame that came with the request, such as a close. */
  mt_connection **borrower = borrower_of(wsi);
  if (borrower && *borrower)
    mt_websocket_revoke(*borrower);
  handover *it = find(self, wsi);
  if (!it)
    return;
  mt_buffer_free(&it->early);
  *it = self->waiting.items[--self->waiting.count];
}

void mt_handovers_open(mt_handovers *self, mt_net *net) {
  *self = (mt_handovers){.net = net};
  uv_prepare_init(&net->loop, &self->before_poll);
  self->before_poll.data = self;
}

void mt_handovers_close(mt_handovers *self) {
  uv_close((uv_handle_t *)&self->before_poll, NULL);
  MT_EACH (each, &self->waiting)
    mt_buffer_free(&each->early);
  mt_array_free(&self->waiting);
}
