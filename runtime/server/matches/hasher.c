#include "server/matches/hasher.h"

#include <sodium.h>

enum { MOST_WAITING = 512, MOST_FROM_AN_ADDRESS = 32 };

static void forget_text(mt_hashing *hashing) {
  if (hashing->text.size > 0)
    sodium_memzero(hashing->text.data, hashing->text.size);
  mt_buffer_free(&hashing->text);
}

static void run(mt_task *task) {
  mt_hashing *hashing = (mt_hashing *)task;
  mt_bytes text = mt_buffer_bytes(&hashing->text);
  hashing->hashed = mt_password_hash(&hashing->password, text);
  for (size_t i = 0; hashing->hashed && i < MT_HASHING_MOST_FOREIGN; i++) {
    mt_password *foreign = &hashing->foreign[i], guess = *foreign;
    if (foreign->set) {
      hashing->hashed = mt_password_hash(&guess, text);
      foreign->set = mt_password_equal(&guess, foreign);
    }
  }
}

static void start_next(mt_hasher *hasher) {
  if (hasher->busy || hasher->waiting.count == 0)
    return;
  mt_hashing *next = hasher->waiting.items[0];
  MT_EACH (each, &hasher->waiting) {
    if ((*each)->turn < next->turn)
      next = *each;
  }
  mt_array_remove_item(&hasher->waiting, next);
  hasher->turn = next->turn;
  hasher->busy = true;
  mt_pool_add(hasher->pool, &next->task);
}

static void on_hashed(mt_task *task) {
  mt_hashing *hashing = (mt_hashing *)task;
  hashing->hasher->busy = false;
  start_next(hashing->hasher);
  forget_text(hashing);
  hashing->done(hashing, hashing->hashed);
}

bool mt_hasher_add(mt_hasher *hasher, mt_hashing *hashing) {
  size_t ahead = 0;
  hashing->task = (mt_task){.run = run, .done = on_hashed};
  hashing->hasher = hasher;
  hashing->turn = hasher->turn + 1;
  MT_EACH (each, &hasher->waiting) {
    if ((*each)->address == hashing->address) {
      hashing->turn = (*each)->turn + 1;
      ahead++;
    }
  }
  if (hasher->stopped || hashing->text.failed || hasher->waiting.count >= MOST_WAITING ||
      (hashing->address && ahead >= MOST_FROM_AN_ADDRESS) ||
      !mt_array_push(&hasher->waiting, hashing)) {
    forget_text(hashing);
    return false;
  }
  start_next(hasher);
  return true;
}

void mt_hasher_stop(mt_hasher *hasher) {
  hasher->stopped = true;
  MT_EACH (hashing, &hasher->waiting) {
    forget_text(*hashing);
    (*hashing)->done(*hashing, false);
  }
  mt_array_free(&hasher->waiting);
}
