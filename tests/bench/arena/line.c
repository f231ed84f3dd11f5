#include "line.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>

static bool dial_enet(line *self, uint16_t port) {
  self->host = enet_host_create(NULL, 1, 2, 0, 0);
  if (!self->host ||
      !enet_host_connect(self->host, &(ENetAddress){htonl(INADDR_LOOPBACK), port}, 2, 0))
    return false;
  self->fd = self->host->socket;
  enet_host_flush(self->host);
  return true;
}

bool line_dial(line *self, line_kind kind, uint16_t port, const char *path) {
  self->kind = kind;
  if (kind == LINE_ENET)
    return dial_enet(self, port);
  struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  self->fd = socket(AF_INET, SOCK_STREAM, 0);
  if (self->fd < 0 || connect(self->fd, (struct sockaddr *)&address, sizeof address) != 0)
    return false;
  setsockopt(self->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  if (kind == LINE_WEBSOCKET)
    return dprintf(self->fd,
                   "GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\n"
                   "Connection: Upgrade\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
                   "Sec-WebSocket-Version: 13\r\n\r\n",
                   path) > 0;
  self->open = true;
  self->on_open(self);
  return true;
}

enum { FINAL_BINARY = 0x82, FINAL_PING = 0x89, FINAL_PONG = 0x8a, MASKED = 0x80, SHORT_MOST = 125 };

/* Everything that these clients send is short. */
static void write_frame(line *self, uint8_t opcode, mt_bytes message) {
  static const uint8_t mask[4] = {0x5a, 0x17, 0xc3, 0x88};
  uint8_t frame[8 + SHORT_MOST] = {0};
  size_t size = 4;
  if (message.size > SHORT_MOST)
    abort();
  if (self->kind == LINE_TCP) {
    frame[3] = (uint8_t)message.size;
  } else {
    frame[0] = opcode;
    frame[1] = MASKED | (uint8_t)message.size;
    memcpy(frame + 2, mask, sizeof mask);
    size = 6;
  }
  for (size_t i = 0; i < message.size; i++)
    frame[size++] = message.data[i] ^ (self->kind == LINE_TCP ? 0 : mask[i % 4]);
  self->broken |= send(self->fd, frame, size, MSG_NOSIGNAL | MSG_DONTWAIT) != (ssize_t)size;
}

void line_send(line *self, bool reliable, mt_bytes message) {
  if (self->kind != LINE_ENET) {
    write_frame(self, FINAL_BINARY, message);
    return;
  }
  ENetPacket *packet =
      enet_packet_create(message.data, message.size, reliable ? ENET_PACKET_FLAG_RELIABLE : 0);
  self->broken |= !packet || enet_peer_send(self->host->peers, !reliable, packet) != 0;
  enet_host_flush(self->host);
}

static void read_enet(line *self) {
  ENetEvent event;
  for (int status = enet_host_service(self->host, &event, 0); status > 0;
       status = enet_host_check_events(self->host, &event)) {
    if (event.type == ENET_EVENT_TYPE_RECEIVE) {
      self->on_message(self, mt_bytes_of(event.packet->data, event.packet->dataLength));
      enet_packet_destroy(event.packet);
    } else if (event.type == ENET_EVENT_TYPE_CONNECT) {
      self->open = true;
      self->on_open(self);
      enet_host_flush(self->host);
    } else {
      self->broken = true;
    }
  }
  self->bytes_in = self->host->totalReceivedData;
}

static size_t read_big_endian(mt_reader *reader, int bytes) {
  size_t value = 0;
  while (bytes-- > 0)
    value = value << 8 | mt_read_u8(reader);
  return value;
}

/* False if the next thing hasn't arrived whole. */
static bool take_next(line *self, mt_reader *input) {
  if (!self->open) {
    const uint8_t *end = memmem(input->rest.data, input->rest.size, "\r\n\r\n", 4);
    if (!end)
      return false;
    mt_read_bytes(input, (size_t)(end + 4 - input->rest.data));
    self->open = true;
    self->on_open(self);
    return true;
  }
  mt_reader frame = *input;
  uint8_t opcode = self->kind == LINE_TCP ? FINAL_BINARY : mt_read_u8(&frame);
  size_t size = read_big_endian(&frame, self->kind == LINE_TCP ? 4 : 1);
  if (self->kind == LINE_WEBSOCKET && size > SHORT_MOST)
    size = read_big_endian(&frame, size == SHORT_MOST + 1 ? 2 : 8);
  mt_bytes message = mt_read_bytes(&frame, size);
  if (frame.failed)
    return false;
  *input = frame;
  if (opcode == FINAL_BINARY)
    self->on_message(self, message);
  else if (opcode == FINAL_PING)
    write_frame(self, FINAL_PONG, message);
  else
    self->broken = true;
  return true;
}

void line_read(line *self) {
  if (self->kind == LINE_ENET) {
    read_enet(self);
    return;
  }
  uint8_t bytes[16 << 10];
  ssize_t size = recv(self->fd, bytes, sizeof bytes, MSG_DONTWAIT);
  if (size <= 0) {
    self->broken |= size == 0 || errno != EAGAIN;
    return;
  }
  self->bytes_in += (size_t)size;
  mt_buffer_append(&self->unread, bytes, (size_t)size);
  mt_reader input = mt_reader_of(mt_buffer_bytes(&self->unread));
  while (mt_reader_more(&input) && take_next(self, &input))
    continue;
  if (input.rest.size > 0)
    memmove(self->unread.data, input.rest.data, input.rest.size);
  self->unread.size = input.rest.size;
}
