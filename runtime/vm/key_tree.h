/* A set of keys in the order of keys.h, as a B-tree in Lua's heap. Keys are numbered from 1.
 *
 * Each node belongs to an edition. A change is made in place to the nodes of its own edition, and
 * to copies of the others. So whoever holds a tree keeps it as it is, at no cost, once its owner
 * has gone on to a new edition. All of these may raise. */
#ifndef MT_VM_KEY_TREE_H
#define MT_VM_KEY_TREE_H

#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

/* Replaces the top `count` values, which are in order, with a tree of them, of edition 0. */
void mt_key_tree_build(lua_State *L, int count);

/* Replaces the tree on top with one that has or lacks the key. If it raises or returns false, what
 * that edition holds is of no more use. False means that the key ties with another one, as two
 * handles of one destroyed entity do. */
bool mt_key_tree_set(lua_State *L, int key, bool present, uint64_t edition);

lua_Integer mt_key_tree_size(lua_State *L, int tree);

/* How many of its keys don't come after that one. */
lua_Integer mt_key_tree_count_up_to(lua_State *L, int tree, int key);

/* Pushes the key of that number, or nil and returns false. */
bool mt_key_tree_push(lua_State *L, int tree, lua_Integer number);

/* For reading many in a row. The first pushes the leaf that has that number's key, and returns how
 * many keys come before the leaf. The second is false, with nothing pushed, outside the leaf. */
lua_Integer mt_key_tree_push_leaf(lua_State *L, int tree, lua_Integer number);
bool mt_key_tree_push_in_leaf(lua_State *L, int leaf, lua_Integer number);

#endif
