/* A config file is lines of `name = value` under optional [limits] and [settings] headings, with #
 * comments. A value may be in quotes, inside which every character stands for itself. */
#include "base/text.h"
#include "server/context/config.h"
#include "system/file.h"

#include <limits.h>
#include <stdio.h>

enum { LONGEST_FILE = 1 << 20 };

typedef enum section { OPTIONS, LIMITS, SETTINGS } section;

typedef struct parser {
  mt_config *config;
  const char *path;
  int line;
  section section;
  MT_ARRAY(const char *) seen; /* names, which point into the file's text */
} parser;

static char *trim(char *text) {
  text += strspn(text, " \t");
  size_t size = strlen(text);
  while (size > 0 && strchr(" \t", text[size - 1]))
    text[--size] = '\0';
  return text;
}

/* A # inside a word, as in a token, starts no comment. */
static char *cut_comment(char *text) {
  for (char *at = text; *at; at++) {
    if (*at == '#' && (at == text || strchr(" \t", at[-1]))) {
      *at = '\0';
      break;
    }
  }
  return trim(text);
}

static bool read_value(char *text, char **value, bool *quoted, mt_error *error) {
  char *start = text + strspn(text, " \t");
  *quoted = *start == '"' || *start == '\'';
  if (strncmp(start, "\u201c", 3) == 0 || strncmp(start, "\u2018", 3) == 0)
    return mt_fail(error, "these are curly quotes; use straight ones");
  if (!*quoted) {
    *value = cut_comment(text);
    return true;
  }
  char *end = strchr(start + 1, *start);
  if (!end)
    return mt_fail(error, "the quote is never closed");
  *end = '\0';
  *value = start + 1;
  return !*cut_comment(end + 1) || mt_fail(error, "there is text after the closing quote");
}

static bool read_heading(parser *file, char *line, mt_error *error) {
  line = cut_comment(line);
  if (strcmp(line, "[limits]") == 0)
    file->section = LIMITS;
  else if (strcmp(line, "[settings]") == 0)
    file->section = SETTINGS;
  else
    return mt_fail(error, "unknown section %s; there are [limits] and [settings]", line);
  return true;
}

static bool set_path(parser *file, const char *name, const char *value, mt_error *error) {
  const char *slash = strrchr(file->path, '/');
  int base = slash && *value && *value != '/' ? (int)(slash + 1 - file->path) : 0;
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%.*s%s", base, file->path, value) >= (int)sizeof path)
    return mt_fail(error, "the path is too long");
  return strcmp(name, "folder") == 0 ? mt_config_add_folder(file->config, path, error)
                                     : mt_config_set(file->config, name, path, error);
}

static bool add_setting(parser *file, const char *name, const char *value, bool quoted,
                        mt_error *error) {
  mt_buffer assignment = {0};
  mt_buffer_printf(&assignment, "%s=", name);
  if (quoted)
    mt_text_append_json(&assignment, mt_bytes_of_text(value));
  else
    mt_buffer_printf(&assignment, "%s", value);
  mt_buffer_printf(&assignment, "\n%s:%d", file->path, file->line);
  const char *text = mt_buffer_text(&assignment);
  bool added =
      assignment.failed ? mt_fail_memory(error) : mt_config_add_setting(file->config, text, error);
  mt_buffer_free(&assignment);
  return added;
}

static bool note_name(parser *file, const char *name, mt_error *error) {
  MT_EACH (earlier, &file->seen) {
    if (mt_config_same_name(*earlier, name))
      return mt_fail(error, "%s is set twice; keep one", name);
  }
  return mt_array_push(&file->seen, name) || mt_fail_memory(error);
}

static bool read_line(parser *file, char *line, mt_error *error) {
  if (!mt_text_is_utf8(mt_bytes_of_text(line)))
    return mt_fail(error, "this line is not UTF-8; save the file as UTF-8");
  line = trim(line);
  if (!*line || *line == '#')
    return true;
  if (strstr(line, "\u00a0"))
    return mt_fail(error, "this line has a no-break space; type an ordinary one in its place");
  if (*line == '[')
    return read_heading(file, line, error);
  char *equals = strchr(line, '='), *value;
  if (!equals)
    return mt_fail(error, "expected name = value");
  *equals = '\0';
  const char *name = trim(line);
  bool quoted, folder = strcmp(name, "folder") == 0;
  if (!read_value(equals + 1, &value, &quoted, error) ||
      !(folder || mt_config_repeats(name) || note_name(file, name, error)))
    return false;

  if (file->section == LIMITS)
    return mt_config_set_limit(file->config, name, value, error);
  if (file->section == SETTINGS)
    return add_setting(file, name, value, quoted, error);
  if (folder || (mt_config_is_path(name) && !strstr(value, "://")))
    return set_path(file, name, value, error);
  return mt_config_set(file->config, name, value, error);
}

static bool read_lines(parser *file, char *text, size_t size, mt_error *error) {
  if (memchr(text, '\0', size))
    return mt_fail(error, "%s:1: this looks like UTF-16; save the file as UTF-8", file->path);
  if (strncmp(text, "\ufeff", 3) == 0)
    text += 3;
  for (file->line = 1; *text; file->line++) {
    char *end = text + strcspn(text, "\r\n");
    char *next = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    if (!read_line(file, text, error))
      return mt_fail(error, "%s:%d: %s", file->path, file->line, error->text);
    text = next;
  }
  return true;
}

static bool read_file(mt_config *config, const char *path, mt_error *error) {
  parser file = {.config = config, .path = path};
  mt_buffer text = {0};
  bool read = mt_file_read(path, LONGEST_FILE, &text, error);
  if (read) {
    mt_buffer_u8(&text, 0);
    read = text.failed ? mt_fail_memory(error)
                       : read_lines(&file, (char *)text.data, text.size - 1, error);
  }
  mt_array_free(&file.seen);
  mt_buffer_free(&text);
  return read;
}

bool mt_config_load(mt_config *config, const char *file, mt_error *error) {
  mt_server_options defaults = mt_server_options_defaults();
  const char *token = getenv("MOONTICK_ADMIN_TOKEN");
  return mt_config_init(config, &defaults, error) && (!file || read_file(config, file, error)) &&
         (!token || !*token || mt_config_set(config, "admin-token", token, error));
}
