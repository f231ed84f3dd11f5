#include "net/enet_fast_path.h"

#include "base/prefetch.h"

static bool has_queued(const ENetPeer *peer) {
#if ENET_VERSION >= ENET_VERSION_CREATE(1, 3, 18)
  if (!enet_list_empty(&peer->outgoingSendReliableCommands))
    return true;
#endif
  return !enet_list_empty(&peer->outgoingCommands);
}

/* Sends a datagram of the answer that is owed, if one is, and then a command and its data. */
static void send_datagram(mt_enet_link *link, mt_bytes command, mt_bytes data) {
  const ENetPeer *peer = link->peer;
  enet_uint16 header =
      htons(peer->outgoingPeerID | peer->outgoingSessionID << ENET_PROTOCOL_HEADER_SESSION_SHIFT);
  const struct iovec parts[] = {{&header, sizeof header},
                                {&link->answer, link->owes_answer ? sizeof link->answer : 0},
                                {(void *)command.data, command.size},
                                {(void *)data.data, data.size}};
  link->owes_answer = false;
  mt_enet_route_send(link->route, parts, MT_COUNT(parts));
}

void mt_enet_fast_path_flush(mt_enet_link *link) {
  if (link->owes_answer)
    send_datagram(link, (mt_bytes){0}, (mt_bytes){0});
}

bool mt_enet_fast_path_send(mt_enet_link *link, mt_bytes message) {
  ENetPeer *peer = link->peer;
  size_t size = sizeof(ENetProtocolHeader) + sizeof link->answer +
                sizeof(ENetProtocolSendUnreliable) + message.size;
  /* What is queued must not be overtaken, and may as well share its datagram. */
  if (peer->channelCount <= MT_ENET_UNRELIABLE || size > peer->mtu || has_queued(peer))
    return false;
  ENetChannel *channel = &peer->channels[MT_ENET_UNRELIABLE];
  if (channel->outgoingUnreliableSequenceNumber == UINT16_MAX)
    return false; /* ENet starts the count again with a reliable packet */

  ENetProtocolSendUnreliable command = {
      .header = {ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE, MT_ENET_UNRELIABLE,
                 htons(channel->outgoingReliableSequenceNumber)},
      .unreliableSequenceNumber = htons(++channel->outgoingUnreliableSequenceNumber),
      .dataLength = htons((uint16_t)message.size),
  };
  send_datagram(link, mt_bytes_of(&command, sizeof command), message);
  return true;
}

/* Reads the next command, if its first byte is `kind`. */
static bool read_command(mt_reader *commands, unsigned kind, void *command, size_t size) {
  if (commands->rest.size < size || commands->rest.data[0] != kind)
    return false;
  memcpy(command, mt_read_bytes(commands, size).data, size);
  return true;
}

/* Whether ENet would hand it out at once. */
static bool is_next(const ENetPeer *peer, const ENetProtocolSendUnreliable *command) {
  if (command->header.channelID >= peer->channelCount)
    return false;
  const ENetChannel *channel = &peer->channels[command->header.channelID];
  return ntohs(command->header.reliableSequenceNumber) == channel->incomingReliableSequenceNumber &&
         ntohs(command->unreliableSequenceNumber) > channel->incomingUnreliableSequenceNumber &&
         enet_list_empty(&channel->incomingUnreliableCommands) &&
         enet_list_empty(&peer->dispatchedCommands);
}

static void owe_answer(mt_enet_link *link, const ENetProtocolPing *ping, mt_bytes sent_time) {
  mt_enet_fast_path_flush(link);
  link->answer = (ENetProtocolAcknowledge){
      .header = {ENET_PROTOCOL_COMMAND_ACKNOWLEDGE, ping->header.channelID,
                 ping->header.reliableSequenceNumber},
      .receivedReliableSequenceNumber = ping->header.reliableSequenceNumber};
  memcpy(&link->answer.receivedSentTime, sent_time.data, sizeof(enet_uint16));
  link->owes_answer = true;
  mt_connection_flush_with_others(&link->connection);
}

bool mt_enet_fast_path_receive(mt_enet_link *link, mt_bytes sent_time, mt_bytes commands) {
  enum { PING = ENET_PROTOCOL_COMMAND_PING | ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE };
  ENetPeer *peer = link->peer;
  mt_reader rest = mt_reader_of(commands);
  ENetProtocolSendUnreliable command;
  ENetProtocolPing ping;
  bool has_message =
      read_command(&rest, ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE, &command, sizeof command);
  mt_bytes message = mt_read_bytes(&rest, has_message ? ntohs(command.dataLength) : 0);
  bool has_ping =
      !rest.failed && sent_time.size > 0 && read_command(&rest, PING, &ping, sizeof ping);
  if (rest.failed || rest.rest.size > 0 || peer->state != ENET_PEER_STATE_CONNECTED ||
      (has_message && !is_next(peer, &command)))
    return false;
  if (has_ping)
    owe_answer(link, &ping, sent_time);
  if (has_message) {
    peer->channels[command.header.channelID].incomingUnreliableSequenceNumber =
        ntohs(command.unreliableSequenceNumber);
    mt_connection_receive(&link->connection, MT_UNRELIABLE, message);
  }
  return true;
}

void mt_enet_fast_path_prefetch(const ENetPeer *peer) {
  mt_prefetch(peer, offsetof(ENetPeer, incomingBandwidth));
  mt_prefetch(&peer->mtu, offsetof(ENetPeer, flags) - offsetof(ENetPeer, mtu));
}
