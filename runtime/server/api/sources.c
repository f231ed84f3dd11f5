/* The API's request for the files of one of a mode's versions. */
#include "server/api/job.h"
#include "server/catalog/stored_scripts.h"

#include <inttypes.h>
#include <stdio.h>

static json_t *describe_source(const mt_source *source) {
  json_t *text =
      json_stringn(source->text.size ? (const char *)source->text.data : "", source->text.size);
  char summary[64];
  snprintf(summary, sizeof summary, "(%zu bytes, hash %016" PRIx64 ")", source->text.size,
           source->hash);
  return text ? text : json_string(summary);
}

/* A version from an earlier run comes as the store has it. */
static json_t *describe_sources(mt_api_job *job) {
  mt_error *error = &job->refusal.error;
  job->refusal.code = "refused";
  if (!job->scripts)
    job->scripts =
        mt_script_set_load(mt_buffer_bytes(&job->input), job->call->api->context->limits, error);
  mt_bundle *bundle =
      job->scripts ? mt_bundle_create(job->scripts, job->call->argument, NULL, 0, error) : NULL;
  if (!bundle)
    return NULL;
  json_t *files = json_object();
  const mt_source *source;
  for (size_t i = 0; (source = mt_bundle_source(bundle, i)); i++)
    json_object_set_new(files, source->name, describe_source(source));
  mt_bundle_release(bundle);
  job->refusal.code = NULL;
  return json_pack("{so}", "files", files);
}

static void on_stored(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  if (mt_api_store_failed(call, result))
    return;
  if (result->count == 0) {
    mt_api_fail(call, "no_such_version", "the store no longer has that version");
    return;
  }
  mt_api_job plan = {.work = describe_sources};
  mt_buffer_append(&plan.input, result->rows[0].data.data, result->rows[0].data.size);
  mt_api_job_start(call, &plan);
}

static const mt_version *find_version(const mt_api_call *call) {
  const mt_mode *mode = mt_catalog_find(call->api->catalog, mt_bytes_of_text(call->argument));
  const char *name = mt_http_query(call->request, "version");
  for (size_t i = 0; mode && name && i < mode->versions.count; i++) {
    if (strcmp(mode->versions.items[i].name, name) == 0)
      return &mode->versions.items[i];
  }
  return NULL;
}

static void get_sources(mt_api_call *call) {
  const mt_version *version = find_version(call);
  if (!version)
    mt_api_fail(call, "no_such_version", "add ?version= and one of the versions of %s",
                call->argument);
  else if (version->script_set)
    mt_api_job_start(call, &(mt_api_job){.work = describe_sources,
                                         .scripts = mt_script_set_retain(version->script_set)});
  else
    mt_api_asked_store(call,
                       mt_stored_scripts_read(call->api->context->store, version, on_stored, call));
}

const mt_route mt_api_source_routes[] = {
    {"GET", "/api/modes/*/sources", get_sources},
    {0},
};
