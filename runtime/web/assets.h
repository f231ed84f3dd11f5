/* The play page and the console, as files compiled into the binary. */
#ifndef MT_WEB_ASSETS_H
#define MT_WEB_ASSETS_H

#include "base/buffer.h"

/* What to send as Content-Security-Policy with every asset. The pages load nothing from elsewhere,
 * but follow a redirect to another node's WebSocket, and compile the core's WebAssembly. */
#define MT_WEB_CONTENT_POLICY                                                        \
  "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' data:; " \
  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; connect-src 'self' ws: wss:"

/* For a cluster's play page, which fetches images and sounds from the node that has its room. That
 * node may be newer than the page, so no list of them would do. */
#define MT_WEB_CLUSTER_CONTENT_POLICY MT_WEB_CONTENT_POLICY " http: https:"

/* Both members last as long as the program. */
typedef struct mt_web_asset {
  const char *content_type;
  mt_bytes body;
} mt_web_asset;

/* `path` has no query: "/", "/console", "/play.js". False when there is no such asset. A build with
 * MOONTICK_WEB off has only the two pages, which say so. */
bool mt_web_find(const char *path, mt_web_asset *asset);

#endif
