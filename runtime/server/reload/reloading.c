#include "server/reload/reloading.h"

#include "base/clock.h"
#include "server/context/json.h"

void mt_reloading_report(mt_reloading *reload, json_t *result) {
  json_array_append_new(reload->results, result);
}

static json_t *first_error(const mt_reloading *reload) {
  if (reload->error.text[0])
    return mt_json_text(reload->error.text);
  for (size_t i = 0; i < json_array_size(reload->results); i++) {
    json_t *result = json_array_get(reload->results, i);
    if (strcmp(json_string_value(json_object_get(result, "result")), "refused") == 0)
      return json_incref(json_object_get(result, "error"));
  }
  return NULL;
}

static json_t *make_report(const mt_reloading *reload) {
  json_t *error = first_error(reload);
  json_t *report = json_pack("{sb sf sO}", "ok", !error, "ms",
                             (double)(mt_clock_now() - reload->began) / MT_MILLISECOND, "modes",
                             reload->results);
  if (error)
    json_object_set_new(report, "error", json_pack("{ss so}", "code", "refused", "message", error));
  return report;
}

void mt_reload_order_end(mt_reload_order *order, json_t *report) {
  if (order->done)
    order->done(order->context, report);
  mt_bundle_release(order->bundle);
  mt_script_set_release(order->script_set);
  mt_buffer_free(&order->patch);
}

static void on_saved(void *context) {
  mt_reloading *reload = context;
  mt_reload_order_end(&reload->order, reload->order.done ? make_report(reload) : NULL);
  json_decref(reload->results);
  mt_script_set_release(reload->script_set);
  free(reload);
}

void mt_reloading_release(mt_reloading *reload) {
  if (--reload->references > 0)
    return;
  reload->reloader->running = false;
  reload->reloader->finished(reload->reloader->listener);
  mt_history_save(reload->reloader->history, on_saved, reload);
}
