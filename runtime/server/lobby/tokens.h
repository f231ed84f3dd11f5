/* Checking players' tokens against the keys that the options give. A key set is read again now and
 * then, and when a token names a key that it lacks, so that a provider can rotate its keys. */
#ifndef MT_SERVER_LOBBY_TOKENS_H
#define MT_SERVER_LOBBY_TOKENS_H

#include "server/context/context.h"
#include "system/work_queue.h"
#include "tokens/jwt.h"

typedef struct mt_tokens {
  mt_work_item load;
  mt_context *context;
  mt_token_keys keys;

  mt_work_queue *queue; /* NULL unless there is a key set; its own, since a provider may hang */
  uint64_t loads_started, loads_finished;
  int64_t started_at;
  bool wanted, failing;
  mt_token_keys loaded; /* this and `error` are the queue's during a load */
  mt_error error;
} mt_tokens;

bool mt_tokens_open(mt_tokens *tokens, mt_context *context, mt_error *error);
void mt_tokens_close(mt_tokens *tokens); /* the loop must run once more */

mt_jwt_result mt_tokens_check(const mt_tokens *tokens, mt_bytes token, mt_jwt_claims *claims,
                              mt_error *error);

/* Asks for the key set to be read again. It has been, once `loads_finished` reaches the result. */
uint64_t mt_tokens_ask_for_keys(mt_tokens *tokens);

/* Starts a load if one is due. */
void mt_tokens_advance(mt_tokens *tokens, int64_t now);

#endif
