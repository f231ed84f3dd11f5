/* The path between one UDP client and a port of the rig, which watches what passes. */
#ifndef MT_TESTS_NET_RELAY_H
#define MT_TESTS_NET_RELAY_H

#include "rig.h"

typedef struct relay {
  uint16_t port; /* for the client to dial */
  int front, back;
  struct sockaddr_in client;
  size_t count, largest;
  size_t lost;            /* the number of one datagram that is lost, from 1 */
  mt_buffer seen, newest; /* all that has passed, and the client's latest */
} relay;

static inline relay relay_to(uint16_t port) {
  relay self = {.front = socket(AF_INET, SOCK_DGRAM, 0), .back = rig_socket(SOCK_DGRAM, port)};
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
  assert_int_equal(bind(self.front, (struct sockaddr *)&address, sizeof address), 0);
  getsockname(self.front, (struct sockaddr *)&address, &(socklen_t){sizeof address});
  self.port = ntohs(address.sin_port);
  return self;
}

static inline bool relay_passes(relay *self, const uint8_t *bytes, size_t size) {
  self->largest = size > self->largest ? size : self->largest;
  mt_buffer_append(&self->seen, bytes, size);
  return ++self->count != self->lost;
}

static inline void relay_pump(relay *self) {
  uint8_t bytes[4096];
  struct sockaddr *client = (struct sockaddr *)&self->client;
  ssize_t size;
  while ((size = recvfrom(self->front, bytes, sizeof bytes, MSG_DONTWAIT, client,
                          &(socklen_t){sizeof self->client})) > 0) {
    mt_buffer_clear(&self->newest);
    mt_buffer_append(&self->newest, bytes, (size_t)size);
    if (relay_passes(self, bytes, (size_t)size))
      send(self->back, bytes, (size_t)size, 0);
  }
  while ((size = recv(self->back, bytes, sizeof bytes, MSG_DONTWAIT)) > 0) {
    if (relay_passes(self, bytes, (size_t)size))
      sendto(self->front, bytes, (size_t)size, 0, client, sizeof self->client);
  }
}

static inline void relay_close(relay *self) {
  close(self->front);
  close(self->back);
  mt_buffer_free(&self->seen);
  mt_buffer_free(&self->newest);
}

#endif
