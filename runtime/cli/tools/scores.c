#include "cli/tools/scores.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/tools/text_table.h"
#include "wire/field.h"
#include "wire/json.h"
#include "wire/token.h"
#include "world/world.h"

static bool is_listed(const mt_names *names, const char *name) {
  for (size_t i = 0; names && i < names->count; i++)
    if (strcmp(names->items[i], name) == 0)
      return true;
  return false;
}

static void describe(const mt_room *room, const mt_field *field, const mt_value *value,
                     mt_score *score) {
  mt_buffer text = {0};
  if (value->form == MT_VALUE_PACKED && field->type == MT_TYPE_STRING && !field->list) {
    mt_reader packed = mt_reader_of(mt_value_bytes(value));
    mt_bytes content = mt_token_read(&packed).content;
    mt_buffer_append(&text, content.data, content.size);
  } else if (value->form == MT_VALUE_PACKED) {
    mt_json_print(mt_value_bytes(value), 0, &text, NULL);
  } else if (value->form == MT_VALUE_NUMBER && field->type == MT_TYPE_PLAYER) {
    const mt_player *player = mt_room_player(room, (uint32_t)value->number);
    mt_buffer_printf(&text, "%s", player ? player->name : "");
  } else if (value->form == MT_VALUE_NUMBER) {
    score->is_number = true;
    score->number = value->number;
    mt_buffer_printf(&text, "%.10g", value->number);
  }
  mt_text_copy(score->text, sizeof score->text, mt_buffer_bytes(&text));
  mt_buffer_free(&text);
}

static bool read_fields(const mt_room *room, const mt_player *player, const mt_record *record,
                        const mt_value *values, const mt_names *also, mt_scores *scores) {
  for (size_t i = 0; i < record->count; i++) {
    const mt_field *field = &record->items[i];
    mt_score score = {.player = player ? player->id : 0};
    bool wanted =
        (field->show && strcmp(field->show, "score") == 0) || is_listed(also, field->name);
    if (!wanted || mt_scores_find(scores, score.player, field->name))
      continue;
    mt_text_copy(score.who, sizeof score.who, mt_bytes_of_text(player ? player->name : "(room)"));
    mt_text_copy(score.field, sizeof score.field, mt_bytes_of_text(field->name));
    describe(room, field, mt_field_value(field, &values[i]), &score);
    if (!mt_array_push(scores, score))
      return false;
  }
  return true;
}

bool mt_scores_read(const mt_room *room, const mt_names *also, mt_scores *scores) {
  const mt_schema *schema = mt_room_schema(room);
  bool good = read_fields(room, NULL, &schema->room_fields, mt_room_fields(room), also, scores);
  for (size_t i = 0; good && i < mt_room_player_count(room); i++) {
    const mt_player *player = mt_room_player_at(room, i);
    const mt_entity *avatar = mt_world_find(mt_room_world(room), player->avatar);
    good = read_fields(room, player, &schema->player_fields, player->fields, also, scores) &&
           (!avatar || read_fields(room, player, &schema->kinds.items[avatar->kind].fields,
                                   avatar->fields, also, scores));
  }
  return good;
}

const mt_score *mt_scores_find(const mt_scores *scores, uint32_t player, const char *field) {
  MT_EACH (score, scores) {
    if (score->player == player && (!field || strcmp(score->field, field) == 0))
      return score;
  }
  return NULL;
}

static void pack_fields(const mt_scores *scores, uint32_t player, mt_buffer *out) {
  size_t start = out->size, count = 0;
  MT_EACH (score, scores) {
    if (score->player != player)
      continue;
    count++;
    if (score->is_number)
      mt_pack_key_number(out, score->field, score->number);
    else
      mt_pack_key_text(out, score->field, score->text[0] ? score->text : NULL);
  }
  mt_pack_map_at(out, start, count);
}

static bool starts_player(const mt_scores *scores, const mt_score *score) {
  return score == scores->items || score[-1].player != score->player;
}

void mt_scores_pack(const mt_scores *scores, mt_buffer *out) {
  mt_pack_text(out, "room");
  pack_fields(scores, 0, out);
  mt_pack_text(out, "players");
  size_t start = out->size, count = 0;
  MT_EACH (score, scores) {
    if (!score->player || !starts_player(scores, score))
      continue;
    count++;
    mt_pack_map(out, 3);
    mt_pack_key_int(out, "id", score->player);
    mt_pack_key_text(out, "name", score->who);
    mt_pack_text(out, "fields");
    pack_fields(scores, score->player, out);
  }
  mt_pack_array_at(out, start, count);
}

static void add_row(mt_text_table *table, const mt_score *owner, const mt_names *columns,
                    const mt_scores *scores, const mt_scores *others) {
  mt_text_table_text(table, owner->who);
  MT_EACH (column, columns) {
    const mt_score *a = mt_scores_find(scores, owner->player, *column);
    const mt_score *b = others ? mt_scores_find(others, owner->player, *column) : a;
    const char *left = a ? a->text : "", *right = b ? b->text : "";
    if (strcmp(left, right) == 0)
      mt_text_table_cell(table, "%s", left);
    else
      mt_text_table_cell(table, "%s -> %s", left[0] ? left : "nil", right[0] ? right : "nil");
  }
  mt_text_table_end_row(table);
}

void mt_scores_print(const mt_scores *scores, const mt_scores *others) {
  const mt_scores *sides[] = {scores, others};
  mt_names columns = {0};
  mt_text_table table = {0};
  mt_text_table_text(&table, "player");
  for (size_t side = 0; side < 2 && sides[side]; side++) {
    MT_EACH (score, sides[side]) {
      if (!is_listed(&columns, score->field) && mt_array_push(&columns, score->field))
        mt_text_table_cell(&table, "%s", score->field);
    }
  }
  mt_text_table_end_row(&table);
  for (size_t side = 0; side < 2 && sides[side]; side++) {
    MT_EACH (score, sides[side]) {
      bool shown = side == 1 && mt_scores_find(scores, score->player, NULL);
      if (starts_player(sides[side], score) && !shown)
        add_row(&table, score, &columns, scores, others);
    }
  }
  if (columns.count > 0)
    mt_text_table_print(&table);
  else
    puts("There are no scores: no field of a player or the room has show = \"score\".");
  mt_text_table_free(&table);
  mt_array_free(&columns);
}
