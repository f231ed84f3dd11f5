/* A node is a userdata whose user values are its items: keys in a leaf, and nodes in a branch. Only
 * a root is ever empty, and a node that fills up is split at once. */
#include "vm/key_tree.h"

#include <lauxlib.h>

#include "lua/insides.h"
#include "vm/keys.h"

enum { WIDTH = 32 };

typedef struct node {
  uint64_t edition;
  uint32_t size;   /* the keys below it */
  uint16_t count;  /* its items */
  uint16_t height; /* 0 in a leaf */
} node;

typedef struct change {
  int key;
  bool present, tied;
  bool is_least; /* which saves the search, as a table is emptied from its least key */
  uint64_t edition;
} change;

static node *node_at(lua_State *L, int index) {
  return lua_touserdata(L, index);
}

static node *push_node(lua_State *L, int height, uint64_t edition) {
  node *it = lua_newuserdatauv(L, sizeof *it, WIDTH);
  *it = (node){.edition = edition, .height = (uint16_t)height};
  return it;
}

static node *push_child(lua_State *L, int branch, int at) {
  lua_getiuservalue(L, branch, at);
  return node_at(L, -1);
}

/* Reading */

/* Pushes the least key in the node's item. */
static void push_least(lua_State *L, int parent, int at) {
  lua_getiuservalue(L, parent, at);
  for (int height = node_at(L, parent)->height; height > 0; height--) {
    lua_getiuservalue(L, -1, 1);
    lua_replace(L, -2);
  }
}

static bool comes_before(lua_State *L, int key, int parent, int at) {
  push_least(L, parent, at);
  bool before = mt_keys_compare(L, key, -1) < 0;
  lua_pop(L, 1);
  return before;
}

/* The last item that doesn't begin after the key, or else the first. */
static int find_item(lua_State *L, int parent, int key) {
  int low = 1, high = node_at(L, parent)->count;
  while (low < high) {
    int middle = (low + high + 1) / 2;
    if (comes_before(L, key, parent, middle))
      high = middle - 1;
    else
      low = middle;
  }
  return low;
}

lua_Integer mt_key_tree_size(lua_State *L, int tree) {
  return node_at(L, tree)->size;
}

lua_Integer mt_key_tree_count_up_to(lua_State *L, int tree, int key) {
  key = lua_absindex(L, key);
  lua_pushvalue(L, tree);
  int top = lua_gettop(L), at = find_item(L, top, key);
  lua_Integer before = 0;
  for (; node_at(L, top)->height > 0; at = find_item(L, top, key)) {
    for (int i = 1; i < at; i++, lua_pop(L, 1))
      before += push_child(L, top, i)->size;
    push_child(L, top, at);
    lua_replace(L, top);
  }
  bool counts = node_at(L, top)->count > 0 && !comes_before(L, key, top, at);
  lua_pop(L, 1);
  return before + at - !counts;
}

lua_Integer mt_key_tree_push_leaf(lua_State *L, int tree, lua_Integer number) {
  lua_pushvalue(L, tree);
  lua_Integer before = 0;
  for (const node *it = node_at(L, -1); it->height > 0; lua_replace(L, -2)) {
    int count = it->count;
    it = push_child(L, -1, 1);
    for (int at = 2; at <= count && before + it->size < number; at++) {
      before += it->size;
      lua_pop(L, 1);
      it = push_child(L, -1, at);
    }
  }
  return before;
}

bool mt_key_tree_push_in_leaf(lua_State *L, int leaf, lua_Integer number) {
  if (lua_getiuservalue(L, leaf, (int)number) > LUA_TNIL)
    return true;
  lua_pop(L, 1);
  return false;
}

bool mt_key_tree_push(lua_State *L, int tree, lua_Integer number) {
  lua_Integer before = mt_key_tree_push_leaf(L, tree, number);
  bool found = mt_key_tree_push_in_leaf(L, -1, number - before);
  if (!found)
    lua_pushnil(L);
  lua_replace(L, -2);
  return found;
}

/* Changing. Nodes are given by absolute indices. */

/* Pops the item. */
static void append(lua_State *L, int parent) {
  node *it = node_at(L, parent);
  it->size += it->height == 0 ? 1 : node_at(L, -1)->size;
  lua_setiuservalue(L, parent, ++it->count);
}

static void append_items(lua_State *L, int parent, int source, int first) {
  for (int at = first, count = node_at(L, source)->count; at <= count; at++) {
    lua_getiuservalue(L, source, at);
    append(L, parent);
  }
}

/* These two leave the node's size to the caller. The first pops the item. */
static void insert_item(lua_State *L, int parent, int at) {
  node *it = node_at(L, parent);
  mt_lua_copy_user_values(L, parent, at, parent, at + 1, it->count++ - at + 1);
  lua_setiuservalue(L, parent, at);
}

static void remove_item(lua_State *L, int parent, int at) {
  node *it = node_at(L, parent);
  mt_lua_copy_user_values(L, parent, at + 1, parent, at, it->count - at);
  lua_pushnil(L);
  lua_setiuservalue(L, parent, it->count--);
}

/* Replaces the node on top with a copy, unless it is of that edition. */
static node *own(lua_State *L, uint64_t edition) {
  node *it = node_at(L, -1);
  if (it->edition == edition)
    return it;
  node *copy = push_node(L, it->height, edition);
  mt_lua_copy_user_values(L, -2, 1, -1, 1, it->count);
  copy->count = it->count;
  copy->size = it->size;
  lua_replace(L, -2);
  return copy;
}

/* Moves the second half of a full node to a new one, which it pushes. */
static void split(lua_State *L, int full) {
  node *it = node_at(L, full), *half = push_node(L, it->height, it->edition);
  append_items(L, lua_gettop(L), full, WIDTH / 2 + 1);
  it->size -= half->size;
  while (it->count > WIDTH / 2)
    remove_item(L, full, it->count);
}

/* Has the branch's child take in the one before it, if both are small. Without that, a leaf could
 * be left for each key. */
static void merge(lua_State *L, int branch, int child, int at) {
  if (push_child(L, branch, at - 1)->count + node_at(L, child)->count <= WIDTH / 2) {
    own(L, node_at(L, child)->edition);
    append_items(L, lua_gettop(L), child, 1);
    lua_setiuservalue(L, branch, at - 1);
    remove_item(L, branch, at);
  }
  lua_settop(L, child);
}

/* These change the node on top, and return how many keys it has gained. */
static int change_node(lua_State *L, change *job);

static int change_leaf(lua_State *L, change *job) {
  int leaf = lua_gettop(L), at = job->is_least ? 1 : find_item(L, leaf, job->key), order = -1;
  if (lua_getiuservalue(L, leaf, at) != LUA_TNIL)
    order = job->is_least ? 0 : mt_keys_compare(L, job->key, -1);
  bool has_key = lua_rawequal(L, job->key, -1);
  job->tied = order == 0 && !has_key;
  lua_pop(L, 1);
  if (has_key == job->present)
    return 0;
  if (has_key) {
    remove_item(L, leaf, at);
    return -1;
  }
  lua_pushvalue(L, job->key);
  insert_item(L, leaf, at + (order > 0));
  return 1;
}

static int change_branch(lua_State *L, change *job) {
  int branch = lua_gettop(L), child = branch + 1,
      at = job->is_least ? 1 : find_item(L, branch, job->key);
  push_child(L, branch, at);
  int gain = change_node(L, job), count = node_at(L, child)->count;
  lua_pushvalue(L, child);
  lua_setiuservalue(L, branch, at);
  if (count == WIDTH) {
    split(L, child);
    insert_item(L, branch, at + 1);
  } else if (count == 0) {
    remove_item(L, branch, at);
  } else if (count < WIDTH / 2 && at > 1) {
    merge(L, branch, child, at);
  }
  lua_pop(L, 1);
  return gain;
}

static int change_node(lua_State *L, change *job) {
  node *it = own(L, job->edition);
  int gain = it->height == 0 ? change_leaf(L, job) : change_branch(L, job);
  it->size += (uint32_t)gain;
  return gain;
}

bool mt_key_tree_set(lua_State *L, int key, bool present, uint64_t edition) {
  change job = {.key = lua_absindex(L, key), .present = present, .edition = edition};
  int root = lua_gettop(L);
  luaL_checkstack(L, node_at(L, root)->height + LUA_MINSTACK, NULL);
  push_least(L, root, 1);
  job.is_least = lua_rawequal(L, job.key, -1);
  lua_pop(L, 1);
  change_node(L, &job);
  node *it = node_at(L, root);
  if (it->count == 0)
    it->height = 0;
  if (it->count == WIDTH) {
    push_node(L, it->height + 1, edition);
    split(L, root);
    lua_pushvalue(L, root);
    append(L, root + 1);
    append(L, root + 1);
    lua_replace(L, root);
  }
  return !job.tied;
}

/* Replaces the top `count` items with as few nodes as hold them, and returns how many that is. */
static int build_level(lua_State *L, int count, int height) {
  int first = lua_gettop(L) - count + 1, parent = first + count, nodes = 0;
  for (int item = first; item < parent; lua_replace(L, first + nodes++)) {
    const node *it = push_node(L, height, 0);
    for (; item < parent && it->count < WIDTH - 1; item++) {
      lua_pushvalue(L, item);
      append(L, parent);
    }
  }
  lua_settop(L, first + nodes - 1);
  return nodes;
}

void mt_key_tree_build(lua_State *L, int count) {
  if (count == 0)
    push_node(L, 0, 0);
  else
    count = build_level(L, count, 0);
  for (int height = 1; count > 1; height++)
    count = build_level(L, count, height);
}
