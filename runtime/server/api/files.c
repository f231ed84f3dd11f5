/* The API's requests for the console's editor, which a server has only with --edit. */
#include "server/api/job.h"
#include "server/api/served_files.h"

#include "system/file.h"

#include <sodium.h>
#include <stdio.h>

#define BASE64 sodium_base64_VARIANT_ORIGINAL

/* False once it has failed the call. */
static bool may_edit(mt_api_call *call) {
  if (call->api->editor)
    return true;
  mt_api_fail(call, "refused", "start the server with --edit to edit its files");
  return false;
}

static void start(mt_api_call *call, json_t *(*work)(mt_api_job *job)) {
  if (may_edit(call))
    mt_api_job_start(
        call, &(mt_api_job){.work = work,
                            .scripts = mt_script_set_retain(call->api->catalog->script_set)});
}

/* Listing */

static void add_file(void *files, const char *name, const char *path) {
  json_array_append_new(
      files, json_pack("{so so}", "file", mt_json_text(name), "path", mt_json_text(path)));
}

static json_t *list(mt_api_job *job) {
  json_t *files = json_array();
  for (size_t i = 0; i < mt_script_set_count(job->scripts); i++) {
    const mt_folder *folder = mt_script_set_at(job->scripts, i);
    if (folder->offered)
      mt_served_files_list(folder, add_file, files);
  }
  return json_pack("{so}", "files", files);
}

static void list_files(mt_api_call *call) {
  start(call, list);
}

static void add_text(void *files, const char *name, const char *path) {
  mt_buffer text = {0};
  mt_error error;
  if (mt_file_read(path, MT_SERVED_FILE_BYTES, &text, &error))
    json_object_set_new(files, name, mt_json_text(mt_buffer_text(&text)));
  mt_buffer_free(&text);
}

static json_t *read_library(mt_api_job *job) {
  const char *scripts = job->call->api->context->options->scripts;
  char path[PATH_MAX];
  json_t *files = json_object();
  if (scripts && snprintf(path, sizeof path, "%s/lib", scripts) < PATH_MAX)
    mt_served_files_list(&(mt_folder){.name = "lib", .path = path}, add_text, files);
  return json_pack("{so}", "files", files);
}

static void get_library(mt_api_call *call) {
  start(call, read_library);
}

/* One file. Its content goes as Base64, so that every byte comes back as it was. */

static json_t *base64_of(mt_bytes bytes) {
  size_t size = sodium_base64_encoded_len(bytes.size, BASE64);
  char *text = malloc(size);
  json_t *string =
      text ? json_string(sodium_bin2base64(text, size, bytes.data, bytes.size, BASE64)) : NULL;
  free(text);
  return string;
}

static json_t *read_file(mt_api_job *job) {
  const char *name = mt_http_query(job->call->request, "file");
  char hash[MT_FILE_HASH_SIZE];
  if (!mt_served_file_read(job->scripts, name ? name : "", &job->input, &job->refusal))
    return NULL;
  mt_bytes content = mt_buffer_bytes(&job->input);
  return json_pack("{ss so}", "hash", mt_served_file_hash(content, hash), "base64",
                   base64_of(content));
}

static void get_file(mt_api_call *call) {
  start(call, read_file);
}

static bool decode(const json_t *base64, mt_buffer *out, mt_refusal *refusal) {
  size_t length = json_string_length(base64);
  if (!mt_buffer_reserve(out, length + 1))
    return false;
  if (sodium_base642bin(out->data, length, json_string_value(base64), length, NULL, &out->size,
                        NULL, BASE64) != 0)
    return mt_refuse(refusal, "bad_request", "base64 is not Base64");
  return out->size <= MT_SERVED_FILE_BYTES ||
         mt_refuse(refusal, "bad_request", "a file may have %d MiB at most",
                   MT_SERVED_FILE_BYTES >> 20);
}

static json_t *write_file(mt_api_job *job) {
  const json_t *body = job->call->body;
  char hash[MT_FILE_HASH_SIZE];
  if (!decode(json_object_get(body, "base64"), &job->input, &job->refusal) ||
      !mt_served_file_write(job->scripts, json_string_value(json_object_get(body, "file")),
                            json_string_value(json_object_get(body, "replaces")),
                            mt_buffer_bytes(&job->input), &job->refusal))
    return NULL;
  return json_pack("{ss}", "hash", mt_served_file_hash(mt_buffer_bytes(&job->input), hash));
}

static void put_file(mt_api_call *call) {
  const char *text;
  if (mt_api_read(call, "{ss ss s?s}", "file", &text, "base64", &text, "replaces", &text))
    start(call, write_file);
}

/* Tests */

static void get_tests(mt_api_call *call) {
  mt_test_run *run = &call->api->tests;
  if (may_edit(call))
    mt_api_reply(call,
                 json_pack("{sb sb so}", "running", run->open_handles > 0, "passed", run->passed,
                           "output", mt_json_text(mt_buffer_text(&run->output))));
}

/* The tests get all that the server has, since a mod's base may be in any of its folders. */
static bool start_tests(mt_api *api, const char *name, mt_error *error) {
  const mt_server_options *options = api->context->options;
  const char *start[] = {api->editor, "test", "--only", name, "--scripts", options->scripts};
  const char **command =
      (const char **)calloc(MT_COUNT(start) + options->folders.count + 1, sizeof *command);
  if (!command)
    return mt_fail_memory(error);
  memcpy((void *)command, (const void *)start, sizeof start);
  for (size_t i = 0; i < options->folders.count; i++)
    command[MT_COUNT(start) + i] = options->folders.items[i];
  bool started = mt_test_run_start(&api->tests, &api->context->loop, command, error);
  free((void *)command);
  return started;
}

static void run_tests(mt_api_call *call) {
  mt_api *api = call->api;
  const char *name;
  if (!may_edit(call) || !mt_api_read(call, "{ss}", "folder", &name))
    return;
  const mt_folder *folder = mt_script_set_find(api->catalog->script_set, name);
  mt_error error;
  if (!folder || !folder->offered)
    mt_api_fail(call, "not_found", "no folder \"%s\" is served", name);
  else if (api->tests.open_handles > 0)
    mt_api_fail(call, "refused", "tests are running already");
  else if (!start_tests(api, name, &error))
    mt_api_fail(call, "unavailable", "%s", error.text);
  else
    get_tests(call);
}

static void stop_tests(mt_api_call *call) {
  mt_test_run_stop(&call->api->tests);
  get_tests(call);
}

const mt_route mt_api_file_routes[] = {
    {"GET", "/api/files", list_files},    {"GET", "/api/file", get_file},
    {"PUT", "/api/file", put_file},       {"GET", "/api/library", get_library},
    {"GET", "/api/tests", get_tests},     {"POST", "/api/tests", run_tests},
    {"DELETE", "/api/tests", stop_tests}, {0},
};
