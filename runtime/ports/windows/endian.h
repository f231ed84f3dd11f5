/* Windows is little-endian on every CPU. */
#ifndef MT_PORTS_WINDOWS_ENDIAN_H
#define MT_PORTS_WINDOWS_ENDIAN_H

#define htole32(value) (value)
#define htole64(value) (value)
#define le32toh(value) (value)
#define le64toh(value) (value)

#endif
