/* The bounds of what rooms share, which scripts and the API keep to alike. */
#ifndef MT_ROOM_OUTSIDE_H
#define MT_ROOM_OUTSIDE_H

enum {
  MT_KEY_SIZE = 129,   /* of a key or a topic, with its zero byte */
  MT_VALUE_DEPTH = 24, /* which leaves MessagePack's depth room for what a value travels in */
};

#endif
