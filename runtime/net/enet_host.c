#include "net/enet_host.h"

#include <enet/time.h>
#include <errno.h>
#include <fcntl.h>

#include "base/batch.h"
#include "net/datagrams.h"
#include "net/enet_fast_path.h"

enum {
  SOCKET_BUFFER_BYTES = 4 << 20, /* ENet's 256 KiB holds only some 600 small datagrams */
  OVERSIZE_BYTES = 256 << 10, /* how far past the limit a packet is still received, and refused */
  SERVICE_DATAGRAMS = 256,    /* where enet_host_service stops reading */
  MOST_SERVICES = 64,         /* in one read */
};

mt_origin mt_enet_origin(ENetAddress address) {
  return mt_address_origin(
      &(mt_address){.v4 = {.sin_family = AF_INET, .sin_addr = {address.host}}});
}

static bool is_half_open(const ENetPeer *peer) {
  return peer->state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT;
}

static void drop_half_open(mt_enet_host *host, ENetPeer *peer) {
  host->net->counters.half_open_drops++;
  enet_peer_reset(peer);
}

/* Every service and flush walks all slots, and ENet clears all 2 MB of them up front. So a host
 * starts with none, and each is set up here, as enet_host_create would, when it is first needed. */
static ENetPeer *add_slot(mt_enet_host *host) {
  ENetPeer *peer = &host->enet->peers[host->enet->peerCount++];
  if (host->enet->peerCount <= host->prepared)
    return peer;
  *peer = (ENetPeer){.host = host->enet,
                     .incomingPeerID = (enet_uint16)host->prepared++,
                     .outgoingSessionID = 0xFF,
                     .incomingSessionID = 0xFF};
  enet_list_clear(&peer->acknowledgements);
  enet_list_clear(&peer->sentReliableCommands);
  enet_list_clear(&peer->outgoingCommands);
  enet_list_clear(&peer->dispatchedCommands);
#if ENET_VERSION >= ENET_VERSION_CREATE(1, 3, 18)
  enet_list_clear(&peer->outgoingSendReliableCommands);
#else
  enet_list_clear(&peer->sentUnreliableCommands);
#endif
  enet_peer_reset(peer);
  return peer;
}

/* Sees that a connect finds a slot, unless its sender has too many half-open already. A half-open
 * connect raises no event, and would otherwise keep its slot from real players for 31 s. */
static bool free_a_slot(mt_enet_host *host) {
  ENetHost *enet = host->enet;
  ENetPeer *vacant = NULL, *oldest = NULL;
  size_t from_sender = 0;
  for (ENetPeer *peer = enet->peers; peer < enet->peers + enet->peerCount; peer++) {
    if (!vacant && peer->state == ENET_PEER_STATE_DISCONNECTED)
      vacant = peer;
    if (!is_half_open(peer))
      continue;
    from_sender += peer->address.host == enet->receivedAddress.host;
    if (!oldest || ENET_TIME_LESS(host->connect_times[peer->incomingPeerID],
                                  host->connect_times[oldest->incomingPeerID]))
      oldest = peer;
  }
  mt_origin origin = mt_enet_origin(enet->receivedAddress);
  if (mt_net_limits_origin(host->net, &origin) &&
      from_sender >= host->net->limits.connections_per_address) {
    host->net->counters.half_open_drops++;
    return false;
  }
  if (!vacant && enet->peerCount < MT_ENET_SLOTS)
    vacant = add_slot(host);
  if (!vacant && oldest) {
    drop_half_open(host, oldest);
    vacant = oldest;
  }
  if (vacant)
    host->connect_times[vacant->incomingPeerID] = enet->serviceTime;
  mt_net_start_sweeping(host->net);
  return true;
}

/* Reads a datagram's first command that is no acknowledgement, and returns its kind. */
static unsigned first_command(mt_reader commands, ENetProtocol *command) {
  while (mt_reader_more(&commands)) {
    unsigned kind = commands.rest.data[0] & ENET_PROTOCOL_COMMAND_MASK;
    if (kind == ENET_PROTOCOL_COMMAND_NONE || kind >= ENET_PROTOCOL_COMMAND_COUNT)
      break;
    mt_bytes bytes = mt_read_bytes(&commands, enet_protocol_command_size((enet_uint8)kind));
    if (!bytes.data)
      break;
    memcpy(command, bytes.data, bytes.size);
    if (kind != ENET_PROTOCOL_COMMAND_ACKNOWLEDGE)
      return kind;
  }
  return ENET_PROTOCOL_COMMAND_NONE;
}

/* At a disconnect ENet throws away what has arrived since it last handed packets out. */
static void rescue_packets(mt_enet_host *host, ENetPeer *peer) {
  for (ENetPacket *packet; (packet = enet_peer_receive(peer, NULL)); enet_packet_destroy(packet))
    mt_batch_add(&host->rescued, 0, peer->incomingPeerID,
                 mt_bytes_of(packet->data, packet->dataLength));
}

/* ENet's own test of the datagram in hand, given its header. */
static bool is_from(const ENetPeer *peer, unsigned flags) {
  unsigned session = (unsigned)peer->incomingSessionID << ENET_PROTOCOL_HEADER_SESSION_SHIFT;
  return peer->address.host == peer->host->receivedAddress.host &&
         peer->address.port == peer->host->receivedAddress.port &&
         (flags & (ENET_PROTOCOL_HEADER_SESSION_MASK | ENET_PROTOCOL_HEADER_FLAG_COMPRESSED)) ==
             session;
}

/* Sees each datagram before ENet does, and returns 1 to drop it. */
static int intercept(ENetHost *enet, ENetEvent *event) {
  (void)event;
  mt_enet_host *host = enet->compressor.context;
  mt_enet_fast_path_prefetch_senders(host);
  mt_reader datagram = mt_reader_of(mt_bytes_of(enet->receivedData, enet->receivedDataLength));
  mt_bytes header = mt_read_bytes(&datagram, 2);
  if (datagram.failed) {
    host->net->counters.bad_datagrams++;
    return 1;
  }
  unsigned flags = (unsigned)header.data[0] << 8 | header.data[1];
  unsigned slot = flags & ENET_PROTOCOL_MAXIMUM_PEER_ID;
  if (slot == ENET_PROTOCOL_MAXIMUM_PEER_ID)
    return !host->connect_times || !free_a_slot(host);

  if (flags & ENET_PROTOCOL_HEADER_FLAG_SENT_TIME)
    mt_read_bytes(&datagram, 2);
  ENetPeer *peer = slot < enet->peerCount ? &enet->peers[slot] : NULL;
  if (!peer || !peer->data || !is_from(peer, flags))
    return 0;
  if (mt_enet_fast_path_receive(peer, datagram.rest, &host->fast_path))
    return 1;
  /* A disconnect or a full fragment shares its datagram with nothing but acknowledgements. */
  ENetProtocol command;
  unsigned kind = first_command(datagram, &command);
  if (kind == ENET_PROTOCOL_COMMAND_DISCONNECT)
    rescue_packets(host, peer);
  /* ENet answers a packet over its limit with silence, and the sender would wait for ever. */
  if (kind == ENET_PROTOCOL_COMMAND_SEND_FRAGMENT &&
      ntohl(command.sendFragment.totalLength) > enet->maximumPacketSize)
    ((mt_enet_link *)peer->data)->overrun = true;
  return 0;
}

static void deliver(mt_enet_host *host, mt_buffer *batch, mt_delivery delivery) {
  mt_reader messages = mt_reader_of(mt_buffer_bytes(batch));
  for (mt_item item; mt_batch_next(&messages, &item);)
    mt_connection_receive(host->enet->peers[item.id].data, delivery, item.data);
  mt_buffer_clear(batch);
}

/* False once the socket is empty. */
static bool service_once(mt_enet_host *host) {
  mt_datagrams *batch = host->net->datagrams;
  enet_uint32 received = host->enet->totalReceivedPackets;
  ENetEvent event;
  mt_datagrams_begin(batch, host->sender);
  int status = enet_host_service(host->enet, &event, 0);
  mt_datagrams_end();
  /* One datagram that is too large is enough for an error, so it is no reason to stop. */
  host->net->counters.bad_datagrams += status < 0;
  bool cut_short = status < 0 || (status > 0 && event.type != ENET_EVENT_TYPE_RECEIVE) ||
                   host->enet->totalReceivedPackets - received >= SERVICE_DATAGRAMS;
  deliver(host, &host->fast_path, MT_UNRELIABLE);
  deliver(host, &host->rescued, MT_RELIABLE);
  if (status > 0)
    host->on_event(host, &event);
  /* Unlike another service, this walks no slots. */
  while (enet_host_check_events(host->enet, &event) > 0)
    host->on_event(host, &event);
  return cut_short;
}

void mt_enet_host_service(mt_enet_host *host) {
  mt_datagrams *batch = host->net->datagrams;
  mt_datagrams_allow_reads(batch, true);
  int services = 1;
  while (service_once(host) && services < MOST_SERVICES)
    services++;
  mt_datagrams_allow_reads(batch, false);
  while (mt_datagrams_waiting(batch))
    service_once(host);
}

void mt_enet_host_flush(mt_enet_host *host) {
  if (!host->unflushed)
    return;
  host->unflushed = false;
  mt_datagrams_begin(host->net->datagrams, host->sender);
  enet_host_flush(host->enet);
  mt_datagrams_end();
}

bool mt_enet_peer_is_overdue(const ENetPeer *peer, enet_uint32 now) {
  if (!enet_list_empty(&peer->sentReliableCommands))
    return ENET_TIME_GREATER_EQUAL(now, peer->nextTimeout);
  return ENET_TIME_DIFFERENCE(now, peer->lastReceiveTime) >= peer->pingInterval;
}

static bool sweep(mt_part *part, int64_t now) {
  (void)now;
  mt_enet_host *host = (mt_enet_host *)part;
  ENetHost *enet = host->enet;
  /* A service has seen to the resends and pings, and the rest can wait. */
  bool busy = host->serviced;
  host->serviced = false;
  if (busy && host->net->sweeps % MT_SWEEPS_PER_ROUND != 0)
    return true;
  enet_uint32 time = enet_time_get();
  bool overdue = false;
  size_t in_use = 0;
  for (size_t slot = 0; slot < enet->peerCount; slot++) {
    ENetPeer *peer = &enet->peers[slot];
    if (is_half_open(peer) &&
        ENET_TIME_DIFFERENCE(time, host->connect_times[slot]) > host->net->limits.hello_ms)
      drop_half_open(host, peer);
    if (peer->state == ENET_PEER_STATE_DISCONNECTED)
      continue;
    in_use = slot + 1;
    overdue |= mt_enet_peer_is_overdue(peer, time);
  }
  enet->peerCount = in_use;
  if (overdue)
    mt_enet_host_service(host);
  return enet->peerCount > 0;
}

static void on_readable(uv_poll_t *poll, int status, int events) {
  (void)status, (void)events;
  mt_enet_host *host = poll->data;
  host->serviced = true;
  mt_enet_host_service(host);
}

mt_enet_host *mt_enet_host_create(mt_net *net, void (*on_event)(mt_enet_host *, const ENetEvent *),
                                  mt_error *error) {
  if (!net->datagrams)
    net->datagrams = mt_datagrams_create();
  mt_enet_host *host = net->datagrams ? calloc(1, sizeof *host) : NULL;
  ENetHost *enet = host ? enet_host_create(NULL, 1, MT_ENET_CHANNELS, 0, 0) : NULL;
  if (!enet || uv_poll_init(&net->loop, &host->poll, enet->socket) != 0) {
    mt_error_set(error, "can't open a UDP socket: %s", strerror(errno));
    if (enet)
      enet_host_destroy(enet);
    free(host);
    return NULL;
  }
  host->net = net;
  host->enet = enet;
  host->sender = enet->socket;
  host->on_event = on_event;
  host->poll.data = host;
  uv_poll_start(&host->poll, UV_READABLE, on_readable);

  fcntl(enet->socket, F_SETFD, FD_CLOEXEC);
  mt_socket_set(enet->socket, SOL_SOCKET, SO_RCVBUF, SOCKET_BUFFER_BYTES);
  mt_socket_set(enet->socket, SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER_BYTES);
  int granted = 0;
  getsockopt(enet->socket, SOL_SOCKET, SO_RCVBUF, &granted, &(socklen_t){sizeof granted});
  net->counters.udp_buffer_bytes = (size_t)granted / 2; /* Linux reports double */

  /* Both are 32 MiB unless lowered, which any peer could make us allocate. */
  enet->maximumPacketSize = (size_t)net->limits.message_bytes + OVERSIZE_BYTES;
  enet->maximumWaitingData = 2 * enet->maximumPacketSize;
  /* A host has no pointer for its user, but this one is unused while nothing compresses. */
  enet->compressor.context = host;
  enet->intercept = intercept;
  return host;
}

static void on_closed(uv_handle_t *handle) {
  free(handle->data);
}

void mt_enet_host_destroy(mt_enet_host *host) {
  mt_datagrams_send(host->net->datagrams); /* while its socket is still open */
  mt_buffer_free(&host->fast_path);
  mt_buffer_free(&host->rescued);
  uv_close((uv_handle_t *)&host->poll, on_closed);
  enet_host_destroy(host->enet);
  free(host->connect_times);
}

/* A held net is read at every tick anyway, and a socket that is watched costs the kernel a look at
 * its watchers for each datagram, in or out. */
static void before_read(mt_part *part) {
  mt_enet_host *host = (mt_enet_host *)part;
  bool watched = uv_is_active((uv_handle_t *)&host->poll);
  if (host->net->held && watched)
    uv_poll_stop(&host->poll);
  else if (!host->net->held && !watched)
    uv_poll_start(&host->poll, UV_READABLE, on_readable);
  if (host->net->held)
    on_readable(&host->poll, 0, UV_READABLE);
}

static void destroy(mt_part *part) {
  mt_enet_host_destroy((mt_enet_host *)part);
}

bool mt_enet_host_listen(mt_enet_host *host) {
  host->connect_times = malloc(MT_ENET_SLOTS * sizeof *host->connect_times);
  ENetPeer *peers = host->connect_times ? enet_malloc(MT_ENET_SLOTS * sizeof *peers) : NULL;
  if (!peers)
    return false;
  enet_free(host->enet->peers);
  host->enet->peers = peers;
  host->enet->peerCount = 0;
  host->part = (mt_part){.sweep = sweep, .destroy = destroy, .before_read = before_read};
  mt_net_add_part(host->net, &host->part);
  return true;
}
