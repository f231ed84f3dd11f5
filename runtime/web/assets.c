#include "web/assets.h"

#include <string.h>

#define HTML "text/html; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"
#define STYLE "text/css; charset=utf-8"

/* X(path, content type, the symbol that CMakeLists.txt embeds). */
#if MT_WEB_BUNDLED
#define ASSETS(X)                              \
  X("/", HTML, mt_web_play_html)               \
  X("/play.js", SCRIPT, mt_web_play_js)        \
  X("/play.css", STYLE, mt_web_play_css)       \
  X("/console", HTML, mt_web_console_html)     \
  X("/console.js", SCRIPT, mt_web_console_js)  \
  X("/console.css", STYLE, mt_web_console_css) \
  X("/editor.js", SCRIPT, mt_web_editor_js)    \
  X("/icon.svg", "image/svg+xml", mt_web_icon_svg)
#else
#define ASSETS(X)                  \
  X("/", HTML, mt_web_absent_html) \
  X("/console", HTML, mt_web_absent_html)
#endif

bool mt_web_find(const char *path, mt_web_asset *asset) {
#define MATCH(name, type, symbol)                                      \
  if (strcmp(path, name) == 0) {                                       \
    extern const unsigned char(symbol)[];                              \
    extern const size_t symbol##_size;                                 \
    *asset = (mt_web_asset){type, mt_bytes_of(symbol, symbol##_size)}; \
    return true;                                                       \
  }
  ASSETS(MATCH)
#undef MATCH
  return false;
}
