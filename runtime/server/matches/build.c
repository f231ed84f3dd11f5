#include "server/matches/build.h"

#include "server/catalog/overrides.h"

#include <sodium.h>

static mt_mode *mode_of(const mt_build *build) {
  return mt_catalog_find(build->matches->catalog, mt_bytes_of_text(build->options.mode));
}

bool mt_build_plan(mt_build *build, const mt_match *match, mt_bytes patch, mt_setter setter) {
  build->matches = match->matches;
  build->options = match->options;
  build->setter = setter;
  if (!match->opening)
    build->options.tags.size = 0; /* they come with its state */
  const mt_mode *mode = mode_of(build);
  const mt_version *live = mt_mode_live(mode);
  mt_bundle *bundle = live ? mt_mode_bundle(mode, &match->options.mods) : NULL;
  /* A room that can't take the live code can still have its settings changed. */
  if (!live || (match->stale && patch.size > 0))
    bundle = match->bundle;
  if (bundle)
    build->bundle = mt_bundle_retain(bundle);
  else if (live)
    build->script_set = mt_script_set_retain(live->script_set);
  else
    return mt_refuse(&build->refusal, "no_such_mode", "%s is not loaded", build->options.mode);

  mt_bytes expected = match->opening ? mt_mode_expected_outline(mode) : (mt_bytes){0};
  mt_buffer_append(&build->expected, expected.data, expected.size);

  /* A name that the patch takes out falls back to the mode's override. */
  mt_bytes mode_wide = mode ? mt_buffer_bytes(&mode->settings) : (mt_bytes){0};
  bool merged =
      !build->expected.failed &&
      mt_overrides_merge(mt_buffer_bytes(&match->runner.own_settings), patch, &build->own) &&
      mt_overrides_merge(mode_wide, mt_buffer_bytes(&build->own), &build->settings) &&
      mt_overrides_apply(&build->asked, patch);
  return merged || mt_refuse(&build->refusal, "overloaded", "the server is out of memory");
}

static void make_room(mt_task *task) {
  mt_build *build = (mt_build *)task;
  mt_refusal *refusal = &build->refusal;
  if (!build->bundle)
    build->bundle = mt_mods_bundle(build->script_set, build->options.mode, &build->options.mods,
                                   &refusal->error);
  if (!build->bundle) {
    refusal->code = "refused";
    return;
  }
  if (mt_bundle_hash(build->bundle) == build->unless)
    return;
  if (!mt_settings_check(mt_bundle_schema(build->bundle), mt_buffer_bytes(&build->asked),
                         build->setter, &refusal->error)) {
    refusal->code = "bad_settings";
    return;
  }
  mt_room_options options = {.id = build->options.id,
                             .bundle = build->bundle,
                             .settings = mt_buffer_bytes(&build->settings),
                             .limits = build->matches->context->limits};
  randombytes_buf(&options.seed, sizeof options.seed);
  build->room = mt_room_create(&options, &refusal->error);
  if (build->room &&
      (!mt_room_expect(build->room, mt_buffer_bytes(&build->expected), &refusal->error) ||
       !mt_room_tag(build->room, build->options.tags, &refusal->error))) {
    mt_room_destroy(build->room);
    build->room = NULL;
  }
  if (!build->room)
    refusal->code = "refused";
}

/* Mods that were refused must not get in as a new variant, once the rooms that refused are gone. */
static void on_made(mt_task *task) {
  mt_build *build = (mt_build *)task;
  const mt_block *block =
      build->script_set && build->bundle
          ? mt_mode_find_block(mode_of(build), mt_files_hash_of(build->bundle, NULL))
          : NULL;
  if (block && block->error) {
    (void)mt_refuse(
        &build->refusal, "refused",
        "an edit of these mods was refused; mend it, or `moontick ctl reload --force`: %s",
        block->error);
    mt_destroy_room_later(build->matches->context, build->room);
    mt_bundle_release(build->bundle);
    build->room = NULL;
    build->bundle = NULL;
  }
  build->done(task);
}

void mt_build_start(mt_build *build, void (*done)(mt_task *task)) {
  build->task = (mt_task){.run = make_room, .done = on_made};
  build->done = done;
  mt_pool_add(build->matches->context->jobs, &build->task);
}

void mt_build_free(mt_build *build) {
  mt_mode *mode = build->script_set && build->bundle ? mode_of(build) : NULL;
  if (mode && mt_mode_live(mode)->script_set == build->script_set &&
      !mt_mode_variant(mode, &build->options.mods)) {
    mt_matches_prune_variants(build->matches, mode);
    mt_mode_set_variant(mode, &build->options.mods, build->bundle);
  }
  mt_destroy_room_later(build->matches->context, build->room);
  mt_script_set_release(build->script_set);
  mt_bundle_release(build->bundle);
  mt_buffer_free(&build->settings);
  mt_buffer_free(&build->own);
  mt_buffer_free(&build->expected);
  mt_buffer_free(&build->asked);
}
