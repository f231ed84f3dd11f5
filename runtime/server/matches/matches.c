#include "server/matches/matches.h"

#include "server/matches/recording_file.h"
#include "server/matches/scheduler.h"

bool mt_matches_open(mt_matches *matches, mt_error *error) {
  matches->hasher.pool = matches->context->jobs;
  return mt_scheduler_open(matches, error);
}

void mt_matches_free(mt_matches *matches) {
  mt_scheduler_close(&matches->scheduler);
  mt_faults_free(&matches->faults);
  mt_array_free(&matches->list);
}

static bool is_played(void *context, const mt_mode *mode, const mt_mods *mods) {
  mt_matches *matches = context;
  MT_EACH (match, &matches->list) {
    if (mt_match_options_are(&(*match)->options, mode->name, mods))
      return true;
  }
  return false;
}

bool mt_match_is_hidden(const mt_match *match) {
  const mt_version *live =
      mt_mode_live(mt_catalog_find(match->matches->catalog, mt_bytes_of_text(match->options.mode)));
  const mt_bundle *bundle = live ? live->bundle : match->bundle;
  return match->options.is_private || (bundle && !mt_bundle_schema(bundle)->listed);
}

bool mt_match_is_pooled(const mt_match *match) {
  return mt_match_options_are_pooled(&match->options) &&
         (match->opening || match->status.joinable) && !match->closing && !match->paused &&
         !match->frozen;
}

void mt_matches_prune_variants(mt_matches *matches, mt_mode *mode) {
  mt_mode_prune_variants(mode, is_played, matches);
}

static void write_log(const mt_match *match, const mt_item *item) {
  char source[MT_SOURCE_SIZE];
  mt_log_write(&match->context->log, (mt_level)item->id, mt_match_source(match, source), "%.*s",
               MT_BYTES_ARGS(item->data));
}

void mt_matches_take(mt_match *match, const mt_item *item) {
  switch (item->kind) {
  case MT_EFFECT_LOG:
    write_log(match, item);
    break;
  case MT_OUTBOX_FAULT:
    mt_faults_report(match, item->data);
    break;
  case MT_EFFECT_OVERRUN:
    match->context->metrics.overruns++;
    break;
  case MT_OUTBOX_RECORDING:
    if (match->recording)
      mt_recording_file_write(match->recording, item->data);
    break;
  default:
    break;
  }
}
