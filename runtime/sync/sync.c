#include "sync/sync.h"

#include "movers/movers.h"
#include "sync/plain.h"
#include "sync/state.h"

mt_sync *mt_sync_create(void) {
  return calloc(1, sizeof(mt_sync));
}

void mt_sync_destroy(mt_sync *sync) {
  if (!sync)
    return;
  mt_buffer_free(&sync->plain_body);
  mt_deltas_free(&sync->deltas);
  mt_unpacker_free(&sync->unpacker);
  mt_buffer_free(&sync->sent_fields);
  mt_buffer_free(&sync->fields);
  mt_buffer_free(&sync->event);
  mt_buffer_free(&sync->convoy[0]);
  mt_buffer_free(&sync->convoy[1]);
  free(sync);
}

mt_viewer *mt_viewer_create(uint32_t player, mt_snapshot_form form, uint32_t epoch) {
  mt_viewer *viewer = malloc(sizeof *viewer);
  if (viewer)
    *viewer = (mt_viewer){.player = player, .epoch = epoch, .form = form, .joined_epoch = epoch};
  return viewer;
}

void mt_viewer_destroy(mt_viewer *viewer) {
  if (viewer)
    mt_tracker_free(&viewer->tracker);
  free(viewer);
}

void mt_sync_add_footprint(const mt_sync *sync, mt_footprint *footprint) {
  mt_footprint_add(footprint, sync, offsetof(mt_sync, deltas.players));
  mt_footprint_add_buffer(footprint, &sync->sent_fields);
  mt_footprint_add_buffer(footprint, &sync->fields);
  mt_footprint_add_buffer(footprint, &sync->event);
  mt_footprint_add_head(footprint, sync->unpacker.arena.newest);
  mt_deltas_add_footprint(&sync->deltas, footprint);
}

void mt_viewer_add_footprint(const mt_viewer *viewer, mt_footprint *footprint) {
  mt_footprint_add(footprint, viewer,
                   viewer->tracker.suspended ? offsetof(mt_viewer, tracker.room) : sizeof *viewer);
}

void mt_viewer_look_ahead(const mt_viewer *next, const mt_viewer *after_next) {
  if (!next || next->tracker.suspended)
    return;
  mt_prefetch(after_next, offsetof(mt_viewer, tracker.transfer.cells));
  mt_prefetch(next->last_read.player, sizeof(mt_player) + MT_CACHE_LINE);
  mt_prefetch(next->last_read.view, sizeof(mt_view));
  mt_prefetch(next->last_read.sightings,
              mt_prefetch_count(next->tracker.entities.count) * sizeof(mt_sighting));
  mt_prefetch_array(&next->tracker.entities);
  mt_prefetch_array(&next->tracker.players);
}

static size_t epoch_keys(const mt_room *room) {
  return mt_room_movers(room) ? 6 : 5;
}

static void pack_epoch(mt_viewer *viewer, const mt_room *room, mt_buffer *out) {
  const mt_schema *schema = mt_room_schema(room);
  mt_room_status status = mt_room_status_of(room);
  viewer->schema_hash = schema->published_hash;
  mt_pack_key_int(out, "epoch", viewer->epoch);
  mt_pack_key_int(out, "tick", (int64_t)status.tick);
  mt_pack_key_number(out, "tick_rate", schema->tick_rate);
  mt_pack_key_number(out, "time", status.time);
  mt_pack_key_raw(out, "schema", schema->published);
  /* Apart from the schema, so that an edit of a mover keeps the epoch. */
  if (mt_room_movers(room))
    mt_pack_key_raw(out, "movers", mt_movers_sources(mt_room_movers(room)));
}

void mt_sync_joined(mt_viewer *viewer, const mt_room *room, bool custom, mt_buffer *out) {
  viewer->joined_epoch = viewer->epoch;
  mt_message_begin(out, "joined", 3 + custom + epoch_keys(room));
  if (custom)
    mt_pack_key_bool(out, "custom", true);
  mt_pack_key_text(out, "room", mt_room_options_of(room).id);
  mt_pack_key_text(out, "mode", mt_room_schema(room)->mode);
  mt_pack_key_number(out, "rewind", mt_room_options_of(room).limits->rewind_ms / 1000.0);
  pack_epoch(viewer, room, out);
}

void mt_sync_map(const mt_room *room, mt_buffer *out) {
  mt_bytes map = mt_room_map(room);
  if (map.size > 0)
    mt_message_pack(out, mt_bytes_of_text("mt.map"), map);
}

void mt_sync_reloaded(mt_viewer *viewer, const mt_room *room, const char *version, uint32_t epoch,
                      mt_buffer *out) {
  if (viewer->schema_hash != mt_room_schema(room)->published_hash) {
    viewer->earlier_epoch = mt_room_movers(room) ? viewer->epoch : 0;
    viewer->epoch = epoch;
    mt_tracker_free(&viewer->tracker);
  }
  mt_message_begin(out, "reloaded", 1 + epoch_keys(room));
  mt_pack_key_text(out, "version", version);
  pack_epoch(viewer, room, out);
}

bool mt_sync_begin(mt_sync *sync, const mt_room *room) {
  sync->room = mt_room_snapshot_due(room) ? room : NULL;
  sync->plain_view = NULL;
  sync->captured = false;
  if (sync->room)
    sync->status = mt_room_status_of(room);
  return sync->room != NULL;
}

static void write_plain(mt_sync *sync, const mt_view_filter *filter, const mt_snapshot_head *head,
                        mt_buffer *out) {
  mt_buffer *body = &sync->plain_body;
  if (sync->plain_view != filter->view) {
    mt_buffer_clear(body);
    mt_plain_body(filter, body);
    sync->plain_view = filter->view;
  }
  mt_snapshot_begin(head, out);
  mt_buffer_append(out, body->data, body->size);
  out->failed |= body->failed;
}

bool mt_sync_snapshot(mt_sync *sync, mt_viewer *viewer, mt_buffer *out) {
  const mt_player *player = sync->room ? mt_room_player(sync->room, viewer->player) : NULL;
  const mt_view *view = player ? mt_room_view(sync->room, player) : NULL;
  if (!view)
    return false;
  viewer->last_read = (mt_viewer_addresses){player, view, view->entities.items};
  const mt_view_filter filter = {sync->room, view, player};
  const mt_snapshot_head head = mt_view_filter_head(&filter, viewer->epoch, &sync->status);
  if (viewer->form == MT_SNAPSHOTS_PLAIN) {
    write_plain(sync, &filter, &head, out);
    return true;
  }
  sync->captured = sync->captured || mt_replicas_capture(&sync->deltas.replicas, sync->room);
  if (sync->captured)
    mt_delta_snapshot(&sync->deltas, &viewer->tracker, &filter, &head, out);
  else
    out->failed = true;
  return true;
}

void mt_sync_overview(const mt_room *room, mt_buffer *out) {
  mt_view view = {0};
  const mt_view_filter filter = {room, &view, NULL};
  const mt_room_status status = mt_room_status_of(room);
  const mt_snapshot_head head = mt_view_filter_head(&filter, 0, &status);
  if (mt_room_view_all(room, &view)) {
    mt_snapshot_begin(&head, out);
    mt_plain_body(&filter, out);
  } else {
    out->failed = true;
  }
  mt_view_free(&view);
}
