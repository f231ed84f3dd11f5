#include "server/checkpoints/fetches.h"

#include "fetch/fetcher.h"
#include "wire/pack.h"

static void answer(void *context, const char *room, uint64_t id, mt_bytes results) {
  const mt_fetches *fetches = context;
  mt_match *match = mt_match_find(fetches->matches, mt_bytes_of_text(room));
  if (match)
    mt_match_post(match, MT_EVENT_ANSWER, id, results);
}

bool mt_fetches_open(mt_fetches *fetches, mt_matches *matches, mt_error *error) {
  mt_context *context = matches->context;
  mt_fetcher_options options = {context->options->allow_fetch, context->options->fetch_header,
                                context->limits->fetch_bytes, answer, fetches};
  fetches->matches = matches;
  if (!options.prefixes && !options.secrets)
    return true;
  fetches->fetcher = mt_fetcher_open(&context->loop, &options, error);
  return fetches->fetcher != NULL;
}

void mt_fetches_close(mt_fetches *fetches) {
  mt_fetcher_close(fetches->fetcher);
  fetches->fetcher = NULL;
}

void mt_fetches_start(mt_fetches *fetches, const char *room, uint64_t id, mt_bytes request) {
  if (fetches->fetcher && mt_fetcher_start(fetches->fetcher, room, id, request))
    return;
  mt_buffer *results = mt_context_scratch(fetches->matches->context);
  mt_pack_array(results, 2);
  mt_pack_nil(results);
  mt_pack_text(results, fetches->fetcher
                            ? "the server has too many fetches under way"
                            : "fetching is off; start the server with --allow-fetch PREFIX");
  if (!results->failed)
    answer(fetches, room, id, mt_buffer_bytes(results));
}
