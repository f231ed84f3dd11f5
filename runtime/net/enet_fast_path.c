#include "net/enet_fast_path.h"

#include "base/batch.h"
#include "base/prefetch.h"
#include "net/datagrams.h"

static bool has_queued(const ENetPeer *peer) {
#if ENET_VERSION >= ENET_VERSION_CREATE(1, 3, 18)
  if (!enet_list_empty(&peer->outgoingSendReliableCommands))
    return true;
#endif
  return !enet_list_empty(&peer->outgoingCommands);
}

bool mt_enet_fast_path_send(const mt_enet_link *link, mt_bytes message) {
  ENetPeer *peer = link->peer;
  size_t size = sizeof(ENetProtocolHeader) + sizeof(ENetProtocolSendUnreliable) + message.size;
  /* What is queued must not be overtaken, and may as well share its datagram. */
  if (peer->channelCount <= MT_ENET_UNRELIABLE || size > peer->mtu || has_queued(peer))
    return false;
  ENetChannel *channel = &peer->channels[MT_ENET_UNRELIABLE];
  if (channel->outgoingUnreliableSequenceNumber == UINT16_MAX)
    return false; /* ENet starts the count again with a reliable packet */

  enet_uint16 header =
      htons(peer->outgoingPeerID | peer->outgoingSessionID << ENET_PROTOCOL_HEADER_SESSION_SHIFT);
  ENetProtocolSendUnreliable command = {
      .header = {ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE, MT_ENET_UNRELIABLE,
                 htons(channel->outgoingReliableSequenceNumber)},
      .unreliableSequenceNumber = htons(++channel->outgoingUnreliableSequenceNumber),
      .dataLength = htons((uint16_t)message.size),
  };
  const ENetBuffer parts[] = {{.data = &header, .dataLength = sizeof header},
                              {.data = &command, .dataLength = sizeof command},
                              {.data = (void *)message.data, .dataLength = message.size}};
  mt_datagrams_add(link->connection.net->datagrams, link->host->sender, &peer->address, parts,
                   MT_COUNT(parts));
  return true;
}

bool mt_enet_fast_path_receive(ENetPeer *peer, mt_bytes commands, mt_buffer *batch) {
  ENetProtocolSendUnreliable command;
  if (commands.size < sizeof command || peer->state != ENET_PEER_STATE_CONNECTED)
    return false;
  memcpy(&command, commands.data, sizeof command);
  mt_bytes message = mt_bytes_of(commands.data + sizeof command, commands.size - sizeof command);
  if (command.header.command != ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE ||
      ntohs(command.dataLength) != message.size || command.header.channelID >= peer->channelCount)
    return false;

  ENetChannel *channel = &peer->channels[command.header.channelID];
  enet_uint16 number = ntohs(command.unreliableSequenceNumber);
  bool is_next =
      ntohs(command.header.reliableSequenceNumber) == channel->incomingReliableSequenceNumber &&
      number > channel->incomingUnreliableSequenceNumber &&
      enet_list_empty(&channel->incomingUnreliableCommands) &&
      enet_list_empty(&peer->dispatchedCommands);
  if (!is_next || !mt_batch_add(batch, 0, peer->incomingPeerID, message))
    return false;
  channel->incomingUnreliableSequenceNumber = number;
  return true;
}

static void prefetch_peer(const ENetPeer *peer) {
  mt_prefetch(peer, offsetof(ENetPeer, incomingBandwidth));
  mt_prefetch(&peer->mtu, offsetof(ENetPeer, flags) - offsetof(ENetPeer, mtu));
}

void mt_enet_fast_path_prefetch_link(const mt_connection *connection) {
  const mt_enet_link *link = (const mt_enet_link *)connection;
  if (link->peer)
    prefetch_peer(link->peer);
  mt_prefetch(link->channels, MT_ENET_CHANNELS * sizeof(ENetChannel));
}

void mt_enet_fast_path_prefetch_senders(const mt_enet_host *host) {
  const mt_datagrams *batch = host->net->datagrams;
  const ENetPeer *senders[MT_DATAGRAMS_AT_ONCE];
  size_t count = 0;
  for (size_t i = 0; i < mt_datagrams_just_read(batch); i++) {
    mt_bytes datagram = mt_datagrams_at(batch, i);
    size_t slot = datagram.size < 2
                      ? SIZE_MAX
                      : (datagram.data[0] << 8 | datagram.data[1]) & ENET_PROTOCOL_MAXIMUM_PEER_ID;
    if (slot >= host->enet->peerCount)
      continue;
    senders[count] = &host->enet->peers[slot];
    prefetch_peer(senders[count++]);
  }
  for (size_t i = 0; i < count; i++) {
    mt_prefetch(senders[i]->channels, MT_ENET_CHANNELS * sizeof(ENetChannel));
    mt_prefetch(senders[i]->data, offsetof(mt_connection, index));
  }
  for (size_t i = 0; i < count; i++) {
    const mt_connection *connection = senders[i]->data;
    mt_prefetch(connection ? connection->data : NULL, MT_CACHE_LINE);
  }
}
