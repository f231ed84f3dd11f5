#include "base/text.h"
#include "cli/archive/archive.h"
#include "cli/tools/output.h"
#include "cli/tools/workspace.h"
#include "wire/unpack.h"

extern const mt_command mt_command_check, mt_command_test;

static int run_on(const mt_command *command, const char *folder) {
  mt_call call;
  mt_error error;
  int status = mt_call_parse(&call, command, 2, (char *[]){"--", (char *)folder}, &error)
                   ? command->run(&call)
                   : mt_call_wrong(&call, "%s", error.text);
  mt_call_free(&call);
  fflush(stdout);
  return status;
}

static const mt_folder *only_folder(const mt_script_set *script_set) {
  const mt_folder *found = NULL;
  size_t count = 0;
  for (size_t i = 0; i < mt_script_set_count(script_set); i++) {
    if (mt_script_set_at(script_set, i)->offered) {
      found = mt_script_set_at(script_set, i);
      count++;
    }
  }
  return count == 1 ? found : NULL;
}

static void name_output(const mt_folder *folder, char path[PATH_MAX]) {
  mt_unpacker unpacker = {0};
  char version[64];
  mt_text_copy(version, sizeof version,
               mt_map_bytes(mt_unpack(&unpacker, folder->manifest, NULL), "version"));
  snprintf(path, PATH_MAX, "%s%s%s.zip", folder->name, version[0] ? "-" : "", version);
  mt_unpacker_free(&unpacker);
}

static int pack(const mt_call *call, const mt_folder *folder) {
  if (run_on(&mt_command_check, folder->path) != MT_EXIT_DONE ||
      run_on(&mt_command_test, folder->path) != MT_EXIT_DONE)
    return mt_call_fail(call, "nothing was packed; mend the above first");
  char named[PATH_MAX];
  name_output(folder, named);
  const char *path = mt_call_has(call, "out") ? mt_call_text(call, "out") : named;
  size_t count;
  mt_error error;
  if (!mt_archive_write(folder->path, folder->name, path, &count, &error))
    return mt_call_fail(call, "%s", error.text);
  printf("Packed %zu file%s into %s\n", count, mt_plural(count), path);
  return MT_EXIT_DONE;
}

static int run(const mt_call *call) {
  int status;
  mt_script_set *script_set = mt_workspace_open(call, &status);
  if (!script_set)
    return status;
  const mt_folder *folder = only_folder(script_set);
  status = folder ? pack(call, folder)
                  : mt_call_wrong(call, "%s holds several folders; give the one to pack",
                                  call->operands.items[0]);
  mt_script_set_release(script_set);
  return status;
}

static const mt_option options[] = {
    {"out", MT_OPTION_TEXT, "FILE", .help = "write there, in place of NAME-VERSION.zip"},
    {0},
};

const mt_command mt_command_pack = {
    .name = "pack",
    .summary = "zip a mod or a mode, to hand it to someone",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .description = "Runs the folder's check and its tests. If both pass, it zips all of its files "
                   "but hidden ones and editors' backups. The same files always give the same zip.",
    .options = options,
    .examples = (const char *const[]){"moontick pack mods/loot", "write loot-1.0.zip", NULL},
    .run = run,
};
