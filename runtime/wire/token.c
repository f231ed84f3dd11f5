#include "wire/token.h"

static uint64_t read_big_endian(mt_reader *reader, size_t size) {
  mt_bytes bytes = mt_read_bytes(reader, size);
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size; i++)
    value = value << 8 | bytes.data[i];
  return value;
}

static mt_token read_float(mt_reader *reader, size_t size) {
  union {
    uint64_t bits;
    double value;
  } wide = {read_big_endian(reader, size)};
  union {
    uint32_t bits;
    float value;
  } narrow = {(uint32_t)wide.bits};
  return (mt_token){MT_TOKEN_FLOAT, .number = size == 4 ? narrow.value : wide.value};
}

static mt_token read_integer(mt_reader *reader, unsigned width, bool is_signed) {
  static const uint64_t signs[] = {0x80, 0x8000, 0x80000000, 0x8000000000000000};
  uint64_t bits = read_big_endian(reader, 1u << width);
  uint64_t sign = is_signed ? signs[width] : 0;
  bool huge = !is_signed && bits > INT64_MAX;
  int64_t value = (int64_t)((bits ^ sign) - sign);
  return (mt_token){huge ? MT_TOKEN_HUGE_INTEGER : MT_TOKEN_INTEGER, .number = (double)value,
                    .integer = value};
}

static mt_token read_content(mt_reader *reader, mt_token_type type, uint64_t size) {
  return (mt_token){type, .content = mt_read_bytes(reader, (size_t)size)};
}

static mt_token read_after(mt_reader *reader, uint8_t lead) {
  if (lead < 0x80 || lead >= 0xe0)
    return (mt_token){MT_TOKEN_INTEGER, .number = (int8_t)lead, .integer = (int8_t)lead};
  if (lead < 0xa0)
    return (mt_token){lead < 0x90 ? MT_TOKEN_MAP : MT_TOKEN_ARRAY, .count = lead & 0x0f};
  if (lead < 0xc0)
    return read_content(reader, MT_TOKEN_STRING, lead & 0x1f);
  if (lead == 0xc0)
    return (mt_token){.type = MT_TOKEN_NIL};
  if (lead == 0xc2 || lead == 0xc3)
    return (mt_token){MT_TOKEN_BOOL, .number = lead & 1};
  if (lead >= 0xc4 && lead <= 0xc6)
    return read_content(reader, MT_TOKEN_BINARY, read_big_endian(reader, 1u << (lead - 0xc4)));
  if (lead == 0xca || lead == 0xcb)
    return read_float(reader, 4u << (lead & 1));
  if (lead >= 0xcc && lead <= 0xd3)
    return read_integer(reader, lead & 3, lead >= 0xd0);
  if (lead >= 0xd9 && lead <= 0xdb)
    return read_content(reader, MT_TOKEN_STRING, read_big_endian(reader, 1u << (lead - 0xd9)));
  if (lead >= 0xdc)
    return (mt_token){lead < 0xde ? MT_TOKEN_ARRAY : MT_TOKEN_MAP,
                      .count = (uint32_t)read_big_endian(reader, 2u << (lead & 1))};
  return (mt_token){.type = MT_TOKEN_EXTENSION};
}

mt_token mt_token_read(mt_reader *reader) {
  mt_token token = read_after(reader, mt_read_u8(reader));
  return reader->failed ? (mt_token){.type = MT_TOKEN_NIL} : token;
}
