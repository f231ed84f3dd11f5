#include "base/text.h"
#include "cli/schema/breaks.h"
#include "cli/schema/outline.h"
#include "cli/tools/output.h"
#include "cli/tools/workspace.h"
#include "system/file.h"
#include "wire/json.h"
#include "wire/old_names.h"

enum { LARGEST_JSON = 64 << 20 };

/* What a client is built from: only what clients are told, under the present names. */
static mt_schema *parse_published(mt_bytes published, mt_error *error) {
  mt_unpacker unpacker = {0};
  mt_buffer present = {0};
  const msgpack_object *map = mt_unpack(&unpacker, published, error);
  mt_schema *schema = NULL;
  if (map && !mt_map_get(map, "mode")) {
    mt_error_set(error, "it isn't a schema; make one with `moontick schema DIR --out OLD.json`");
  } else if (map) {
    mt_old_names_strip(map, &present);
    if (!present.failed || mt_fail_memory(error))
      schema = mt_schema_parse(mt_buffer_bytes(&present), error);
  }
  mt_buffer_free(&present);
  mt_unpacker_free(&unpacker);
  return schema;
}

static mt_schema *read_schema(const char *path, mt_error *error) {
  const mt_bytes bom = mt_bytes_of_text("\xef\xbb\xbf");
  mt_buffer file = {0}, packed = {0};
  mt_schema *schema = NULL;
  if (mt_file_read(path, LARGEST_JSON, &file, error)) {
    mt_bytes text = mt_buffer_bytes(&file);
    if (mt_bytes_start_with(text, bom))
      text = mt_bytes_of(text.data + bom.size, text.size - bom.size);
    if (mt_bytes_start_with(text, mt_bytes_of_text("\xff\xfe")))
      mt_error_set(error, "it is UTF-16, as PowerShell's > writes; make it with --out");
    else if (mt_json_parse(text, &packed, error))
      schema = parse_published(mt_buffer_bytes(&packed), error);
    if (!schema)
      mt_error_set(error, "%s: %s", path, error->text);
  }
  mt_buffer_free(&file);
  mt_buffer_free(&packed);
  return schema;
}

static int compare(const mt_call *call, mt_bytes published) {
  const char *path = mt_call_text(call, "against");
  mt_error error;
  mt_schema *old = read_schema(path, &error);
  mt_schema *now = old ? parse_published(published, &error) : NULL;
  int status = now ? MT_EXIT_DONE : mt_call_wrong(call, "%s", error.text);
  if (now) {
    mt_buffer lines = {0};
    size_t count = mt_schema_list_breaks(old, now, &lines);
    mt_output_lines(stdout, "", mt_buffer_text(&lines));
    mt_buffer_free(&lines);
    if (count == 0)
      printf("Nothing would break a client built from %s\n", path);
    else
      printf("\n%zu change%s would break a client built from %s\n", count, mt_plural(count), path);
    status = count > 0 ? MT_EXIT_FAILED : MT_EXIT_DONE;
  }
  mt_schema_free(old);
  mt_schema_free(now);
  return status;
}

static bool generate(mt_bytes published, const char *lang, mt_buffer *out, mt_error *error) {
  static const mt_language *const languages[] = {&mt_language_typescript, &mt_language_csharp,
                                                 &mt_language_c};
  for (size_t i = 0; i < MT_COUNT(languages); i++) {
    if (strcmp(languages[i]->name, lang) != 0)
      continue;
    mt_schema *schema = parse_published(published, error);
    if (!schema)
      return false;
    mt_outline_generate(schema, languages[i], out);
    mt_schema_free(schema);
    return !out->failed || mt_fail_memory(error);
  }
  if (!mt_json_print(published, JSON_INDENT(2), out, error))
    return false;
  mt_buffer_u8(out, '\n');
  return !out->failed || mt_fail_memory(error);
}

static bool deliver(const char *path, mt_bytes code, mt_error *error) {
  if (path)
    return mt_file_write(path, code, error);
  return (fwrite(code.data, 1, code.size, stdout) == code.size && fflush(stdout) == 0) ||
         mt_fail(error, "can't write to standard output");
}

static int write_code(const mt_call *call, mt_bytes published) {
  mt_buffer code = {0};
  mt_error error;
  bool done = generate(published, mt_call_text(call, "lang"), &code, &error) &&
              deliver(mt_call_text(call, "out"), mt_buffer_bytes(&code), &error);
  mt_buffer_free(&code);
  return done ? MT_EXIT_DONE : mt_call_fail(call, "%s", error.text);
}

static int run(const mt_call *call) {
  bool compares = mt_call_has(call, "against");
  if (compares && (mt_call_has(call, "lang") || mt_call_has(call, "out")))
    return mt_call_wrong(call, "--against writes no code, so it takes neither --lang nor --out");
  int status;
  mt_bundle *bundle = mt_workspace_open_mode(call, &status);
  if (bundle)
    status = (compares ? compare : write_code)(call, mt_bundle_schema(bundle)->published);
  mt_bundle_release(bundle);
  return status;
}

static const mt_option options[] = {
    {"lang", MT_OPTION_CHOICE, "json|ts|cs|c", "what to write", .fallback = "json"},
    {"out", MT_OPTION_TEXT, "FILE", .help = "write there, in place of standard output"},
    {"against", MT_OPTION_TEXT, "OLD.json",
     .help = "list the changes that would break a client built from that schema"},
    {"mode", MT_OPTION_TEXT, "NAME", .help = "which mode, if there are several"},
    {"mod", MT_OPTION_TEXT, "NAME", .help = "add a mod; may be repeated"},
    {0},
};

const mt_command mt_command_schema = {
    .name = "schema",
    .summary = "write a mode's packets and fields as typed client code",
    .operands = "DIR [DIR...]",
    .min_operands = 1,
    .max_operands = MT_ANY_NUMBER,
    .description = "Writes one file of TypeScript, C# or C with a type for each packet, entity "
                   "kind and set of fields, so that a client which has fallen behind its mode "
                   "fails to compile. JSON is the schema as clients get it. The first DIR may be "
                   "the name of a bundled mode.",
    .options = options,
    .examples = (const char *const[]){"moontick schema tag --lang cs --out Assets/Tag.cs",
                                      "typed packets for Unity", "moontick schema space",
                                      "see what a mode declares",
                                      "moontick schema tag --against shipped.json",
                                      "fail if an edit would break the shipped client", NULL},
    .run = run,
};
