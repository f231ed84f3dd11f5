#include "system/line_writer.h"

#include "base/clock.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { QUEUE_BYTES = 1 << 20, CLOSE_SECONDS = 2 };

struct mt_line_writer {
  int descriptor;
  mt_gap_format *format_gap;
  atomic_uint_fast64_t dropped;
  uint64_t unreported; /* of those; it belongs to whoever is calling write(2) */

  bool has_thread;
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  mt_buffer queue;   /* each line behind its size */
  uint64_t overflow; /* lines that came after the queue's last, and found no room */
  bool closing, drained;
  bool abandoned; /* closed while the thread was stuck, so the thread frees the writer */
};

static void destroy(mt_line_writer *writer) {
  pthread_mutex_destroy(&writer->lock);
  pthread_cond_destroy(&writer->changed);
  mt_buffer_free(&writer->queue);
  free(writer);
}

static bool write_all(int descriptor, mt_bytes bytes) {
  for (size_t done = 0; done < bytes.size;) {
    ssize_t written = write(descriptor, bytes.data + done, bytes.size - done);
    if (written >= 0)
      done += (size_t)written;
    else if (errno == EAGAIN)
      poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

static void report_gap(mt_line_writer *writer) {
  if (writer->unreported == 0 || !writer->format_gap)
    return;
  mt_buffer line = {0};
  writer->format_gap(&line, writer->unreported);
  if (!line.failed && write_all(writer->descriptor, mt_buffer_bytes(&line)))
    writer->unreported = 0;
  mt_buffer_free(&line);
}

/* A call for each line: a pipe that several processes share keeps short writes whole. */
static void deliver(mt_line_writer *writer, mt_bytes line) {
  report_gap(writer);
  if (!write_all(writer->descriptor, line)) {
    writer->unreported++;
    writer->dropped++;
  }
}

static void *work(void *argument) {
  mt_line_writer *writer = argument;
  pthread_mutex_lock(&writer->lock);
  while (!writer->abandoned) {
    if (writer->queue.size == 0 && writer->overflow == 0) {
      if (writer->closing)
        break;
      pthread_cond_wait(&writer->changed, &writer->lock);
      continue;
    }
    mt_buffer batch = writer->queue;
    uint64_t overflow = writer->overflow;
    writer->queue = (mt_buffer){0};
    writer->overflow = 0;
    pthread_mutex_unlock(&writer->lock);
    for (mt_reader lines = mt_reader_of(mt_buffer_bytes(&batch)); mt_reader_more(&lines);)
      deliver(writer, mt_read_sized(&lines));
    mt_buffer_free(&batch);
    writer->unreported += overflow;
    report_gap(writer);
    pthread_mutex_lock(&writer->lock);
  }
  bool abandoned = writer->abandoned;
  writer->drained = true;
  pthread_cond_broadcast(&writer->changed);
  pthread_mutex_unlock(&writer->lock);
  if (abandoned)
    destroy(writer);
  return NULL;
}

/* The thread takes no signals, so a closed pipe is an error and no SIGPIPE. */
static bool start_thread(mt_line_writer *writer) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  writer->has_thread = pthread_create(&writer->thread, NULL, work, writer) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return writer->has_thread;
}

mt_line_writer *mt_line_writer_open(int descriptor, mt_gap_format *format_gap) {
  mt_line_writer *writer = calloc(1, sizeof *writer);
  if (!writer)
    return NULL;
  writer->descriptor = descriptor;
  writer->format_gap = format_gap;
  pthread_mutex_init(&writer->lock, NULL);
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init(&writer->changed, &monotonic);
  pthread_condattr_destroy(&monotonic);
  struct stat status;
  if ((fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) || start_thread(writer))
    return writer;
  destroy(writer);
  return NULL;
}

/* Once one line has found no room, none does until the queue is taken: that makes a single gap. */
static void enqueue(mt_line_writer *writer, mt_bytes line) {
  enum { LONGEST_SIZE = 10 };
  if (writer->overflow == 0 && writer->queue.size < QUEUE_BYTES &&
      mt_buffer_reserve(&writer->queue, LONGEST_SIZE + line.size)) {
    mt_buffer_sized(&writer->queue, line);
  } else {
    writer->overflow++;
    writer->dropped++;
  }
  pthread_cond_broadcast(&writer->changed);
}

void mt_line_writer_write(mt_line_writer *writer, mt_bytes line) {
  pthread_mutex_lock(&writer->lock);
  if (writer->has_thread)
    enqueue(writer, line);
  else
    deliver(writer, line);
  pthread_mutex_unlock(&writer->lock);
}

uint64_t mt_line_writer_dropped(const mt_line_writer *writer) {
  return writer->dropped;
}

/* False if the thread is still writing, and now owns the writer. */
static bool stop_thread(mt_line_writer *writer) {
  int64_t end = mt_clock_now() + CLOSE_SECONDS * MT_SECOND;
  struct timespec deadline = {.tv_sec = end / MT_SECOND, .tv_nsec = end % MT_SECOND};
  pthread_t thread = writer->thread;
  pthread_mutex_lock(&writer->lock);
  writer->closing = true;
  pthread_cond_broadcast(&writer->changed);
  for (int status = 0; !writer->drained && status == 0;)
    status = pthread_cond_timedwait(&writer->changed, &writer->lock, &deadline);
  bool drained = writer->drained;
  writer->abandoned = !drained;
  pthread_mutex_unlock(&writer->lock);
  if (drained)
    pthread_join(thread, NULL);
  else
    pthread_detach(thread);
  return drained;
}

void mt_line_writer_close(mt_line_writer *writer) {
  if (writer && (!writer->has_thread || stop_thread(writer)))
    destroy(writer);
}
