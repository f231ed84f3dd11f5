/* The calls that only Linux has. A port to another system starts here. Those that can fail leave
 * the cause in errno. */
#ifndef MT_SYSTEM_PLATFORM_H
#define MT_SYSTEM_PLATFORM_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <time.h>

/* How many cores the process may run on. At least 1. */
int mt_platform_cores(void);

/* Gives each of two files or folders the other's path, in one step. */
bool mt_platform_swap_paths(const char *a, const char *b);

/* As memchr, from the end. */
const void *mt_platform_find_last(const void *bytes, int byte, size_t size);

/* Takes one of `signals`, which must be blocked. False if none came within `timeout` ns. */
bool mt_platform_take_signal(const sigset_t *signals, int64_t timeout);

/* Sends the calling thread the signal `number`, with SI_TIMER and `value` as its sival_ptr, for
 * each `period` ns of CPU that the thread uses. A child of fork doesn't inherit it. */
typedef timer_t mt_cpu_timer;
bool mt_platform_cpu_timer_start(mt_cpu_timer *timer, int number, void *value, int64_t period);
void mt_platform_cpu_timer_stop(mt_cpu_timer timer);

/* A descriptor, or -1, that is readable from its deadline until it is set again. Deadlines are on
 * mt_clock_now, and INT64_MAX is never. */
int mt_platform_timer_open(void);
void mt_platform_timer_set(int timer, int64_t deadline);

/* A descriptor, or -1, that is readable from when it is set until it is cleared. Any thread or
 * signal handler may set it. */
int mt_platform_flag_open(void);
void mt_platform_flag_set(int flag);
void mt_platform_flag_clear(int flag);

/* Each gives a TCP socket that doesn't block and that no child inherits, or -1. */
int mt_platform_tcp_open(int family);
int mt_platform_tcp_accept(int listener, struct sockaddr *address, socklen_t size);

/* The socket stops being writable while the kernel holds `bytes` that it hasn't sent. */
void mt_platform_tcp_limit_unsent(int socket, int bytes);

/* Probes an idle peer, and drops one that acknowledges nothing for `timeout_ms`. */
void mt_platform_tcp_keep_alive(int socket, int idle_seconds, int interval_seconds, int timeout_ms);

/* 0 if unknown. */
uint32_t mt_platform_tcp_round_trip_ms(int socket);

/* A watch is a descriptor, or -1, that is readable while it has news of its sockets. It tells each
 * change once: that more input has come, or that there is room to write again. */
typedef struct mt_socket_news {
  void *owner;
  bool readable, writable;
  bool ended; /* behind any input is the end, or an error */
} mt_socket_news;

enum { MT_SOCKET_NEWS_AT_ONCE = 64 };

int mt_platform_watch_open(void);
bool mt_platform_watch_add(int watch, int socket, void *owner);
void mt_platform_watch_repeat(int watch, int socket, void *owner); /* tells what still holds */
void mt_platform_watch_remove(int watch, int socket);
size_t mt_platform_watch_take(int watch, mt_socket_news news[MT_SOCKET_NEWS_AT_ONCE]);

/* Many datagrams in one system call. Each returns how many, or -1, and never waits. */
typedef struct mmsghdr mt_datagram_header; /* msg_hdr, and the msg_len that was received */
int mt_platform_send_datagrams(int socket, mt_datagram_header *headers, unsigned count);
int mt_platform_receive_datagrams(int socket, mt_datagram_header *headers, unsigned count);

#endif
