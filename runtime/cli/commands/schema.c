#include "cli/schema/outline.h"
#include "cli/tools/workspace.h"
#include "system/file.h"
#include "wire/json.h"

static bool generate(mt_bytes published, const char *lang, mt_buffer *out, mt_error *error) {
  static const mt_language *const languages[] = {&mt_language_typescript, &mt_language_csharp,
                                                 &mt_language_c};
  for (size_t i = 0; i < MT_COUNT(languages); i++) {
    if (strcmp(languages[i]->name, lang) != 0)
      continue;
    mt_schema *schema = mt_schema_parse(published, error); /* only what clients are told */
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

static int run(const mt_call *call) {
  int status = MT_EXIT_DONE;
  mt_bundle *bundle = mt_workspace_open_mode(call, &status);
  if (!bundle)
    return status;
  mt_buffer code = {0};
  mt_error error;
  bool done =
      generate(mt_bundle_schema(bundle)->published, mt_call_text(call, "lang"), &code, &error) &&
      deliver(mt_call_text(call, "out"), mt_buffer_bytes(&code), &error);
  mt_buffer_free(&code);
  mt_bundle_release(bundle);
  return done ? MT_EXIT_DONE : mt_call_fail(call, "%s", error.text);
}

static const mt_option options[] = {
    {"lang", MT_OPTION_CHOICE, "json|ts|cs|c", "what to write", .fallback = "json"},
    {"out", MT_OPTION_TEXT, "FILE", .help = "write there, in place of standard output"},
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
                                      "see what a mode declares", NULL},
    .run = run,
};
