/* Small worlds for tests and benchmarks, described in JSON with ' in place of ". */
#ifndef MT_TESTS_SUPPORT_SCENE_H
#define MT_TESTS_SUPPORT_SCENE_H

#include "base/random.h"
#include "support/test.h"
#include "world/query.h"

#define assert_near(value, expected, tolerance) \
  mt_scene_near(value, expected, tolerance, #value, __FILE__, __LINE__)

#define assert_at(vector, x, y, z) assert_near(mt_vec_distance(vector, mt_vec_of(x, y, z)), 0, 1e-9)

void mt_scene_near(double value, double expected, double tolerance, const char *what,
                   const char *file, int line);

typedef struct mt_scene {
  mt_schema *schema;
  mt_world *world;
  uint64_t tick;
  double dt;
} mt_scene;

/* `kinds` is the inside of a schema's list of kinds. The tick rate is 10. NULL limits are the
 * defaults. */
mt_scene mt_scene_open(const char *kinds, const mt_limits *limits);
void mt_scene_close(mt_scene *scene);

/* Appends the MessagePack form. */
void mt_scene_pack(const char *json, mt_buffer *out);
mt_map *mt_scene_map(const char *json);

/* Up to 100 walls, some endless, within `extent` of the origin; and hills if asked. */
mt_map *mt_scene_random_map(mt_random *random, double extent, bool hills);
mt_vec mt_scene_random_point(mt_random *random, double extent);

uint32_t mt_scene_spawn(mt_scene *scene, const char *kind, mt_vec position);
mt_entity *mt_scene_get(const mt_scene *scene, uint32_t id);

/* A whole tick. What struck or expired is removed. */
const mt_moves *mt_scene_step(mt_scene *scene);

/* Where a rewound ray would meet the entity. */
mt_vec mt_scene_position_at(const mt_world *world, const mt_entity *entity, double view_tick);
double mt_scene_time(const mt_scene *scene);

#endif
