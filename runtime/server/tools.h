/* What the moontick program adds to a server, for designers. An embedded server has none of it. */
#ifndef MT_SERVER_TOOLS_H
#define MT_SERVER_TOOLS_H

#include "modes/bundle.h"
#include "moontick.h"

/* Its texts must outlive the server. */
typedef struct mt_server_tools {
  /* The path of the program. With it the console edits the served files, and runs their tests. */
  const char *editor;
  /* A recording's path. With it the console shows that match, and the server loads no modes. */
  const char *recording;
  mt_bundle *edited; /* scripts to play the recording under as well, or NULL */
} mt_server_tools;

/* As mt_server_create. */
mt_server *mt_server_create_with(const mt_server_options *options, const mt_server_tools *tools,
                                 mt_error *error);

#endif
