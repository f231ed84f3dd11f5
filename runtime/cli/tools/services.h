/* Stands in for the server's side of requests in a simulation: storage and topics in memory, with
 * one room to use them. Each request is answered in the next tick. */
#ifndef MT_CLI_TOOLS_SERVICES_H
#define MT_CLI_TOOLS_SERVICES_H

#include "base/array.h"
#include "base/buffer.h"

typedef struct mt_stored_value {
  char *key;
  int64_t version;
  mt_buffer data; /* none once it is deleted */
} mt_stored_value;

/* All zeroes is an empty one. */
typedef struct mt_services {
  MT_ARRAY(mt_stored_value) values; /* by key */
  uint64_t messages;
} mt_services;

/* Appends the events that follow from a step's effects. False when out of memory. */
bool mt_services_answer(mt_services *services, mt_bytes effects, mt_buffer *events);

void mt_services_free(mt_services *services);

#endif
