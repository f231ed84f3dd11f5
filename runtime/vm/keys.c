#include "vm/keys.h"

#include "lua/insides.h"
#include "vm/lazy.h"
#include "vm/sort.h"
#include "vm/vm.h"

enum { KEYS_WORTH_HEADS = 200, KEYS_WORTH_KEEPING = 4096 };

typedef enum rank { NUMBER, STRING, BOOLEAN, HANDLE, DEFINED, OTHER } rank;

struct mt_key {
  rank rank;
  bool is_float;
  union {
    lua_Integer integer; /* also a boolean, or an address */
    lua_Number number;
    mt_bytes text; /* also a defined table's name */
    const mt_handle *handle;
  };
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* NULL `data` for anything but a defined table. */
static mt_bytes defined_name(lua_State *L, int index) {
  const mt_vm_code *code = mt_vm_of(L)->code;
  mt_bytes name = {0};
  if (!code || code->name_of == LUA_NOREF)
    return name;
  index = lua_absindex(L, index);
  lua_rawgeti(L, LUA_REGISTRYINDEX, code->name_of);
  lua_pushvalue(L, index);
  lua_rawget(L, -2);
  name.data = (const uint8_t *)lua_tolstring(L, -1, &name.size);
  lua_pop(L, 2);
  return name;
}

static mt_key key_at(lua_State *L, int index) {
  mt_key key = {OTHER, false, {0}};
  switch (lua_type(L, index)) {
  case LUA_TSTRING:
    key.rank = STRING;
    key.text.data = (const uint8_t *)lua_tolstring(L, index, &key.text.size);
    return key;
  case LUA_TNUMBER:
    if (lua_isinteger(L, index))
      return (mt_key){NUMBER, false, {.integer = lua_tointeger(L, index)}};
    return (mt_key){NUMBER, true, {.number = lua_tonumber(L, index)}};
  case LUA_TBOOLEAN:
    return (mt_key){BOOLEAN, false, {.integer = lua_toboolean(L, index)}};
  case LUA_TUSERDATA:
    return (mt_key){HANDLE, false, {.handle = mt_handle_at(L, index)}};
  default:
    key.text = defined_name(L, index);
    if (key.text.data) {
      key.rank = DEFINED;
    } else {
      key.integer = (lua_Integer)(uintptr_t)lua_topointer(L, index);
      mt_vm_of(L)->load_may_vary = true;
    }
    return key;
  }
}

/* A float key is a fraction or lies past the integers, so it never equals one. */
static int compare_mixed(lua_Integer integer, lua_Number number) {
  if (number >= 0x1p63)
    return -1;
  return number < -0x1p63 ? 1 : COMPARE((lua_Number)integer, number);
}

static int compare_texts(mt_bytes a, mt_bytes b) {
  if (a.data[0] != b.data[0]) /* Lua ends even an empty string with a zero */
    return a.data[0] - b.data[0];
  int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
  return order ? order : COMPARE(a.size, b.size);
}

static int compare_handles(const mt_handle *a, const mt_handle *b) {
  if (a->type != b->type)
    return COMPARE(a->type, b->type);
  return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->serial, b->serial);
}

static int compare(const mt_key *a, const mt_key *b) {
  if (a->rank != b->rank)
    return COMPARE(a->rank, b->rank);
  if (a->rank == STRING || a->rank == DEFINED)
    return compare_texts(a->text, b->text);
  if (a->rank == HANDLE)
    return compare_handles(a->handle, b->handle);
  if (a->is_float)
    return b->is_float ? COMPARE(a->number, b->number) : -compare_mixed(b->integer, a->number);
  return b->is_float ? compare_mixed(a->integer, b->number) : COMPARE(a->integer, b->integer);
}

int mt_keys_compare(lua_State *L, int a, int b) {
  mt_key first = key_at(L, a), second = key_at(L, b);
  return compare(&first, &second);
}

static bool before(void *context, uint32_t a, uint32_t b) {
  const mt_key *keys = context;
  return compare(&keys[a], &keys[b]) < 0;
}

/* How many bytes all the strings begin with, as ids often do. */
static size_t common_prefix(lua_State *L, const mt_key *keys, size_t count) {
  mt_bytes prefix = {0};
  for (const mt_key *key = keys; key < keys + count; key++) {
    if (key->rank != STRING)
      continue;
    prefix = prefix.data ? prefix : key->text;
    size_t same = 0;
    while (same < prefix.size && same < key->text.size && prefix.data[same] == key->text.data[same])
      same++;
    prefix.size = same;
    mt_vm_check_interrupt(L);
  }
  return prefix.size;
}

/* The rank in 3 bits, and then as much of the key as fits. See mt_sort_by_heads. */
static uint64_t head_of(const mt_key *key, size_t prefix) {
  uint64_t head = 0;
  if (key->rank == NUMBER) {
    double number = key->is_float ? key->number : (double)key->integer;
    memcpy(&head, &number, sizeof head);
    head = (number < 0 ? ~head : head | (uint64_t)1 << 63) >> 3;
  } else if (key->rank == STRING) {
    for (size_t at = prefix; at < prefix + 7; at++)
      head = head << 8 | (at < key->text.size ? key->text.data[at] : 0);
  } else if (key->rank == HANDLE) {
    head = (uint64_t)key->handle->type << 32 | key->handle->id;
  }
  return (uint64_t)key->rank << 61 | head;
}

/* Of the VM's `keys`. In a VM that counts its work, a merge sort's steps are part of the count. */
static uint32_t *sort_keys(lua_State *L, size_t count) {
  mt_vm *vm = mt_vm_of(L);
  mt_key *keys = vm->keys.items;
  bool by_heads = count >= KEYS_WORTH_HEADS && !vm->count.what;
  if (!mt_array_reserve(&vm->order, (by_heads ? 4 : 2) * count) ||
      (by_heads && !mt_array_reserve(&vm->heads, count)))
    mt_vm_raise_memory(L);
  if (!by_heads)
    return mt_sort(L, vm->order.items, count, before, keys);
  size_t prefix = common_prefix(L, keys, count);
  for (size_t i = 0; i < count; i++)
    vm->heads.items[i] = head_of(&keys[i], prefix);
  return mt_sort_by_heads(L, vm->order.items, count, vm->heads.items, before, keys);
}

/* Moves the stack's values from `base` on, so that slot i holds what slot order[i] held. */
static void rearrange(lua_State *L, int base, uint32_t *order, uint32_t count) {
  for (uint32_t start = 0; start < count; start++) {
    if (order[start] == start)
      continue;
    lua_pushvalue(L, base + (int)start);
    uint32_t at = start;
    while (order[at] != start) {
      uint32_t from = order[at];
      lua_copy(L, base + (int)from, base + (int)at);
      order[at] = at;
      at = from;
    }
    lua_replace(L, base + (int)at);
    order[at] = at;
  }
}

static bool is_within(lua_State *L, int index, lua_Integer last) {
  return lua_isinteger(L, index) && (lua_Unsigned)lua_tointeger(L, index) - 1 < (lua_Unsigned)last;
}

int mt_keys_push(lua_State *L, int table, lua_Integer skip) {
  mt_vm *vm = mt_vm_of(L);
  table = lua_absindex(L, table);
  mt_lazy_complete(L, table);
  int base = lua_gettop(L) + 1, count = 0;
  luaL_checkstack(L, 2 * LUA_MINSTACK, "tables nest too deeply");
  for (lua_pushnil(L); lua_next(L, table);) {
    lua_pop(L, 1);
    if (skip > 0 && is_within(L, -1, skip))
      continue;
    lua_pushvalue(L, -1);
    if (++count % 16 == 0) {
      luaL_checkstack(L, 2 * LUA_MINSTACK, "the table has too many keys to put in order");
      mt_vm_check_interrupt(L);
    }
  }
  if (count < 2)
    return count;
  if (!mt_array_reserve(&vm->keys, (size_t)count))
    mt_vm_raise_memory(L);
  for (int i = 0; i < count; i++)
    vm->keys.items[i] = key_at(L, base + i);
  rearrange(L, base, sort_keys(L, (size_t)count), (uint32_t)count);
  if (count > KEYS_WORTH_KEEPING) { /* no limit counts this memory, so a room mustn't sit on much */
    mt_array_free(&vm->keys);
    mt_array_free(&vm->order);
    mt_array_free(&vm->heads);
  }
  return count;
}

lua_Integer mt_keys_sequence(lua_State *L, int table) {
  table = lua_absindex(L, table);
  mt_lazy_complete(L, table);
  lua_Integer length = (lua_Integer)lua_rawlen(L, table);
  return mt_lua_is_sequence(lua_topointer(L, table), length) ? length : -1;
}
