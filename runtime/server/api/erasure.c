#include "server/api/erasure.h"

#include "base/clock.h"
#include "server/lobby/seat.h"

enum { PATIENCE_SECONDS = 5 };

typedef struct erasure {
  mt_retry retry;
  mt_api *api;
  uint32_t player;
  int64_t give_up_at;
  mt_store_done *done;
  void *context;
} erasure;

static bool is_in_a_checkpoint(const erasure *job) {
  return mt_lobby_seat_find(job->api->lobby, job->player) ||
         mt_checkpoints_is_unsaved(job->api->checkpoints, job->player);
}

/* Erasing again clears the files of the checkpoints that had the player. */
static void await_checkpoint(mt_retry *retry) {
  erasure *job = (erasure *)retry;
  mt_api *api = job->api;
  if (!api->context->ending && is_in_a_checkpoint(job) && mt_clock_now() < job->give_up_at) {
    mt_retry_later(api->context, retry);
    return;
  }
  if (api->context->ending ||
      !mt_store_erase(api->context->store, job->player, job->done, job->context))
    job->done(job->context, &(mt_store_result){.status = MT_STORE_OK, .error = "", .key = ""});
  free(job);
}

static void on_erased(void *context, const mt_store_result *result) {
  static const char code[] = "kicked", reason[] = "your data has been deleted";
  erasure *job = context;
  bool waits = result->status == MT_STORE_OK && is_in_a_checkpoint(job);
  if (result->status == MT_STORE_OK) {
    mt_lobby_expel(job->api->lobby, job->player, code, reason);
    mt_node_expel(job->api->node, job->player, "", code, reason);
  }
  if (waits) {
    job->give_up_at = mt_clock_now() + PATIENCE_SECONDS * MT_SECOND;
    mt_retry_later(job->api->context, &job->retry);
    return;
  }
  job->done(job->context, result);
  free(job);
}

bool mt_erasure_start(mt_api *api, uint32_t player, mt_store_done *done, void *context) {
  erasure *job = malloc(sizeof *job);
  if (!job)
    return false;
  *job = (erasure){.retry.again = await_checkpoint,
                   .api = api,
                   .player = player,
                   .done = done,
                   .context = context};
  if (mt_store_erase(api->context->store, player, on_erased, job))
    return true;
  free(job);
  return false;
}
