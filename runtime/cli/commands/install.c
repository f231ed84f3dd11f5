/* The zip is unpacked into a hidden folder inside DIR, where no server looks, and checked there.
 * One rename then puts it in place, so that a server never sees half of it. */
#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/archive/archive.h"
#include "cli/tools/inspection.h"
#include "cli/tools/output.h"
#include "cli/tools/workspace.h"
#include "server/catalog/mods.h"
#include "system/file.h"
#include "system/platform.h"
#include "wire/unpack.h"

enum { CHECKED_SECONDS = 20 };

typedef struct installation {
  const mt_call *call;
  const char *folder; /* DIR */
  char name[MT_NAME_SIZE];
  char staging[PATH_MAX], staged[PATH_MAX + MT_NAME_SIZE], target[PATH_MAX + MT_NAME_SIZE];
  mt_script_set *script_set; /* as it will be, once installed */
  bool replaced;
} installation;

/* With no folder round its files, a mod is named after its zip, less the version. */
static bool choose_name(installation *it, const mt_archive *archive, mt_error *error) {
  const char *file = it->call->operands.items[0], *slash = strrchr(file, '/');
  const char *given = mt_call_text(it->call, "name");
  mt_bytes name = mt_bytes_of_text(given ? given : mt_archive_folder(archive));
  if (!given && name.size == 0) {
    const char *stem = slash ? slash + 1 : file, *dash = strrchr(stem, '-');
    const char *end = dash && fnmatch("-[0-9]*", dash, 0) == 0 ? dash : strrchr(stem, '.');
    name = mt_bytes_of(stem, end ? (size_t)(end - stem) : strlen(stem));
  }
  mt_buffer printable = {0};
  mt_text_append_printable(&printable, name);
  mt_text_copy(it->name, sizeof it->name, name);
  bool good = name.size > 0 && name.size < MT_NAME_SIZE && printable.size == name.size &&
              !mt_archive_is_litter(name) && !strchr(it->name, '/') && strcmp(it->name, "lib") != 0;
  if (!good)
    mt_error_set(error, "\"%s\" can't be the name of a mod; choose one with --name",
                 mt_buffer_text(&printable));
  mt_buffer_free(&printable);
  return good;
}

static bool has_init(const char *folder) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/init.lua", folder);
  return access(path, F_OK) == 0;
}

static bool stage(installation *it, const mt_archive *archive, mt_error *error) {
  if (has_init(it->folder))
    return mt_fail(error, "%s is a mode or a mod itself; give a folder of them", it->folder);
  if (!mt_file_make_folder(it->folder, error))
    return false;
  snprintf(it->staging, sizeof it->staging, "%s/.install-XXXXXX", it->folder);
  if (!mkdtemp(it->staging)) {
    it->staging[0] = '\0';
    return mt_fail(error, "%s: %s", it->folder, strerror(errno));
  }
  snprintf(it->staged, sizeof it->staged, "%s/%s", it->staging, it->name);
  snprintf(it->target, sizeof it->target, "%s/%s", it->folder, it->name);
  return mt_archive_extract(archive, it->staged, error);
}

/* The new folder, with all that it will lie among but the one that it replaces. */
static bool scan(installation *it, mt_error *error) {
  mt_script_set *present = mt_workspace_scan(&it->folder, 1, NULL); /* NULL if it is empty */
  mt_names folders = {0};
  bool good = mt_array_push(&folders, it->staged);
  for (size_t i = 0; good && present && i < mt_script_set_count(present); i++) {
    const mt_folder *folder = mt_script_set_at(present, i);
    if (folder->offered && strcmp(folder->name, it->name) != 0)
      good = mt_array_push(&folders, folder->path);
  }
  for (size_t i = 2; good && i < it->call->operands.count; i++)
    good = mt_array_push(&folders, it->call->operands.items[i]);
  if (good || mt_fail_memory(error))
    it->script_set = mt_workspace_scan(folders.items, folders.count, error);
  mt_array_free(&folders);
  mt_script_set_release(present);
  return it->script_set != NULL;
}

/* Prints and frees the lines, with the paths that the files have in the zip. */
static void print_lines(const installation *it, const char *indent, mt_buffer *lines) {
  mt_buffer shown = {0};
  const char *at = mt_buffer_text(lines);
  for (const char *found; (found = strstr(at, it->staged)); at = found + strlen(it->staging) + 1)
    mt_buffer_append(&shown, at, (size_t)(found - at));
  mt_buffer_printf(&shown, "%s", at);
  mt_output_lines(stdout, indent, mt_buffer_text(&shown));
  mt_buffer_free(&shown);
  mt_buffer_free(lines);
}

static void describe(const installation *it, const mt_folder *folder) {
  static const char *const parts[][2] = {{"about", ""},
                                         {"version", "version "},
                                         {"modes", "is for "},
                                         {"needs_as_written", "needs "},
                                         {"conflicts", "conflicts with "}};
  mt_unpacker unpacker = {0};
  const msgpack_object *manifest = mt_unpack(&unpacker, folder->manifest, NULL);
  mt_buffer text = {0};
  mt_buffer_printf(&text, "%s, the %s \"%s\"\n", folder->title, folder->is_mod ? "mod" : "mode",
                   folder->name);
  for (size_t i = 0; i < MT_COUNT(parts); i++) {
    const msgpack_object *value = mt_map_get(manifest, parts[i][0]);
    size_t count = mt_list_count(value);
    for (size_t j = 0; value && j < (count > 0 ? count : 1); j++) {
      mt_bytes item = mt_object_bytes(count > 0 ? mt_list_at(value, j) : value);
      mt_buffer_printf(&text, "  %s%.*s\n", parts[i][1], MT_BYTES_ARGS(item));
    }
  }
  print_lines(it, "", &text);
  mt_unpacker_free(&unpacker);
}

/* In the first order in which the two are at odds. With the new mod first, it is that and not the
 * one it replaces which meets the other's needs. */
static void find_clash(const installation *it, const char *mode, const char *other,
                       mt_buffer *findings) {
  const char *names[] = {it->name, other, it->name};
  mt_error error;
  for (size_t first = 0; first < 2 && findings->size == 0; first++)
    if (mt_inspect_declarations(it->script_set, (mt_combination){mode, names + first, 2}, findings,
                                &error) != MT_REVIEW_DONE)
      mt_buffer_printf(findings, "%s\n", error.text);
}

/* On the first mode on which each loads, and the two are at odds. */
static void report_clash(const installation *it, const mt_folder *other) {
  mt_buffer findings = {0}, heading = {0};
  for (size_t i = 0; findings.size == 0 && i < mt_script_set_count(it->script_set); i++) {
    const mt_folder *mode = mt_script_set_at(it->script_set, i);
    if (!mode->is_mod && mt_workspace_mod_loads(it->script_set, mode->name, it->name) &&
        mt_workspace_mod_loads(it->script_set, mode->name, other->name))
      find_clash(it, mode->name, other->name, &findings);
    if (findings.size > 0)
      mt_buffer_printf(&heading, "clashes with %s, on %s:", other->name, mode->name);
  }
  print_lines(it, "  ", &heading);
  print_lines(it, "    ", &findings);
}

static bool check(installation *it, mt_error *error) {
  const mt_folder *folder = mt_script_set_find(it->script_set, it->name);
  describe(it, folder);
  mt_buffer findings = {0};
  mt_inspect_folder(it->script_set, folder, CHECKED_SECONDS, &findings);
  bool clean = findings.size == 0 && !findings.failed;
  print_lines(it, "", &findings);
  for (size_t i = 0; clean && folder->is_mod && i < mt_script_set_count(it->script_set); i++) {
    const mt_folder *other = mt_script_set_at(it->script_set, i);
    if (other != folder && other->offered && other->is_mod)
      report_clash(it, other);
  }
  fflush(stdout);
  return clean || mt_call_has(it->call, "force") ||
         mt_fail(error,
                 "it fails its check, so nothing was installed; install what it needs first, "
                 "add the folders of the games that it is for, or give --force");
}

static bool put_in_place(installation *it, mt_error *error) {
  it->replaced = access(it->target, F_OK) == 0;
  return (it->replaced ? mt_platform_swap_paths(it->staged, it->target)
                       : rename(it->staged, it->target) == 0) ||
         mt_fail(error, "%s: %s", it->target, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

static int run(const mt_call *call) {
  installation it = {.call = call, .folder = call->operands.items[1]};
  bool had_folder = mt_file_is_folder(it.folder);
  mt_error error;
  mt_archive *archive = mt_archive_open(call->operands.items[0], &error);
  bool installed = archive && choose_name(&it, archive, &error) && stage(&it, archive, &error) &&
                   scan(&it, &error) && check(&it, &error) && put_in_place(&it, &error);
  mt_archive_close(archive);
  mt_script_set_release(it.script_set);
  /* What it replaced may have been edited, so that stays. */
  if (it.staging[0] && !(installed && it.replaced))
    nftw(it.staging, remove_entry, MT_ARCHIVE_DEPTH, FTW_DEPTH | FTW_PHYS);
  if (!installed && !had_folder)
    rmdir(it.folder);
  if (!installed) {
    mt_output_lines(stderr, "moontick install: ", error.text);
    return MT_EXIT_FAILED;
  }
  printf("Installed %s\n", it.target);
  if (it.replaced)
    printf("The folder that was there is kept as %s\n", it.staged);
  return MT_EXIT_DONE;
}

static const mt_option options[] = {
    {"name", MT_OPTION_TEXT, "NAME", .help = "name its folder so, and not as the zip does"},
    {.name = "force", .type = MT_OPTION_FLAG, .help = "install it even if it fails its check"},
    {0},
};

const mt_command mt_command_install = {
    .name = "install",
    .summary = "check a zipped mod or mode, and put it in place",
    .operands = "FILE DIR [DIR...]",
    .min_operands = 2,
    .max_operands = MT_ANY_NUMBER,
    .description =
        "Checks what is in the zip, says what it needs and clashes with, and puts it into "
        "the first DIR in one step, so that a running server takes it up. Further DIRs "
        "hold the games and mods that it is to be checked with. A zip may have 10,000 "
        "entries and unpack to 256 MB, with no links and no path that leaves the folder.",
    .options = options,
    .examples = (const char *const[]){"moontick install loot-1.0.zip mods", "make mods/loot", NULL},
    .run = run,
};
