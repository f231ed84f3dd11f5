/* Whatever a script can call has an annotation, for editors, and an entry in the manual. */
#include <stdio.h>

#include "room/class.h"
#include "room/testing.h"
#include "support/script.h"
#include "system/file.h"

typedef struct references {
  mt_buffer annotations, manual, missing;
  size_t checked;
} references;

static void read_into(mt_buffer *text, const char *path) {
  mt_error error;
  assert_ok(mt_file_read(path, 1 << 20, text, &error), error);
}

static references read_references(void) {
  references all = {0};
  read_into(&all.annotations, MT_SOURCE_DIR "/scripts/lib/meta/game.lua");
  read_into(&all.annotations, MT_SOURCE_DIR "/scripts/lib/meta/room.lua");
  read_into(&all.annotations, MT_SOURCE_DIR "/scripts/lib/meta/requests.lua");
  read_into(&all.manual, MT_SOURCE_DIR "/docs/script-api.md");
  return all;
}

/* Whether `before` and `word` stand in the text, ahead of `end` and as a whole name. */
static bool mentions(const char *text, const char *end, const char *before, const char *word) {
  char wanted[128];
  size_t size = (size_t)snprintf(wanted, sizeof wanted, "%s%s", before, word);
  for (; (text = strstr(text, wanted)) && (!end || text < end); text += size)
    if (strchr(" ?(`\"", text[size]))
      return true;
  return false;
}

static bool is_annotated(const char *text, const char *object, const char *member) {
  char class[16], prefix[64];
  snprintf(class, sizeof class, "%c%s", object[0] - 'a' + 'A', object + 1);
  for (const char *separator = ".:"; *separator; separator++) {
    for (int capital = 0; capital < 2; capital++) {
      snprintf(prefix, sizeof prefix, "function %s%c", capital ? class : object, *separator);
      if (mentions(text, NULL, prefix, member))
        return true;
    }
  }
  size_t size = (size_t)snprintf(prefix, sizeof prefix, "---@class %s", class);
  while ((text = strstr(text, prefix)) && !strchr(":\n", text[size]))
    text += size;
  return text && mentions(text, strstr(text, "\n\n"), "---@field ", member);
}

static void check(references *all, const char *object, const char *member) {
  char property[32], method[32];
  snprintf(property, sizeof property, "`%s.", object);
  snprintf(method, sizeof method, "`%s:", object);
  const char *manual = mt_buffer_text(&all->manual);
  if (!is_annotated(mt_buffer_text(&all->annotations), object, member))
    mt_buffer_printf(&all->missing, "%s.%s is not in scripts/lib/meta\n", object, member);
  if (!mentions(manual, NULL, property, member) && !mentions(manual, NULL, method, member))
    mt_buffer_printf(&all->missing, "%s.%s is not in docs/script-api.md\n", object, member);
  all->checked++;
}

static void check_members(references *all) {
  for (mt_handle_type type = MT_HANDLE_PLAYER; type <= MT_HANDLE_ROOM; type++) {
    const mt_class *class = mt_class_of(type);
    for (const char *const *property = class->properties; *property; property++)
      check(all, mt_handle_name(type), *property);
    for (const luaL_Reg *method = class->methods; method->name; method++)
      check(all, mt_handle_name(type), method->name);
  }
}

static void check_globals(references *all) {
  mt_test_script script;
  mt_test_script_of(&script, "for _, object in ipairs {'game', 'log'} do\n"
                             "  for member in pairs(_G[object]) do print(object, member) end\n"
                             "end");
  char object[16], member[32];
  for (const char *line = mt_buffer_text(&script.log); *line; line = strchr(line, '\n') + 1) {
    assert_int_equal(sscanf(line, "%*s %15s %31s", object, member), 2);
    check(all, object, member);
  }
  mt_test_script_close(&script);
}

static void check_events(references *all) {
  static const char *const events[] = {
#define EVENT_NAME(constant, name) name,
      MT_CORE_EVENTS(EVENT_NAME)};
  for (size_t i = 0; i < MT_CORE_EVENT_COUNT; i++) {
    const char *overloads = strstr(mt_buffer_text(&all->annotations), "---@overload fun(event");
    if (!mentions(overloads, NULL, "\"", events[i]) ||
        !mentions(mt_buffer_text(&all->manual), NULL, "`", events[i]))
      mt_buffer_printf(&all->missing, "the event %s lacks an annotation or an entry\n", events[i]);
  }
}

static void free_references(references *all) {
  mt_buffer_free(&all->annotations);
  mt_buffer_free(&all->manual);
  mt_buffer_free(&all->missing);
}

TEST(every_binding_is_annotated_and_in_the_manual) {
  references all = read_references();
  check_members(&all);
  check_globals(&all);
  check_events(&all);
  assert_string_equal(mt_buffer_text(&all.missing), "");
  assert_true(all.checked > 80);
  free_references(&all);
}

TEST(another_objects_member_or_part_of_a_name_does_not_count) {
  references all = read_references();
  check(&all, "room", "yaw");
  check(&all, "player", "sen");
  assert_string_equal(
      mt_buffer_text(&all.missing),
      "room.yaw is not in scripts/lib/meta\nroom.yaw is not in docs/script-api.md\n"
      "player.sen is not in scripts/lib/meta\nplayer.sen is not in docs/script-api.md\n");
  free_references(&all);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_binding_is_annotated_and_in_the_manual),
      cmocka_unit_test(another_objects_member_or_part_of_a_name_does_not_count),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
