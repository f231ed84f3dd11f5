/* The core's insides. Calls go down this list: receive.c acts on messages, core.c starts and
 * updates, screens.c keeps screens, frame.c lays out frames, inputs.c makes inputs, packets.c sends
 * them with the mode's packets, resume.c counts those, view.c says where things are drawn, and
 * output.c queues what comes out. */
#ifndef MT_CORE_CORE_H
#define MT_CORE_CORE_H

#include "core/prediction.h"
#include "core/resume.h"
#include "core/stillness.h"
#include "core/timeline.h"
#include "core/tracks.h"
#include "moontick_core.h"
#include "wire/convoy.h"
#include "wire/message.h"

enum { MT_REPEATED_PACKET_BYTES = 128 };

/* One of the mode's input fields, as the player holds it. Kept by name, which outlasts a reload. */
typedef struct mt_held_field {
  char *name;
  double number;
  bool is_number;
  mt_buffer packed; /* as it was given */
  bool released;    /* back at its default */
  bool pressed;     /* was other than 0 since the last input */
} mt_held_field;

typedef struct mt_unconfirmed {
  mt_input input;
  mt_buffer fields;
} mt_unconfirmed;

typedef struct mt_inputs_out {
  mt_input controls;   /* as they are now */
  mt_input aimed;      /* as they were in the frame of a press or a packet, if `has_aim` */
  bool acted, has_aim; /* since the last input */
  MT_ARRAY(mt_held_field) held;

  double phase; /* how much of the next step is due, from 0 to 1 */
  double depth; /* how far ahead of the server the steps run, on average */
  mt_step last;
  mt_buffer last_fields;
  MT_ARRAY(mt_unconfirmed) unconfirmed; /* sent, and not known to have arrived */
  uint32_t sent;           /* the newest that an ordered transport has carried in this epoch */
  unsigned unacknowledged; /* how overdue an ack is */
  mt_buffer message;       /* the compact input being sent */
} mt_inputs_out;

typedef struct mt_recent_packet {
  uint32_t number, after; /* as in a convoy */
  size_t size;
  uint8_t message[MT_REPEATED_PACKET_BYTES];
} mt_recent_packet;

typedef struct mt_packets_out {
  mt_buffer waiting; /* a batch of the mode's packets, for the next input to take along */
  mt_recent_packet recent[MT_CONVOY_PACKETS_MOST]; /* whose inputs are unconfirmed, oldest first */
  size_t recent_count;
  uint32_t next_number;
  uint16_t joined;
} mt_packets_out;

struct mt_core {
  bool ordered, smooth, blind;
  uint32_t player;
  mt_error error;
  double now, updated, heard_at, round_trip;

  mt_schema *schema; /* NULL outside a room */
  mt_map *map;
  mt_mirror mirror;
  double tick_seen, time_seen; /* the latest pair of the two, to convert by */
  mt_timeline timeline;
  mt_stillness stillness;
  mt_tracks tracks;
  mt_prediction prediction;
  mt_buffer own_fields;  /* of an avatar with a Lua mover, as predicted, in the form for hosts */
  uint64_t own_revision; /* of those */
  mt_inputs_out inputs;
  mt_packets_out packets;
  mt_resume resume;
  mt_buffer screens; /* as mt_core_screens gives them, or no bytes */

  mt_buffer outputs; /* a batch, of which the first `taken` bytes have been taken */
  size_t taken;
  bool lost_output; /* for want of memory */
  mt_buffer result, frame, scratch;
};

/* screens.c */

/* Takes the list of an `mt.screens`. False, with an error and nothing changed, if it can't. */
bool mt_core_take_screens(mt_core *core, const msgpack_object *list);

/* view.c */

uint32_t mt_core_avatar(const mt_core *core);
double mt_core_view_tick(const mt_core *core);
double mt_core_view_time(const mt_core *core);
mt_core_entity mt_core_as_sent(const mt_core *core, const mt_mirror_entity *entity);

/* As they should be drawn now. False past the last, or for an id that isn't in view. */
bool mt_core_entity_at(const mt_core *core, size_t index, mt_core_entity *entity);
bool mt_core_entity_of(const mt_core *core, uint32_t id, mt_core_entity *entity);

/* inputs.c */

/* False when out of memory. */
bool mt_core_make_inputs(mt_core *core, double elapsed);

/* After each snapshot. `shown` is the newest step that it showed for the first time, or NULL. */
void mt_core_confirm_inputs(mt_core *core, const mt_step *shown, size_t snapshot_size);

/* Input numbers start again; what the player holds stays held. */
void mt_core_restart_inputs(mt_core *core);
void mt_core_free_inputs(mt_core *core);

/* packets.c */

/* Sends a compact input, with the packets that wait for it or else with copies of recent ones. */
void mt_core_send_packets(mt_core *core, mt_bytes input);

/* Stops repeating the packets that follow inputs up to this one. */
void mt_core_confirm_packets(mt_core *core, uint64_t arrived);

/* output.c */

void mt_core_put(mt_core *core, mt_core_output kind, mt_bytes bytes);
void mt_core_transmit(mt_core *core, bool reliable, mt_bytes message);

/* After the prediction has changed: passes on what a Lua mover has emitted, and its fields. */
void mt_core_put_predicted(mt_core *core);

/* False, with an error, if an output has been lost since this was last asked. */
bool mt_core_kept_outputs(mt_core *core);

#endif
