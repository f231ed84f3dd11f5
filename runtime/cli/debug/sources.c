#include "cli/debug/sources.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/debug/connection.h"
#include "modes/program.h"
#include "room/testing.h"
#include "system/file.h"

bool mt_sources_read(const char *path, mt_buffer *text, mt_error *error) {
  mt_bytes mark = mt_bytes_of_text("\xef\xbb\xbf");
  if (!mt_file_read(path, mt_limits_defaults().script_file_bytes, text, error))
    return false;
  if (mt_bytes_start_with(mt_buffer_bytes(text), mark)) {
    text->size -= mark.size;
    memmove(text->data, text->data + mark.size, text->size);
  }
  return true;
}

static const mt_source *find_source(const mt_frame *frame, const mt_script_set *script_set) {
  const char *name = mt_frame_file(frame);
  const mt_program *program = frame->room ? mt_program_of(mt_room_vm(frame->room)) : NULL;
  const mt_source *source;
  for (size_t i = 0; program && (source = mt_bundle_source(program->bundle, i)); i++) {
    if (strcmp(source->name, name) == 0)
      return source;
  }
  for (size_t i = 0; script_set && i < mt_script_set_count(script_set); i++) {
    const mt_folder *folder = mt_script_set_at(script_set, i);
    for (size_t j = 0; j < folder->source_count; j++) {
      if (strcmp(folder->sources[j]->name, name) == 0)
        return folder->sources[j];
    }
  }
  return NULL;
}

/* The absolute path, for the caller to free, if the file there has that text. With no bytes for a
 * text, any file will do. */
static char *try_path(const char *folder, const char *path, mt_bytes text) {
  char whole[2 * PATH_MAX];
  snprintf(whole, sizeof whole, "%s%s", folder, path);
  mt_buffer found = {0};
  bool same = mt_sources_read(whole, &found, NULL) &&
              (!text.data || mt_bytes_equal(mt_buffer_bytes(&found), text));
  mt_buffer_free(&found);
  if (!same)
    return NULL;
  return whole[0] == '/' ? strdup(whole) : realpath(whole, NULL);
}

static char *find_path(const mt_source *source, const mt_breakpoints *breakpoints) {
  char *path = NULL;
  MT_EACH (breakpoint, &breakpoints->list) {
    if (!path && mt_path_has_name(breakpoint->path, source->name))
      path = try_path("", breakpoint->path, source->text);
  }
  path = path ? path : try_path("", source->path, source->text);
  char scripts[PATH_MAX] = "", bundled[PATH_MAX + 8], games[PATH_MAX + 8];
  mt_command_find_scripts(scripts, NULL);
  snprintf(bundled, sizeof bundled, "%s/", scripts);
  snprintf(games, sizeof games, "%s/game/", scripts);
  const char *folders[] = {"./", "../", bundled, games};
  for (size_t i = 0; !path && i < MT_COUNT(folders); i++)
    path = try_path(folders[i], source->name, source->text);
  return path;
}

static void free_shown(mt_shown_source *source) {
  free(source->name);
  free(source->path);
  mt_buffer_free(&source->text);
}

static const mt_shown_source *show(mt_shown_sources *shown, const mt_source *source,
                                   const mt_breakpoints *breakpoints) {
  MT_EACH (known, shown) {
    if (strcmp(known->name, source->name) == 0 &&
        mt_bytes_equal(mt_buffer_bytes(&known->text), source->text))
      return known;
  }
  mt_shown_source added = {.name = strdup(source->name), .path = find_path(source, breakpoints)};
  mt_buffer_append(&added.text, source->text.data, source->text.size);
  if (added.name && !added.text.failed && mt_array_push(shown, added))
    return &shown->items[shown->count - 1];
  free_shown(&added);
  return NULL;
}

json_t *mt_sources_describe(mt_shown_sources *shown, const mt_frame *frame,
                            const mt_script_set *script_set, const mt_breakpoints *breakpoints) {
  const mt_source *source = find_source(frame, script_set);
  /* What neither has is a file of scripts/lib that only a test requires. */
  const mt_source library_file = {.name = mt_frame_file(frame), .path = mt_frame_file(frame)};
  const mt_shown_source *found = show(shown, source ? source : &library_file, breakpoints);
  if (!found)
    return NULL;
  json_t *name = mt_dap_text(mt_bytes_of_text(found->name));
  if (found->path)
    return json_pack("{so so}", "name", name, "path", mt_dap_text(mt_bytes_of_text(found->path)));
  return json_pack("{so sI ss}", "name", name, "sourceReference",
                   (json_int_t)(found - shown->items) + 1, "origin",
                   "as it ran; no file here has this text");
}

const mt_shown_source *mt_sources_shown(const mt_shown_sources *shown, json_int_t reference) {
  return reference > 0 && (size_t)reference <= shown->count ? &shown->items[reference - 1] : NULL;
}

void mt_sources_forget(mt_shown_sources *shown) {
  MT_EACH (source, shown)
    free_shown(source);
  mt_array_free(shown);
}
