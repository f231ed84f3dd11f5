/* A call whose answer takes the disk, or a while: it is made on a thread of the jobs' pool. */
#ifndef MT_SERVER_API_JOB_H
#define MT_SERVER_API_JOB_H

#include "server/api/call.h"

typedef struct mt_api_job {
  mt_task task;
  /* Gives the reply; or NULL, with a refusal if it wasn't for lack of memory. It may read the
   * call's request and body, and the context's options and limits. */
  json_t *(*work)(struct mt_api_job *job);
  mt_api_call *call;
  /* For `work`, if it needs them. The job releases both. */
  mt_script_set *scripts;
  mt_buffer input;

  mt_buffer text; /* the reply, printed on that thread too */
  mt_refusal refusal;
} mt_api_job;

/* Copies the plan, and answers the call in any case. */
void mt_api_job_start(mt_api_call *call, const mt_api_job *plan);

#endif
