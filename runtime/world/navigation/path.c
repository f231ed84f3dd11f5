/* `room:path`: A* over a chart, and then only the turns that can't be cut. */
#include "world/navigation/state.h"

static bool add_point(mt_navigation *navigation, mt_spot point) {
  return mt_array_push(&navigation->path, mt_vec_of(point.x, point.y, 0));
}

/* Lists the way backward, from `end` by way of the cell `last` to `start`. */
static bool trace(mt_navigation *navigation, const mt_chart *chart, mt_flow *flow, mt_spot start,
                  mt_cell last, mt_spot end) {
  bool good = add_point(navigation, end);
  for (mt_cell cell = last; good; cell = mt_flow_follow(flow, cell, 1)) {
    good = add_point(navigation, mt_chart_spot(chart, cell));
    if (mt_flow_at(flow, cell)->cost == 0)
      break;
  }
  return good && add_point(navigation, start);
}

static void reverse(mt_vec *points, size_t count) {
  for (size_t i = 0; i < count / 2; i++) {
    mt_vec other = points[count - 1 - i];
    points[count - 1 - i] = points[i];
    points[i] = other;
  }
}

/* Drops each point that the line from the last one kept can do without. Returns how many stay. */
static size_t cut_corners(const mt_chart *chart, mt_vec *points, size_t count) {
  size_t kept = 1;
  for (size_t i = 1; i < count; i++)
    if (i + 1 == count ||
        !mt_chart_is_clear(chart, mt_spot_of(points[kept - 1]), mt_spot_of(points[i + 1])))
      points[kept++] = points[i];
  return kept;
}

static bool find_turns(mt_navigation *navigation, mt_chart *chart, const mt_path_request *request) {
  mt_spot start = mt_spot_of(request->from), end = mt_spot_of(request->to);
  mt_cell first, last;
  if (!mt_chart_locate(chart, &start, &first))
    return true;
  bool has_end = mt_chart_locate(chart, &end, &last);
  if (has_end && mt_chart_is_clear(chart, start, end))
    return add_point(navigation, end);
  if (!has_end && !request->nearest)
    return true;

  mt_flow *flow = mt_flow_create(chart, first, INT32_MAX, &last);
  if (!flow)
    return false;
  bool arrives = has_end && mt_flow_at(flow, last), good = true;
  if (!arrives && request->nearest) {
    last = mt_flow_nearest(flow, last, UINT32_MAX);
    end = mt_chart_spot(chart, last);
  }
  if (arrives || request->nearest)
    good = trace(navigation, chart, flow, start, last, end);
  free(flow);
  if (!good || navigation->path.count == 0)
    return good;
  /* Once from each end, since a pass may keep a point that only a later, dropped one needed. */
  mt_vec *points = navigation->path.items;
  size_t count = cut_corners(chart, points, navigation->path.count);
  reverse(points, count);
  navigation->path.count = cut_corners(chart, points, count);
  mt_array_remove(&navigation->path, 0);
  return true;
}

/* With no walls, only the bounds can move the end. */
static mt_spot end_in_the_open(const mt_map *map, const mt_path_request *request) {
  mt_spot end = mt_spot_of(request->to);
  if (!map)
    return end;
  mt_box room = mt_box_grown(map->bounds, mt_vec_all(-request->radius));
  return (mt_spot){mt_clamp(end.x, room.min.x, room.max.x),
                   mt_clamp(end.y, room.min.y, room.max.y)};
}

bool mt_navigation_path(mt_world *world, const mt_path_request *request, mt_path *path) {
  mt_navigation *navigation = mt_navigation_of(world);
  mt_traveller traveller = {mt_vec_all(request->radius), request->from.z, NULL};
  mt_atlas_page *page = navigation ? mt_atlas_page_for(&navigation->atlas, &traveller) : NULL;
  if (!page)
    return false;
  navigation->path.count = 0;
  if (page->chart ? !find_turns(navigation, page->chart, request)
                  : !add_point(navigation, end_in_the_open(world->map, request)))
    return false;
  MT_EACH (point, &navigation->path)
    point->z = mt_map_has_ground(world->map)
                   ? mt_map_height(world->map, point->x, point->y) + request->radius
                   : request->from.z;
  *path = (mt_path){navigation->path.items, navigation->path.count};
  return true;
}
