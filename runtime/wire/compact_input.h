/* Input in compact form: the latest few inputs at once, and which snapshots have arrived. */
#ifndef MT_WIRE_COMPACT_INPUT_H
#define MT_WIRE_COMPACT_INPUT_H

#include "wire/delta.h"
#include "wire/input.h"

enum { MT_COMPACT_INPUTS_MOST = 32 };

typedef struct mt_sent_input {
  mt_input input;
  mt_bytes fields; /* a MessagePack map of the mode's input fields, or no bytes */
} mt_sent_input;

/* Rounds an input to exactly what the server will get. */
void mt_compact_input_round(mt_input *input);

/* Appends a whole message. The inputs, if any, are oldest first, and numbered on from the first
 * one's `seq`. Of more than MT_COMPACT_INPUTS_MOST, the newest are sent. */
void mt_compact_input_pack(uint32_t epoch, mt_ack ack, const mt_sent_input *inputs, size_t count,
                           mt_buffer *out);

typedef struct mt_compact_input {
  uint16_t epoch;
  mt_ack ack;
  mt_bit_reader reader; /* `failed` if the message is damaged */
  uint32_t left, seq;
  int64_t steps[MT_INPUT_NUMBERS]; /* of the input that was read last */
  mt_buffer *fields;
} mt_compact_input;

/* Reads the head of a message's body. `fields` is scratch memory for the inputs' fields. */
void mt_compact_input_open(mt_compact_input *message, mt_bytes body, mt_buffer *fields);

/* The next input numbered `first_seq` or more; false when there is none, or on damage. Its fields
 * are unchecked, and like its steps, good until the next call. */
bool mt_compact_input_next(mt_compact_input *message, uint64_t first_seq, mt_input_in_steps *next);

#endif
