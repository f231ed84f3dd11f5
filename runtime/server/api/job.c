#include "server/api/job.h"

#include "wire/json.h"

static void run(mt_task *task) {
  mt_api_job *job = (mt_api_job *)task;
  json_t *reply = job->work(job);
  if (!reply || !mt_json_dump(reply, JSON_COMPACT, &job->text))
    mt_buffer_free(&job->text);
  json_decref(reply);
}

static void answer(mt_api_job *job) {
  if (job->text.size > 0)
    mt_api_reply_text(job->call, mt_buffer_bytes(&job->text));
  else if (job->refusal.code)
    mt_api_fail(job->call, job->refusal.code, "%s", job->refusal.error.text);
  else
    mt_api_reply(job->call, NULL);
  mt_buffer_free(&job->text);
  mt_script_set_release(job->scripts);
  mt_buffer_free(&job->input);
}

static void on_done(mt_task *task) {
  answer((mt_api_job *)task);
  free(task);
}

void mt_api_job_start(mt_api_call *call, const mt_api_job *plan) {
  mt_api_job planned = *plan;
  planned.call = call;
  planned.task = (mt_task){.run = run, .done = on_done};
  bool can_run = !plan->input.failed && !call->api->context->ending;
  mt_api_job *job = can_run ? malloc(sizeof *job) : NULL;
  if (!job) {
    answer(&planned);
    return;
  }
  *job = planned;
  mt_pool_add(call->api->context->jobs, &job->task);
}
