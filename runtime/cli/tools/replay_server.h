/* `moontick replay FILE --serve`: a server with no modes, whose console shows that match. */
#ifndef MT_CLI_TOOLS_REPLAY_SERVER_H
#define MT_CLI_TOOLS_REPLAY_SERVER_H

#include "cli/command.h"

/* Serves until a signal stops it. Returns an exit status. */
int mt_replay_serve(const mt_call *call, mt_bytes recording);

#endif
