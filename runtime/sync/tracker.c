#include "sync/tracker.h"

typedef struct review {
  mt_tracker *tracker;
  const mt_replicas *replicas;
  const mt_view_filter *filter;
  uint32_t serial;
  bool in_step; /* the last review was of the capture before this one */
  bool transfer_wanted;
} review;

static const mt_gap open_gap = {.open = true};

void mt_tracker_acknowledge(mt_tracker *tracker, mt_ack ack) {
  uint32_t age = (uint16_t)(tracker->reviewed - ack.serial);
  if (!ack.any || age > INT16_MAX || age >= tracker->reviewed)
    return;
  mt_serials applied = {(uint64_t)ack.earlier << 1 | 1, tracker->reviewed - age};
  tracker->applied = mt_serials_either(tracker->applied, applied);
}

void mt_tracker_free(mt_tracker *tracker) {
  mt_transfer_stop(&tracker->transfer);
  mt_array_free(&tracker->entities);
  mt_array_free(&tracker->players);
  *tracker = (mt_tracker){0};
}

void mt_needs_free(mt_needs *needs) {
  for (size_t i = 0; i < MT_SECTIONS; i++) {
    mt_array_free(&needs->sections[i].removals);
    mt_array_free(&needs->sections[i].updates);
  }
  mt_array_free(&needs->spare);
}

/* `next_id` is 0 for the gap at the end. */
static void list_removal(mt_section *section, mt_gap *gap, uint32_t previous_id, uint32_t next_id) {
  section->removals.items[section->removals.count++] =
      (mt_id_removal){gap, previous_id, .count = next_id ? next_id - previous_id - 1 : 0};
}

static void review_gap(const review *now, mt_gap *gap, uint32_t previous_id, uint32_t next_id,
                       mt_section *section) {
  if (next_id == previous_id + 1 || mt_serials_arrived(gap->sent, now->tracker->applied))
    *gap = (mt_gap){0};
  else
    list_removal(section, gap, previous_id, next_id);
}

/* The client has applied a snapshot that carried the object. */
static void mark_arrived(const review *now, mt_tracked_object *track, uint32_t arrived) {
  mt_transfer *transfer = &now->tracker->transfer;
  uint32_t cells_as_of = arrived > track->withheld ? arrived : 0;
  if (track->has_transfer && transfer->complete && arrived >= transfer->complete) {
    cells_as_of = transfer->serial;
    track->has_transfer = false;
    mt_transfer_stop(transfer);
  }
  if (cells_as_of > track->selection.since)
    track->selection.since = cells_as_of;
  if (arrived > track->pose_since)
    track->pose_since = arrived;
}

/* From the two latest snapshots that arrived, as far as both ends still remember them. */
static mt_baseline baseline_of(uint32_t serial, mt_serials applied, uint64_t arrived) {
  uint32_t skipped = (uint32_t)__builtin_ctzll(arrived);
  uint32_t age = serial - applied.latest + skipped;
  uint64_t earlier = arrived >> skipped >> 1;
  uint32_t span = earlier ? (uint32_t)__builtin_ctzll(earlier) + 1 : 0;
  if (age >= MT_DELTA_HISTORY)
    return (mt_baseline){0};
  return (mt_baseline){(uint8_t)age, age + span < MT_DELTA_HISTORY ? (uint8_t)span : 0};
}

static void review_selection(const review *now, mt_tracked_object *track, const mt_replica *replica,
                             uint64_t shown) {
  uint64_t targets = replica->targets.count > 0 ? mt_replica_targets(replica, now->filter) : 0;
  shown &= replica->declared->visibility_bits;
  if (shown != track->selection.shown || targets != track->selection.targets) {
    track->selection.shown = shown;
    track->selection.targets = targets;
    track->shifted = now->serial;
  }
  track->selection.shifted = track->shifted > track->selection.since;
}

/* Lists the object if the client lacks any of it, and returns whether so. */
static inline bool review_track(review *now, mt_tracked_object *track, mt_replica *replica,
                                uint64_t shown, mt_section *section) {
  if (track->born != replica->born)
    *track = (mt_tracked_object){
        .id = replica->id, .born = replica->born, .started = now->serial, .gap = track->gap};
  mt_serials applied = now->tracker->applied;
  uint64_t arrived = mt_serials_arrived(track->sent, applied);
  if (arrived)
    mark_arrived(now, track, applied.latest - (uint32_t)__builtin_ctzll(arrived));
  review_selection(now, track, replica, shown);

  mt_cell_selection *selection = &track->selection;
  bool is_new = selection->since == 0;
  bool has_pose = is_new || replica->moved.latest > track->pose_since;
  bool has_cells = is_new || ((replica->changed > selection->since || selection->shifted) &&
                              mt_replica_has_news(replica, selection));
  if (!has_cells) {
    selection->since = now->serial;
    track->has_transfer = false;
    if (!has_pose)
      return false;
  }
  track->has_transfer &= now->tracker->transfer.serial != 0;
  now->transfer_wanted |= track->has_transfer;
  section->updates.items[section->updates.count++] = (mt_update){
      track, replica, has_pose, has_cells,
      .baseline = arrived && replica->history ? baseline_of(now->serial, applied, arrived)
                                              : (mt_baseline){0}};
  return true;
}

/* Makes the tracks from `first` on those of the entities in view. */
static void match_entities(const review *now, size_t first, mt_tracked_objects *old) {
  mt_tracker *tracker = now->tracker;
  mt_tracked_objects *tracks = &tracker->entities;
  const mt_view *view = now->filter->view;
  old->count = tracks->count - first;
  for (size_t i = 0; i < old->count; i++)
    old->items[i] = tracks->items[first + i];
  size_t at = 0;
  for (size_t i = first; i < view->entities.count; i++) {
    uint32_t id = now->replicas->entities.items[view->entities.items[i].index]->id;
    bool dropped = false;
    for (; at < old->count && old->items[at].id < id; at++)
      dropped = true;
    mt_gap *around = at < old->count ? &old->items[at].gap : &tracker->after_entities;
    if (dropped)
      *around = open_gap;
    if (at < old->count && old->items[at].id == id)
      tracks->items[i] = old->items[at++];
    else
      tracks->items[i] = (mt_tracked_object){.id = id, .gap = *around};
  }
  if (at < old->count)
    tracker->after_entities = open_gap;
  tracks->count = view->entities.count;
}

static void review_entities(review *now, mt_needs *needs) {
  mt_tracker *tracker = now->tracker;
  mt_section *section = &needs->sections[MT_SECTION_ENTITIES];
  const mt_view *view = now->filter->view;
  uint32_t previous_id = 0;
  for (size_t i = 0; i < view->entities.count; i++) {
    const mt_sighting *sighting = &view->entities.items[i];
    mt_replica *replica = now->replicas->entities.items[sighting->index];
    mt_tracked_object *track = &tracker->entities.items[i];
    if (i == tracker->entities.count || track->id != replica->id)
      match_entities(now, i, &needs->spare);
    if (track->gap.open)
      review_gap(now, &track->gap, previous_id, track->id, section);
    review_track(now, track, replica, sighting->shown, section);
    previous_id = track->id;
  }
  if (tracker->entities.count > view->entities.count)
    match_entities(now, view->entities.count, &needs->spare);
  if (tracker->after_entities.open)
    review_gap(now, &tracker->after_entities, previous_id, 0, section);
}

/* The index of the track's player, or of the next if that one has gone. */
static size_t player_of(const mt_replica_list *players, const mt_tracked_object *track) {
  size_t at = track->index;
  if (at >= players->count || players->items[at]->id != track->id)
    MT_LOWER_BOUND(at, players->count, players->items[at]->id < track->id);
  return at;
}

/* A player with no track was settled as of the last review. */
static void review_player(review *now, size_t index, const mt_tracked_object *old,
                          mt_section *section) {
  mt_tracker *tracker = now->tracker;
  const mt_replica_list *players = &now->replicas->players;
  mt_replica *replica = players->items[index];
  mt_tracked_object *track = &tracker->players.items[tracker->players.count];
  if (old)
    *track = *old;
  else if (now->in_step && replica->born != now->serial)
    *track = (mt_tracked_object){replica->id, replica->born, now->serial,
                                 .selection.since = tracker->reviewed};
  else
    *track = (mt_tracked_object){.id = replica->id};
  if (now->in_step ? replica->after_gap == now->serial : tracker->reviewed > 0)
    track->gap = open_gap;
  if (track->gap.open)
    review_gap(now, &track->gap, index > 0 ? players->items[index - 1]->id : 0, track->id, section);
  bool listed =
      review_track(now, track, replica, mt_view_filter_of_player(now->filter, index), section);
  track->index = (uint32_t)index;
  tracker->players.count += listed || track->gap.open || mt_replica_varies(replica);
}

/* Visits, in id order, the players that have a track and those that are in the news. A client that
 * missed a capture has missed its news too, so for it everyone is. */
static void review_players(review *now, mt_needs *needs) {
  mt_tracker *tracker = now->tracker;
  const mt_replicas *replicas = now->replicas;
  const mt_replica_list *players = &replicas->players;
  mt_section *section = &needs->sections[MT_SECTION_PLAYERS];
  size_t news_count = now->in_step ? replicas->player_news.count : players->count;
  mt_tracked_objects *old = &needs->spare;
  old->count = tracker->players.count;
  if (old->count > 0)
    memcpy(old->items, tracker->players.items, old->count * sizeof(mt_tracked_object));
  tracker->players.count = 0;

  for (size_t at = 0, news = 0; at < old->count || news < news_count;) {
    size_t index = news == news_count ? SIZE_MAX
                   : now->in_step     ? replicas->player_news.items[news]
                                      : news;
    uint64_t news_id = news < news_count ? players->items[index]->id : UINT64_MAX;
    const mt_tracked_object *track = NULL;
    if (at < old->count && old->items[at].id <= news_id)
      track = &old->items[at++];
    if (track && track->id < news_id)
      index = player_of(players, track);
    else
      news++;
    if (!track || (index < players->count && players->items[index]->id == track->id))
      review_player(now, index, track, section);
  }

  if (now->in_step ? replicas->players_end_gap == now->serial : tracker->reviewed > 0)
    tracker->after_players = open_gap;
  if (tracker->after_players.open)
    review_gap(now, &tracker->after_players,
               players->count > 0 ? players->items[players->count - 1]->id : 0, 0, section);
}

static bool make_room(mt_section *section, size_t objects) {
  section->removals.count = section->updates.count = 0;
  return mt_array_reserve(&section->removals, objects + 1) &&
         mt_array_reserve(&section->updates, objects);
}

static mt_tracked_object infer_track(const mt_tracker *tracker, const mt_replica *replica) {
  uint32_t serial = tracker->applied.latest, since = replica->born <= serial ? serial : 0;
  /* Each snapshot so far was whole, so it carried all that moved in it. */
  mt_serials sent = {mt_serials_from(replica->moved, tracker->reviewed), tracker->reviewed};
  return (mt_tracked_object){
      .id = replica->id,
      .born = replica->born,
      .started = replica->born,
      .sent = sent,
      .selection.since = since,
      .pose_since = since,
      .gap.open = replica->after_gap > serial,
  };
}

static bool resume_entities(mt_tracker *tracker, const mt_replicas *replicas) {
  if (!mt_array_reserve(&tracker->entities, replicas->entities.count))
    return false;
  tracker->reviewed = replicas->serial - 1;
  tracker->room = infer_track(tracker, replicas->room);
  tracker->entities.count = 0;
  MT_EACH (replica, &replicas->entities)
    tracker->entities.items[tracker->entities.count++] = infer_track(tracker, *replica);
  tracker->after_entities = (mt_gap){.open = replicas->entities_end_gap > tracker->applied.latest};
  tracker->suspended = false;
  return true;
}

static bool resume_players(mt_tracker *tracker, const mt_replicas *replicas) {
  uint32_t serial = tracker->applied.latest;
  tracker->reviewed = replicas->serial - 1;
  tracker->players.count = 0;
  MT_EACH (replica, &replicas->players) {
    bool settled = (*replica)->changed <= serial && (*replica)->after_gap <= serial;
    if (!settled && !mt_array_push(&tracker->players, infer_track(tracker, *replica)))
      return false;
  }
  tracker->after_players = (mt_gap){.open = replicas->players_end_gap > serial};
  tracker->players_suspended = false;
  return true;
}

static void suspend_players(mt_tracker *tracker) {
  if (!tracker->players_suspended)
    mt_array_free(&tracker->players);
  tracker->players_suspended = true;
}

void mt_tracker_suspend(mt_tracker *tracker, uint32_t serial) {
  if (!tracker->suspended)
    mt_array_free(&tracker->entities);
  tracker->suspended = true;
  suspend_players(tracker);
  tracker->reviewed = serial;
}

bool mt_tracker_review(mt_tracker *tracker, const mt_replicas *replicas,
                       const mt_view_filter *filter, bool with_players, mt_needs *needs) {
  if (!with_players)
    suspend_players(tracker);
  if ((tracker->suspended && !resume_entities(tracker, replicas)) ||
      (with_players && tracker->players_suspended && !resume_players(tracker, replicas)))
    return false;
  for (size_t i = 0; i < mt_prefetch_count(filter->view->entities.count); i++)
    mt_replica_prefetch(replicas->entities.items[filter->view->entities.items[i].index]);
  size_t entities = filter->view->entities.count;
  size_t players = with_players ? replicas->players.count : 0;
  if (!make_room(&needs->sections[MT_SECTION_ROOM], 1) ||
      !make_room(&needs->sections[MT_SECTION_PLAYERS], players) ||
      !make_room(&needs->sections[MT_SECTION_ENTITIES], entities) ||
      !mt_array_reserve(&needs->spare, tracker->entities.count + tracker->players.count) ||
      !mt_array_reserve(&tracker->entities, entities))
    return false;
  size_t unsettled = tracker->players.count + replicas->player_news.count;
  bool in_step = tracker->reviewed > 0 && tracker->reviewed + 1 == replicas->serial;
  if (!mt_array_reserve(&tracker->players, in_step && unsettled < players ? unsettled : players))
    return false;

  review now = {tracker, replicas, filter, replicas->serial, .in_step = in_step};
  review_track(&now, &tracker->room, replicas->room, filter->view->room,
               &needs->sections[MT_SECTION_ROOM]);
  if (with_players)
    review_players(&now, needs);
  review_entities(&now, needs);
  if (tracker->transfer.serial && !now.transfer_wanted)
    mt_transfer_stop(&tracker->transfer);
  mt_transfer_advance(&tracker->transfer, tracker->applied, now.serial);
  tracker->reviewed = now.serial;
  return true;
}

static inline void infer_update(mt_needs *needs, mt_section *section, mt_replica *replica,
                                uint32_t serial, mt_serials applied) {
  uint32_t since = applied.latest;
  bool is_new = replica->born > since;
  bool has_pose = is_new || replica->moved.latest > since;
  bool has_cells =
      is_new || (replica->changed > since && mt_replica_has_news(replica, &needs->known.selection));
  if (!has_pose && !has_cells)
    return;
  uint64_t arrived = replica->history ? mt_serials_arrived(replica->moved, applied) : 0;
  section->updates.items[section->updates.count++] =
      (mt_update){is_new ? &needs->unknown : &needs->known, replica, has_pose, has_cells,
                  .baseline = arrived ? baseline_of(serial, applied, arrived) : (mt_baseline){0}};
}

static bool infer_section(mt_needs *needs, mt_section *section, const mt_replica_list *list,
                          uint32_t end_gap, uint32_t serial, mt_serials applied) {
  if (!make_room(section, list->count))
    return false;
  needs->known.selection.since = applied.latest;
  uint32_t previous_id = 0;
  MT_EACH (replica, list) {
    if ((*replica)->after_gap > applied.latest && (*replica)->id != previous_id + 1)
      list_removal(section, NULL, previous_id, (*replica)->id);
    infer_update(needs, section, *replica, serial, applied);
    previous_id = (*replica)->id;
  }
  if (end_gap > applied.latest && previous_id < UINT32_MAX)
    list_removal(section, NULL, previous_id, 0);
  return true;
}

bool mt_needs_infer_players(mt_needs *needs, const mt_replicas *replicas, uint32_t since) {
  return make_room(&needs->sections[MT_SECTION_ROOM], 1) &&
         make_room(&needs->sections[MT_SECTION_ENTITIES], 0) &&
         infer_section(needs, &needs->sections[MT_SECTION_PLAYERS], &replicas->players,
                       replicas->players_end_gap, replicas->serial, (mt_serials){1, since});
}

bool mt_needs_infer(mt_needs *needs, const mt_replicas *replicas, mt_serials applied) {
  if (!mt_needs_infer_players(needs, replicas, applied.latest))
    return false;
  infer_update(needs, &needs->sections[MT_SECTION_ROOM], replicas->room, replicas->serial, applied);
  return infer_section(needs, &needs->sections[MT_SECTION_ENTITIES], &replicas->entities,
                       replicas->entities_end_gap, replicas->serial, applied);
}
