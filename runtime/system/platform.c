#include "system/platform.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid /* glibc before 2.41 lacks the name */
#endif

static struct timespec timespec_of(int64_t time) {
  return (struct timespec){time / MT_SECOND, time % MT_SECOND};
}

int mt_platform_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

bool mt_platform_swap_paths(const char *a, const char *b) {
  return renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) == 0;
}

const void *mt_platform_find_last(const void *bytes, int byte, size_t size) {
  return memrchr(bytes, byte, size);
}

bool mt_platform_take_signal(const sigset_t *signals, int64_t timeout) {
  struct timespec wait = timespec_of(timeout);
  return sigtimedwait(signals, NULL, &wait) > 0;
}

bool mt_platform_cpu_timer_start(mt_cpu_timer *timer, int number, void *value, int64_t period) {
  struct sigevent event = {
      .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number, .sigev_value.sival_ptr = value};
  event.sigev_notify_thread_id = (pid_t)syscall(SYS_gettid);
  struct itimerspec every = {timespec_of(period), timespec_of(period)};
  return timer_create(CLOCK_THREAD_CPUTIME_ID, &event, timer) == 0 &&
         timer_settime(*timer, 0, &every, NULL) == 0;
}

void mt_platform_cpu_timer_stop(mt_cpu_timer timer) {
  timer_delete(timer);
}

int mt_platform_timer_open(void) {
  return timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
}

void mt_platform_timer_set(int timer, int64_t deadline) {
  struct itimerspec when = {.it_value = timespec_of(deadline == INT64_MAX ? 0 : deadline)};
  timerfd_settime(timer, TFD_TIMER_ABSTIME, &when, NULL);
}

int mt_platform_flag_open(void) {
  return eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
}

void mt_platform_flag_set(int flag) {
  eventfd_write(flag, 1);
}

void mt_platform_flag_clear(int flag) {
  eventfd_read(flag, &(eventfd_t){0});
}

int mt_platform_tcp_open(int family) {
  return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

int mt_platform_tcp_accept(int listener, struct sockaddr *address, socklen_t size) {
  return accept4(listener, address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

static void set_option(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

void mt_platform_tcp_limit_unsent(int socket, int bytes) {
  set_option(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, bytes);
}

void mt_platform_tcp_keep_alive(int socket, int idle_seconds, int interval_seconds,
                                int timeout_ms) {
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, idle_seconds);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, interval_seconds);
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, timeout_ms);
}

uint32_t mt_platform_tcp_round_trip_ms(int socket) {
  struct tcp_info info;
  socklen_t size = sizeof info;
  return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 ? info.tcpi_rtt / 1000 : 0;
}

int mt_platform_watch_open(void) {
  return epoll_create1(EPOLL_CLOEXEC);
}

static bool change_watch(int watch, int change, int socket, void *owner) {
  struct epoll_event event = {EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, {.ptr = owner}};
  return epoll_ctl(watch, change, socket, &event) == 0;
}

bool mt_platform_watch_add(int watch, int socket, void *owner) {
  return change_watch(watch, EPOLL_CTL_ADD, socket, owner);
}

void mt_platform_watch_repeat(int watch, int socket, void *owner) {
  change_watch(watch, EPOLL_CTL_MOD, socket, owner);
}

void mt_platform_watch_remove(int watch, int socket) {
  change_watch(watch, EPOLL_CTL_DEL, socket, NULL);
}

size_t mt_platform_watch_take(int watch, mt_socket_news news[MT_SOCKET_NEWS_AT_ONCE]) {
  struct epoll_event events[MT_SOCKET_NEWS_AT_ONCE];
  int count = epoll_wait(watch, events, MT_SOCKET_NEWS_AT_ONCE, 0);
  for (int i = 0; i < count; i++)
    news[i] = (mt_socket_news){.owner = events[i].data.ptr,
                               .readable = events[i].events & EPOLLIN,
                               .writable = events[i].events & EPOLLOUT,
                               .ended = events[i].events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)};
  return count > 0 ? (size_t)count : 0;
}

int mt_platform_send_datagrams(int socket, mt_datagram_header *headers, unsigned count) {
  return sendmmsg(socket, headers, count, MSG_NOSIGNAL);
}

int mt_platform_receive_datagrams(int socket, mt_datagram_header *headers, unsigned count) {
  return recvmmsg(socket, headers, count, MSG_DONTWAIT, NULL);
}
