/* Everything that one client or one script can make the server spend has a limit here. */
#ifndef MOONTICK_LIMITS_H
#define MOONTICK_LIMITS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef _WIN32
#define MT_PUBLIC __attribute__((visibility("default")))
#elif defined(MT_BUILDING_DLL)
#define MT_PUBLIC __declspec(dllexport)
#else
#define MT_PUBLIC
#endif

/* X(name, default, meaning). The names are also the config file's. */
#define MT_LIMITS(X)                                                                  \
  X(message_bytes, 16 << 10, "size of a client's message")                            \
  X(message_depth, 8, "nesting in a client's message")                                \
  X(messages_per_second, 300, "messages from one connection")                         \
  X(errors_per_second, 20, "error replies to one connection")                         \
  X(hello_ms, 5000, "time from connecting to hello")                                  \
  X(idle_ms, 10000, "how long a client may give no sign of life")                     \
  X(connections, 16384, "connections in all")                                         \
  X(connections_per_address, 64, "connections from one address")                      \
  X(guests_per_minute, 120, "new guests from one address")                            \
  X(joins_per_minute, 120, "attempts of one player to join or create a room")         \
  X(password_guesses_per_minute, 10, "wrong room passwords from one address")         \
  X(rooms, 4096, "rooms on one server")                                               \
  X(rooms_per_minute, 12, "rooms that one player creates")                            \
  X(address_rooms_per_minute, 96, "rooms that the players of one address create")     \
  X(lists_per_second, 20, "times that one connection lists the rooms")                \
  X(boards_per_second, 10, "leaderboards that one connection asks for")               \
  X(board_readings, 512, "leaderboards being read for all clients together")          \
  X(overload_percent, 85, "how busy the workers may be before new rooms are refused") \
  X(backlog_bytes, 2 << 20, "reliable data waiting for one client")                   \
  X(backlog_ms, 10000, "how long reliable data may wait for one client")              \
  X(http_request_bytes, 64 << 10, "size of an HTTP request's body")                   \
  X(http_request_ms, 5000, "time to send an HTTP request")                            \
  X(seat_hold_ms, 30000, "how long a dropped player's seat is held")                  \
  X(empty_room_ms, 30000, "how long a room with no people stays open")                \
  X(checkpoint_ms, 5000, "time between a room's checkpoints")                         \
  X(rewind_ms, 250, "how far back a shot may be tested")                              \
  X(tick_cpu_ms, 50, "script CPU in one room's tick")                                 \
  X(load_cpu_ms, 1000, "script CPU while a mode's files load")                        \
  X(room_memory_bytes, 64 << 20, "a room's memory, Lua and C together")               \
  X(state_bytes, 8 << 20, "a room's saved state, rewind history aside")               \
  X(profile_bytes, 64 << 10, "one player's profile")                                  \
  X(entities, 20000, "entities in a room")                                            \
  X(timers, 20000, "pending timers in a room")                                        \
  X(pending_requests, 4096, "a room's requests that wait for an answer")              \
  X(reads_per_second, 200, "one room's calls of room:read")                           \
  X(writes_per_second, 100, "one room's calls of room:write")                         \
  X(publishes_per_second, 50, "one room's calls of room:publish")                     \
  X(fetches_per_second, 10, "one room's calls of room:fetch")                         \
  X(storage_value_bytes, 64 << 10, "one value in shared storage")                     \
  X(storage_bytes, 256 << 20, "all the shared storage of one profile")                \
  X(topic_message_bytes, 8 << 10, "the data of one room:publish")                     \
  X(fetch_bytes, 256 << 10, "the body of a room:fetch, and of its reply")             \
  X(emit_depth, 32, "events raised inside each other")                                \
  X(contacts, 100000, "touching pairs in a room")                                     \
  X(snapshot_entities, 2000, "entities in one snapshot; the nearest are kept")        \
  X(packet_bytes, 256 << 10, "size of a packet or a field that a script fills")       \
  X(output_bytes_per_tick, 4 << 20, "what scripts send in one room's tick")           \
  X(log_lines_per_second, 100, "lines that one room's scripts log")                   \
  X(script_file_bytes, 4 << 20, "size of a script file")                              \
  X(asset_bytes, 32 << 20, "size of all the images and sounds of a mode with its mods")

typedef struct mt_limits {
#define MT_LIMIT_MEMBER(name, fallback, meaning) uint32_t name;
  MT_LIMITS(MT_LIMIT_MEMBER)
#undef MT_LIMIT_MEMBER
} mt_limits;

MT_PUBLIC mt_limits mt_limits_defaults(void);

#ifdef __cplusplus
}
#endif

#endif
