/* The play page and the console, as files compiled into the binary. */
#ifndef MT_WEB_ASSETS_H
#define MT_WEB_ASSETS_H

#include "base/buffer.h"

/* What to send as Content-Security-Policy with every asset. The pages load nothing from elsewhere,
 * but follow a redirect to another node's WebSocket and assets, and compile the core's WebAssembly. */
#define MT_WEB_CONTENT_POLICY                                                               \
  "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; connect-src * ws: wss:; " \
  "img-src 'self' data:; base-uri "                                                         \
  "'none'; form-action 'none'; frame-ancestors 'none'"

/* Both members last as long as the program. */
typedef struct mt_web_asset {
  const char *content_type;
  mt_bytes body;
} mt_web_asset;

/* `path` has no query: "/", "/console", "/play.js". False when there is no such asset. A build with
 * MOONTICK_WEB off has only the two pages, which say so. */
bool mt_web_find(const char *path, mt_web_asset *asset);

#endif
