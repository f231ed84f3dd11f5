#include "server/persistence/erasure.h"

#include "base/clock.h"
#include "server/cluster/node.h"
#include "server/lobby/booking.h"
#include "server/lobby/lobby.h"
#include "server/persistence/admission.h"
#include "server/server.h"

enum { PATIENCE_SECONDS = 5 };

typedef struct erasure {
  mt_retry retry;
  mt_server *server;
  uint32_t player;
  int64_t give_up_at;
  mt_store_done *done;
  void *context;
} erasure;

static bool is_in_a_checkpoint(const erasure *job) {
  return mt_booking_find(job->server, job->player) ||
         mt_admission_is_unsettled(job->server, job->player);
}

/* Erasing again clears the files of the checkpoints that had the player. */
static void await_checkpoint(mt_retry *retry) {
  erasure *job = (erasure *)retry;
  mt_server *server = job->server;
  if (!server->ending && is_in_a_checkpoint(job) && mt_clock_now() < job->give_up_at) {
    mt_persistence_retry(server, retry);
    return;
  }
  if (server->ending || !mt_store_erase(server->store, job->player, job->done, job->context))
    job->done(job->context, &(mt_store_result){.status = MT_STORE_OK, .error = "", .key = ""});
  free(job);
}

static void on_erased(void *context, const mt_store_result *result) {
  static const char code[] = "kicked", reason[] = "your data has been deleted";
  erasure *job = context;
  bool waits = result->status == MT_STORE_OK && is_in_a_checkpoint(job);
  if (result->status == MT_STORE_OK) {
    mt_lobby_expel(job->server, job->player, code, reason);
    mt_node_expel(job->server, job->player, "", code, reason);
  }
  if (waits) {
    job->give_up_at = mt_clock_now() + PATIENCE_SECONDS * MT_SECOND;
    mt_persistence_retry(job->server, &job->retry);
    return;
  }
  job->done(job->context, result);
  free(job);
}

bool mt_erasure_start(mt_server *server, uint32_t player, mt_store_done *done, void *context) {
  erasure *job = malloc(sizeof *job);
  if (!job)
    return false;
  *job = (erasure){.retry.again = await_checkpoint,
                   .server = server,
                   .player = player,
                   .done = done,
                   .context = context};
  if (mt_store_erase(server->store, player, on_erased, job))
    return true;
  free(job);
  return false;
}
