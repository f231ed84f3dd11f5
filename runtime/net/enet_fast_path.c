#include "net/enet_fast_path.h"

#include "base/prefetch.h"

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
  const struct iovec parts[] = {
      {&header, sizeof header}, {&command, sizeof command}, {(void *)message.data, message.size}};
  mt_enet_route_send(link->route, parts, MT_COUNT(parts));
  return true;
}

bool mt_enet_fast_path_receive(mt_enet_link *link, mt_bytes commands) {
  ENetPeer *peer = link->peer;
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
  if (!is_next)
    return false;
  channel->incomingUnreliableSequenceNumber = number;
  mt_connection_receive(&link->connection, MT_UNRELIABLE, message);
  return true;
}

void mt_enet_fast_path_prefetch(const ENetPeer *peer) {
  mt_prefetch(peer, offsetof(ENetPeer, incomingBandwidth));
  mt_prefetch(&peer->mtu, offsetof(ENetPeer, flags) - offsetof(ENetPeer, mtu));
}
