/* A version's files: taking them as editors really save them, and compiling or decoding each once.
 */
#include <lauxlib.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"
#include "modes/compiled.h"
#include "modes/compiler/compiler.h"
#include "modes/data/formats.h"

enum { LONGEST_QUOTE = 128, LONGEST_CHAIN = 500, ID_BYTES = 16 };

typedef struct shared_source {
  mt_source source;
  atomic_uint references;
  atomic_bool is_declared;
  struct shared_source *original; /* owns all that `source` points to; NULL if this does */
  mt_buffer code;
  char id[2 * (size_t)ID_BYTES + sizeof ".webp"];
} shared_source;

void mt_source_retain(const mt_source *source) {
  atomic_fetch_add(&((shared_source *)source)->references, 1);
}

void mt_source_set_declared(const mt_source *source) {
  ((shared_source *)source)->is_declared = true;
}

bool mt_source_is_declared(const mt_source *source) {
  return ((const shared_source *)source)->is_declared;
}

void mt_source_release(const mt_source *source) {
  shared_source *shared = (shared_source *)source, *original = shared->original;
  if (atomic_fetch_sub(&shared->references, 1) > 1)
    return;
  if (original) {
    free(shared);
    shared = original;
    source = &original->source;
    if (atomic_fetch_sub(&original->references, 1) > 1)
      return;
  }
  free((void *)source->name);
  free((void *)source->path);
  free((void *)source->text.data);
  free((void *)source->problem);
  mt_buffer_free(&shared->code);
  free(shared);
}

static bool starts_with(mt_bytes text, const char *prefix) {
  return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static bool is_utf16(mt_bytes text) {
  return starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff") ||
         (text.size >= 4 && !text.data[0] == !text.data[2] && !text.data[1] == !text.data[3] &&
          !text.data[0] != !text.data[1]);
}

/* Lua 5.4.4 takes seconds, inside C, to name `a.b.c...` in an error once it is thousands long.
 * Returns the line on which such a chain passes the limit, or 0. */
static int find_endless_chain(mt_bytes text) {
  int line = 1, links = 0;
  for (const char *at = (const char *)text.data; at < (const char *)text.data + text.size; at++) {
    bool in_name = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
    line += *at == '\n';
    if (*at == '.' && at[1] == '.')
      links = -1;
    else if ((*at == '.' && !strchr(" \r\n", at[1])) || *at == '[')
      links++;
    else if (!in_name && !strchr("0123456789_] \t\r\n", *at))
      links = 0;
    if (links > LONGEST_CHAIN)
      return line;
  }
  return 0;
}

static int append_code(lua_State *L, const void *data, size_t size, void *code) {
  (void)L;
  mt_buffer_append(code, data, size);
  return 0;
}

/* What to add to Lua's own words, for the slips of those who come from a web page or another
 * language. */
static const char *advice_for(const char *syntax_error) {
  static const struct {
    const char *symptom, *advice;
  } slips[] = {
      {"near '<\\",
       "; outside strings and comments Lua takes only plain ASCII, so look for a curly "
       "quote, a no-break space or an accent"},
      {"near '!'", "; Lua writes != as ~=, and ! as not"},
      {"syntax error near '+'", "; Lua has no += or ++, so write n = n + 1"},
      {"syntax error near '-'", "; Lua has no -=, so write n = n - 1"},
      {"near '//'", "; a comment starts with --"},
  };
  for (size_t i = 0; i < MT_COUNT(slips); i++) {
    if (strstr(syntax_error, slips[i].symptom))
      return slips[i].advice;
  }
  return "";
}

static bool is_runtime(const char *chunk) {
  return chunk[0] != '@';
}

/* Sets the code or else the problem. False when out of memory. */
static bool compile(shared_source *shared, const char *chunk, mt_error *problem) {
  mt_bytes text = shared->source.text;
  const char *path = shared->source.path;
  if (is_utf16(text)) {
    mt_error_set(problem, "%s:1: this file is saved as UTF-16; save it as UTF-8", path);
    return true;
  }
  int chain = find_endless_chain(text);
  if (chain) {
    mt_error_set(problem, "%s:%d: more than %d fields in one chain", path, chain, LONGEST_CHAIN);
    return true;
  }
  if (starts_with(text, "#")) { /* the newline stays, and with it the line numbers */
    size_t line = strcspn((const char *)text.data, "\r\n");
    text = mt_bytes_of(text.data + line, text.size - line);
  }
  lua_State *L = luaL_newstate();
  if (!L)
    return false;
  int status = luaL_loadbufferx(L, (const char *)text.data, text.size, chunk, "t");
  if (status == LUA_OK && !is_runtime(chunk) && mt_compiler_is_needed(text))
    status = mt_compiler_load(L, text, chunk);
  if (status == LUA_OK) {
    /* Every room holds the runtime's own Lua, whose lines and names no message shows. */
    lua_dump(L, append_code, &shared->code, is_runtime(chunk));
  } else if (status != LUA_ERRMEM) {
    const char *message = lua_tostring(L, -1), *place = strstr(message, ".lua:");
    if (place)
      mt_error_set(problem, "%s%s%s", path, place + strlen(".lua"), advice_for(message));
    else
      mt_error_set(problem, "%s:1: %s", path,
                   status == LUA_ERRSYNTAX ? message : "it nests too deeply to compile");
  }
  lua_close(L);
  mt_buffer_shrink(&shared->code);
  shared->source.code = mt_buffer_bytes(&shared->code);
  return status != LUA_ERRMEM && !shared->code.failed;
}

/* Browsers keep an asset for ever under this name, so mt_hash, which can be forged, won't do. */
static void name_by_content(shared_source *shared, const mt_data_format *format) {
  mt_bytes content = shared->source.text;
  uint8_t hash[ID_BYTES];
  char hex[2 * sizeof hash + 1];
  crypto_generichash(hash, sizeof hash, content.data, content.size, NULL, 0);
  snprintf(shared->id, sizeof shared->id, "%s%s",
           sodium_bin2hex(hex, sizeof hex, hash, sizeof hash), format->extension);
  shared->source.id = shared->id;
}

/* As `compile`, for a data file. */
static bool decode(shared_source *shared, const mt_data_format *format, mt_error *problem) {
  mt_error why;
  bool decoded = format->decode(shared->source.text, &shared->code, &why);
  mt_buffer_shrink(&shared->code);
  if (decoded)
    shared->source.code = mt_buffer_bytes(&shared->code);
  else
    mt_error_set(problem, "%s:%s", shared->source.path, why.text);
  if (format->content_type)
    name_by_content(shared, format);
  return !shared->code.failed;
}

static bool add(mt_sources *sources, mt_source from, const char *chunk) {
  shared_source *shared = calloc(1, sizeof *shared);
  if (!shared)
    return false;
  if (starts_with(from.text, "\xef\xbb\xbf"))
    from.text = mt_bytes_of(from.text.data + 3, from.text.size - 3);
  mt_source *source = &shared->source;
  shared->references = 1;
  source->name = strdup(from.name);
  source->path = strdup(from.path);
  source->text = mt_bytes_of(mt_bytes_copy(from.text), from.text.size);
  source->hash = mt_hash(from.text);
  const mt_data_format *format = mt_data_format_for(from.name, from.text);
  source->is_data = format != NULL;
  source->is_asset = format && format->is_asset;
  mt_error problem;
  mt_error_set(&problem, "%s", from.problem ? from.problem : "");
  bool good = source->name && source->path && source->text.data;
  if (good && !from.problem)
    good = format ? decode(shared, format, &problem) : compile(shared, chunk, &problem);
  if (is_runtime(chunk)) { /* nothing reads its text again */
    free((void *)source->text.data);
    source->text = (mt_bytes){0};
  }
  if (good && problem.text[0]) {
    source->problem = strdup(problem.text);
    good = source->problem != NULL;
  }
  good = good && mt_sources_share(sources, source);
  mt_source_release(source);
  return good;
}

bool mt_sources_add(mt_sources *sources, const char *name, const char *path, mt_bytes text,
                    const char *problem) {
  char chunk[PATH_MAX + 1];
  snprintf(chunk, sizeof chunk, "@%s", name);
  return add(sources, (mt_source){name, path, text, .problem = problem}, chunk);
}

bool mt_sources_add_again(mt_sources *sources, const mt_source *known) {
  shared_source *copy = calloc(1, sizeof *copy), *earlier = (shared_source *)known;
  if (!copy)
    return false;
  copy->source = *known;
  copy->references = 1;
  copy->original = earlier->original ? earlier->original : earlier;
  mt_source_retain(&copy->original->source);
  bool good = mt_sources_share(sources, &copy->source);
  mt_source_release(&copy->source);
  return good;
}

/* The build defines RUNTIME_MODULES as MODULE(name) for each file in lua/. */
#define MODULE(name)                          \
  extern const unsigned char mt_lua_##name[]; \
  extern const size_t mt_lua_##name##_size;
RUNTIME_MODULES
#undef MODULE

bool mt_sources_add_runtime(mt_sources *sources) {
#define MODULE(module) \
  {.name = "lua." #module, .path = #module, .text = {mt_lua_##module, mt_lua_##module##_size}},
  const mt_source modules[] = {RUNTIME_MODULES};
  for (size_t i = 0; i < MT_COUNT(modules); i++) {
    char chunk[64];
    snprintf(chunk, sizeof chunk, "=[%s]", modules[i].path);
    if (!add(sources, modules[i], chunk))
      return false;
  }
  return true;
}

/* The position of the first source whose name is not before `name`. */
static size_t locate(const mt_sources *sources, const char *name) {
  size_t at;
  MT_LOWER_BOUND(at, sources->count, strcmp(sources->items[at]->name, name) < 0);
  return at;
}

const mt_source *mt_sources_find(const mt_sources *sources, const char *name) {
  size_t at = locate(sources, name);
  bool found = at < sources->count && strcmp(sources->items[at]->name, name) == 0;
  return found ? sources->items[at] : NULL;
}

const mt_source *mt_sources_find_init(const mt_sources *sources, const char *folder) {
  char name[PATH_MAX];
  snprintf(name, sizeof name, "%s/init.lua", folder);
  return mt_sources_find(sources, name);
}

bool mt_sources_share(mt_sources *sources, const mt_source *source) {
  if (mt_sources_find(sources, source->name))
    return true;
  size_t at = locate(sources, source->name);
  if (!mt_array_push(sources, source))
    return false;
  for (size_t i = sources->count - 1; i > at; i--)
    sources->items[i] = sources->items[i - 1];
  sources->items[at] = source;
  mt_source_retain(source);
  return true;
}

bool mt_sources_share_all(mt_sources *sources, const mt_sources *from) {
  bool was_empty = sources->count == 0; /* and so they come in order, each once */
  MT_EACH (source, from) {
    if (was_empty && mt_array_push(sources, *source))
      mt_source_retain(*source);
    else if (!mt_sources_share(sources, *source))
      return false;
  }
  return true;
}

void mt_sources_free(mt_sources *sources) {
  MT_EACH (source, sources) {
    mt_source_release(*source);
  }
  mt_array_free(sources);
}

void mt_sources_digest(const mt_sources *sources, mt_buffer *out) {
  MT_EACH (source, sources) {
    mt_buffer_sized(out, mt_bytes_of_text((*source)->name));
    mt_buffer_u64(out, (*source)->hash);
    mt_buffer_u8(out, (*source)->problem != NULL);
  }
}

bool mt_source_is_test(const mt_source *source) {
  size_t size = strlen(source->name), suffix = strlen("_test.lua");
  return size > suffix && strcmp(source->name + size - suffix, "_test.lua") == 0;
}

bool mt_source_each_quote(const mt_source *source, bool (*visit)(void *context, const char *quote),
                          void *context) {
  if (source->is_data)
    return true;
  for (const char *at = (const char *)source->text.data; (at = strpbrk(at, "\"'")); at++) {
    size_t size = strcspn(at + 1, "\"'\n");
    if (size == 0 || size >= LONGEST_QUOTE || at[1 + size] != *at)
      continue;
    char quote[LONGEST_QUOTE] = {0};
    memcpy(quote, at + 1, size);
    if (!visit(context, quote))
      return false;
  }
  return true;
}
