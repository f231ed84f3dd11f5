#include "vm/state_cache.h"

enum { SPARE_NODES = 64, SPARE_BYTES = 4096 };

void mt_state_cache_free(mt_state_cache *cache) {
  MT_EACH (node, &cache->nodes)
    free(node->body.links);
  mt_array_free(&cache->nodes);
  mt_array_free(&cache->free_nodes);
  mt_table_free(&cache->by_address);
  cache->bytes = 0;
}

bool mt_state_cache_node(mt_state_cache *cache, const void *object, mt_state_tag tag,
                         uint32_t *node) {
  if (!mt_array_reserve(&cache->nodes, cache->nodes.count + 1))
    return false;
  mt_slot *slot = mt_table_put(&cache->by_address, (uintptr_t)object);
  if (!slot)
    return false;
  if (slot->number == 0) {
    size_t index = cache->free_nodes.count > 0 ? cache->free_nodes.items[--cache->free_nodes.count]
                                               : cache->nodes.count++;
    cache->nodes.items[index] = (mt_state_node){.object = object};
    slot->number = index + 1;
  }
  *node = (uint32_t)slot->number - 1;
  cache->nodes.items[*node].tag = tag;
  return true;
}

bool mt_state_cache_keep(mt_state_cache *cache, uint32_t node, const mt_state_link *links,
                         size_t link_count, mt_bytes bytes) {
  mt_state_body *body = &cache->nodes.items[node].body;
  if (!body->links || body->link_count != link_count || body->size != bytes.size) {
    mt_state_link *block = realloc(body->links, link_count * sizeof *links + bytes.size);
    if (!block)
      return false;
    cache->bytes += bytes.size - body->size;
    *body = (mt_state_body){block, (uint32_t)link_count, (uint32_t)bytes.size};
  }
  if (link_count > 0)
    memcpy(body->links, links, link_count * sizeof *links);
  memcpy(body->links + link_count, bytes.data, bytes.size);
  return true;
}

/* What stays refers only to what stays, since a save meets all that a table refers to. */
void mt_state_cache_trim(mt_state_cache *cache, uint32_t pass, size_t objects, size_t bytes) {
  bool has_much =
      cache->by_address.count > 2 * objects + SPARE_NODES || cache->bytes > 2 * bytes + SPARE_BYTES;
  if (!has_much || !mt_array_reserve(&cache->free_nodes, cache->nodes.count))
    return;
  MT_EACH (node, &cache->nodes) {
    if (!node->object || node->pass == pass)
      continue;
    mt_table_remove(&cache->by_address, (uintptr_t)node->object);
    cache->bytes -= node->body.size;
    free(node->body.links);
    *node = (mt_state_node){0};
    cache->free_nodes.items[cache->free_nodes.count++] = (uint32_t)(node - cache->nodes.items);
  }
}
