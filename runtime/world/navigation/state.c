#include "world/navigation/state.h"

mt_navigation *mt_navigation_of(mt_world *world) {
  if (!world->navigation)
    world->navigation = calloc(1, sizeof *world->navigation);
  mt_navigation *navigation = world->navigation;
  return navigation && mt_atlas_update(&navigation->atlas, world) ? navigation : NULL;
}

void mt_navigation_forget(mt_world *world) {
  mt_navigation *navigation = world->navigation;
  if (!navigation)
    return;
  mt_atlas_clear(&navigation->atlas);
  mt_crowd_free(&navigation->crowd);
  mt_array_free(&navigation->open_at);
  mt_array_free(&navigation->path);
  free(navigation);
  world->navigation = NULL;
}
