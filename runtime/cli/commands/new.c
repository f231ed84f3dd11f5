#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/tools/workspace.h"
#include "server/catalog/mods.h"
#include "system/file.h"

#define MT_TEMPLATE_FILE(template, stem) \
  extern const unsigned char mt_template_##template##_##stem[];
#include "templates.inc"
#undef MT_TEMPLATE_FILE

/* The Lua files of tools/templates. NAME_test takes the new folder's name. */
static const struct template_file {
  const char *template, *stem;
  const unsigned char *text;
} template_files[] = {
#define MT_TEMPLATE_FILE(template, stem) {#template, #stem, mt_template_##template##_##stem},
#include "templates.inc"
#undef MT_TEMPLATE_FILE
};

enum { LONGEST_NAME = MT_NAME_SIZE - 1 };

typedef struct project {
  char path[PATH_MAX], parent[PATH_MAX], title[LONGEST_NAME + 1];
  const char *name, *template, *base; /* `base` may be NULL */
} project;

static bool is_good_name(const char *name) {
  for (const unsigned char *at = (const unsigned char *)name; *at; at++)
    if (*at < 0x80 && !isalnum(*at) && !strchr("_- ", *at))
      return false;
  return name[0] && strlen(name) <= LONGEST_NAME && mt_text_is_utf8(mt_bytes_of_text(name));
}

static bool plan(project *mode, const char *path, mt_error *error) {
  mt_text_copy(mode->path, sizeof mode->path, mt_bytes_of_text(path));
  for (size_t size = strlen(mode->path); size > 0 && mode->path[size - 1] == '/';)
    mode->path[--size] = '\0';
  const char *slash = strrchr(mode->path, '/');
  mode->name = slash ? slash + 1 : mode->path;
  mt_text_copy(mode->parent, sizeof mode->parent,
               mt_bytes_of(mode->path, (size_t)(mode->name - mode->path)));
  if (!is_good_name(mode->name))
    return mt_fail(error, "a mode's name has 1 to %d letters, digits, spaces, _ and -",
                   LONGEST_NAME);
  if (strcmp(mode->name, "lib") == 0)
    return mt_fail(error, "the name \"lib\" is the library's; choose another");
  if (mode->base && strcmp(mode->base, mode->name) == 0)
    return mt_fail(error, "a mode can't extend one of its own name; choose another");
  for (size_t i = 0; mode->name[i]; i++)
    mode->title[i] = (char)(strchr("_-", mode->name[i]) ? ' ' : mode->name[i]);
  mode->title[0] = (char)toupper((unsigned char)mode->title[0]);
  return true;
}

/* The base must be where the new mode will look for it: beside it, or bundled. */
static bool check_base(const project *mode, mt_error *error) {
  char beside[PATH_MAX + LONGEST_NAME];
  if (!is_good_name(mode->base))
    return mt_fail(error, "--extend takes the name of a mode, not a path");
  snprintf(beside, sizeof beside, "%s%s", mode->parent, mode->base);
  mt_script_set *script_set =
      mt_workspace_scan(&(const char *){beside}, mt_file_is_folder(beside), error);
  mt_bundle *bundle = script_set ? mt_bundle_create(script_set, mode->base, NULL, 0, error) : NULL;
  bool loads = bundle != NULL;
  mt_bundle_release(bundle);
  mt_script_set_release(script_set);
  return loads;
}

static bool is_free(const char *path) {
  DIR *directory = opendir(path);
  if (!directory)
    return errno == ENOENT;
  bool empty = true;
  for (const struct dirent *entry; (entry = readdir(directory));)
    empty &= strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
  closedir(directory);
  return empty;
}

static void fill_in(const project *mode, const unsigned char *template, mt_buffer *out) {
  const char *const blanks[][2] = {
      {"$NAME", mode->name}, {"$TITLE", mode->title}, {"$BASE", mode->base}};
  for (const char *at = (const char *)template; *at;) {
    size_t i = 0;
    while (i < MT_COUNT(blanks) && strncmp(at, blanks[i][0], strlen(blanks[i][0])) != 0)
      i++;
    mt_bytes text = i < MT_COUNT(blanks) ? mt_bytes_of_text(blanks[i][1]) : mt_bytes_of(at, 1);
    mt_buffer_append(out, text.data, text.size);
    at += i < MT_COUNT(blanks) ? strlen(blanks[i][0]) : 1;
  }
}

/* Writes the content, and empties it for the next file. */
static bool write_file(const project *mode, const char *stem, const char *ending,
                       mt_buffer *content, mt_error *error) {
  char path[2 * PATH_MAX + 16];
  snprintf(path, sizeof path, "%s/%s%s", mode->path, stem, ending);
  bool written = content->failed ? mt_fail_memory(error)
                                 : mt_file_write(path, mt_buffer_bytes(content), error);
  mt_buffer_free(content);
  return written;
}

/* Writes the template's init.lua, or all its other files. */
static bool write_scripts(const project *mode, bool init, mt_error *error) {
  for (size_t i = 0; i < MT_COUNT(template_files); i++) {
    const struct template_file *file = &template_files[i];
    if (strcmp(file->template, mode->template) != 0 || (strcmp(file->stem, "init") == 0) != init)
      continue;
    bool is_test = strcmp(file->stem, "NAME_test") == 0;
    mt_buffer text = {0};
    fill_in(mode, file->text, &text);
    if (!write_file(mode, is_test ? mode->name : file->stem, is_test ? "_test.lua" : ".lua", &text,
                    error))
      return false;
  }
  return true;
}

static bool write_project(const project *mode, mt_error *error) {
  char scripts[PATH_MAX];
  mt_buffer text = {0};
  if (!mt_command_find_scripts(scripts, error) || !mt_file_make_folder(mode->path, error))
    return false;
  mt_buffer_printf(&text, "{\n  \"runtime.version\": \"Lua 5.4\",\n  \"workspace.library\": [");
  mt_text_append_json(&text, mt_bytes_of_text(scripts));
  /* To the language server, replacing one of `game.rules` looks like a slip. */
  mt_buffer_printf(&text, "],\n  \"workspace.checkThirdParty\": false,\n"
                          "  \"diagnostics.disable\": [\"duplicate-set-field\"]\n}\n");
  /* init.lua comes last, since a server may be watching. */
  return write_file(mode, ".luarc", ".json", &text, error) && write_scripts(mode, false, error) &&
         write_scripts(mode, true, error);
}

static int run(const mt_call *call) {
  project mode = {.base = mt_call_text(call, "extend")};
  bool is_mod = mt_call_has(call, "mod");
  if (is_mod + mt_call_has(call, "extend") + mt_call_has(call, "template") > 1)
    return mt_call_wrong(call, "give only one of --template, --extend and --mod");
  mode.template = is_mod ? "mod" : mode.base ? "extension" : mt_call_text(call, "template");
  mt_error error;
  if (!plan(&mode, call->operands.items[0], &error) || (mode.base && !check_base(&mode, &error)))
    return mt_call_wrong(call, "%s", error.text);
  if (!is_free(mode.path))
    return mt_call_fail(call, "%s already exists; choose another name", mode.path);
  if (!write_project(&mode, &error))
    return mt_call_fail(call, "%s", error.text);
  const char *quote = strchr(mode.path, ' ') ? "'" : "";
  printf("Made %s/init.lua, with a test beside it. Next:\n\n", mode.path);
  printf(is_mod ? "  moontick check space --mod %s%s%s\n" : "  moontick run %s%s%s --bots 3\n",
         quote, mode.path, quote);
  printf("  moontick test %s%s%s --watch\n", quote, mode.path, quote);
  return MT_EXIT_DONE;
}

static const mt_option options[] = {
    {.name = "template",
     .type = MT_OPTION_CHOICE,
     .value = "coins|shooter|platformer|ball|cards|hub",
     .help = "the small game to start from",
     .fallback = "coins"},
    {.name = "extend",
     .type = MT_OPTION_TEXT,
     .value = "MODE",
     .help = "start from that mode's rules"},
    {.name = "mod", .type = MT_OPTION_FLAG, .help = "make a mod, which goes on top of any mode"},
    {0},
};

const mt_command mt_command_new = {
    .name = "new",
    .summary = "start a mode or a mod",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .description = "Makes the folder NAME, with a small playable mode, a bot, a test, and a "
                   ".luarc.json by which an editor completes the API.",
    .options = options,
    .examples = (const char *const[]){"moontick new hop --template platformer",
                                      "a side-on game with a level to draw in",
                                      "moontick new duel --extend space",
                                      "a mode that starts out as space", NULL},
    .run = run,
};
