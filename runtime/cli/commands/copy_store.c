#include "cli/command.h"
#include "store/store.h"

#include <stdio.h>

static int run(const mt_call *call) {
  const char *folder = call->operands.items[0], *url = call->operands.items[1];
  size_t count;
  mt_error error;
  if (!mt_store_copy(folder, url, &count, &error))
    return mt_call_fail(call, "%s", error.text);
  printf("Copied %zu rows from %s. Start the nodes with --redis, and they take up its rooms.\n",
         count, folder);
  return MT_EXIT_DONE;
}

static const char *const examples[] = {
    "moontick copy-store data redis://127.0.0.1:6379",
    "Move a server's players and matches to Redis, to go on as a cluster.",
    NULL,
};

const mt_command mt_command_copy_store = {
    .name = "copy-store",
    .summary = "copy a server's data folder into Redis",
    .operands = "DATA_DIR REDIS_URL",
    .min_operands = 2,
    .max_operands = 2,
    .description = "Copies keys, bans, profiles, leaderboards and saved rooms. Stop the server "
                   "first. The Redis database must hold no Moontick data yet, and the folder's "
                   "data stays as it is.",
    .examples = examples,
    .run = run,
};
