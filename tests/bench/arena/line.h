/* One benchmark client's socket to a server on loopback. It isn't built on net/, so that every
 * server meets the same stranger, and so that bytes are counted as the socket sees them. */
#ifndef MT_BENCH_LINE_H
#define MT_BENCH_LINE_H

#include <enet/enet.h>

#include "base/buffer.h"

typedef enum line_kind { LINE_ENET, LINE_WEBSOCKET, LINE_TCP } line_kind;

typedef struct line line;
struct line {
  void (*on_open)(line *self);
  void (*on_message)(line *self, mt_bytes message);
  line_kind kind;
  int fd;
  bool open, broken;
  ENetHost *host;
  mt_buffer unread;
  uint64_t bytes_in; /* with ENet's and WebSocket's headers, without the kernel's */
};

/* `path` is a WebSocket's. */
bool line_dial(line *self, line_kind kind, uint16_t port, const char *path);
void line_read(line *self);
void line_send(line *self, bool reliable, mt_bytes message);

#endif
