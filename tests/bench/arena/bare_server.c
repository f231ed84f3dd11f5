/* The floor for any ENet server: no game, serviced once a tick. It answers each client's latest
 * input with a packet of a snapshot's size. Usage: bench.arena.bare PORT PEERS */
#include <enet/enet.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

enum { TICK_NS = 1000000000 / 30, UPDATE_BYTES = 80, ECHO_BYTES = 2 };

static uint8_t updates[ENET_PROTOCOL_MAXIMUM_PEER_ID][UPDATE_BYTES];

static void receive_all(ENetHost *host) {
  for (ENetEvent event; enet_host_service(host, &event, 0) > 0;) {
    if (event.type == ENET_EVENT_TYPE_CONNECT)
      enet_peer_throttle_configure(event.peer, 5000, ENET_PEER_PACKET_THROTTLE_SCALE, 0);
    if (event.type != ENET_EVENT_TYPE_RECEIVE)
      continue;
    if (event.packet->dataLength >= ECHO_BYTES)
      memcpy(updates[event.peer->incomingPeerID], event.packet->data, ECHO_BYTES);
    enet_packet_destroy(event.packet);
  }
}

static void answer_all(ENetHost *host) {
  for (size_t i = 0; i < host->peerCount; i++) {
    if (host->peers[i].state != ENET_PEER_STATE_CONNECTED)
      continue;
    ENetPacket *packet = enet_packet_create(updates[i], UPDATE_BYTES, 0);
    if (packet && enet_peer_send(&host->peers[i], 1, packet) != 0)
      enet_packet_destroy(packet);
  }
  enet_host_flush(host);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  ENetAddress address = {htonl(INADDR_LOOPBACK), (enet_uint16)strtoul(argv[1], NULL, 10)};
  ENetHost *host = enet_host_create(&address, strtoul(argv[2], NULL, 10), 2, 0, 0);
  if (!host)
    return 1;
  enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, 4 << 20);
  enet_socket_set_option(host->socket, ENET_SOCKOPT_SNDBUF, 4 << 20);
  struct timespec due;
  clock_gettime(CLOCK_MONOTONIC, &due);
  for (;;) {
    receive_all(host);
    answer_all(host);
    due.tv_sec += (due.tv_nsec + TICK_NS) / 1000000000;
    due.tv_nsec = (due.tv_nsec + TICK_NS) % 1000000000;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
  }
}
