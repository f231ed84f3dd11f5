#include "support/hoard.h"

#define BOTH                                                                                    \
  "game.mode {} game.entity('pet', {}) game.map('first', {})"                                   \
  "game.room_fields { all = { type = 'entity', list = true }, hp = { type = 'u8', max = 10 } }" \
  "ITEMS = game.define('items', { { name = 'Potion' } })"

const char mt_hoard_half[] = BOTH;

const char mt_hoard_whole[] =
    BOTH "table.insert(ITEMS, 1, { name = 'Sword' }) game.map('second', {})"
         "game.room_fields { hp = { max = 100 } } game.player_fields { motto = 'string' }"
         "game.entity('hero', { fields = { hp = 'u8' } })"
         "game.on('my.ring', function(item) room.state.rang = item.name end)"
         "game.on('join', function(p)"
         "  local hero = room:spawn('hero', { x = 5, hp = 7, state = { item = ITEMS[2] } })"
         "  p.avatar, p.camera, p.motto, p.state.item, room.hp = hero, hero, 'Zoë', ITEMS[1], 90"
         "  room.all = { hero, room:spawn('pet', { parent = hero, target = hero }) }"
         "  room:set_map('second'); room:after(0.1, 'my.ring', ITEMS[1]) "
         "end, { id = 'enter', catch_up = true })";

void mt_hoard_open(mt_play *play) {
  mt_play_open(play, mt_hoard_whole);
  mt_play_join(play, 1);
}

void mt_hoard_check(mt_play *play) {
  mt_play_step(play, 5);
  mt_play_lua(play, "local p, hero, pet = room:player(1), room:entity(1), room:entity(2);"
                    "assert(p.avatar == hero and p.camera == hero and #room:entities() == 2);"
                    "assert(hero.x == 5 and hero.hp == 7 and hero.state.item == ITEMS[2]);"
                    "assert(pet.parent == hero and pet.target == hero and room.all[1] == hero);"
                    "assert(p.motto == 'Zoë' and p.state.item == ITEMS[1] and room.hp == 90);"
                    "assert(room.map == 'second' and room.state.rang == 'Sword')");
}
