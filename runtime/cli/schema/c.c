/* C: one header on msgpack-c, with a struct for each map and functions that pack and read it. Every
 * type, built in or generated, has the same two signatures, so members are all handled alike. */
#include "cli/schema/outline.h"

static const char helpers[] =
    "#include <msgpack.h>\n"
    "#include <stdbool.h>\n"
    "#include <stdint.h>\n"
    "#include <string.h>\n"
    "\n"
    "#ifndef MTP_TYPES\n"
    "#define MTP_TYPES\n"
    "\n"
    "typedef struct mtp_string { const char *data; size_t size; } mtp_string, mtp_bytes;\n"
    "typedef struct mtp_vec3 { double x, y, z; } mtp_vec3;\n"
    "typedef struct mtp_quat { double x, y, z, w; } mtp_quat;\n"
    "\n"
    "#define MTP_PACK(name, type) \\\n"
    "  static inline bool name##_pack(msgpack_packer *out, const type *value)\n"
    "#define MTP_READ(name, type) \\\n"
    "  static inline bool name##_read(type *value, const msgpack_object *in, msgpack_zone *zone)\n"
    "\n"
    "static inline mtp_string mtp_string_of(const char *text) {\n"
    "  mtp_string string = {text, strlen(text)};\n"
    "  return string;\n"
    "}\n"
    "\n"
    "MTP_PACK(mtp_any, msgpack_object) { return !msgpack_pack_object(out, *value); }\n"
    "MTP_READ(mtp_any, msgpack_object) { (void)zone; *value = *in; return true; }\n"
    "\n"
    "MTP_PACK(mtp_bool, bool) { return !(*value ? msgpack_pack_true : msgpack_pack_false)(out); }\n"
    "MTP_READ(mtp_bool, bool) {\n"
    "  (void)zone;\n"
    "  *value = in->type == MSGPACK_OBJECT_BOOLEAN && in->via.boolean;\n"
    "  return in->type == MSGPACK_OBJECT_BOOLEAN;\n"
    "}\n"
    "\n"
    "MTP_PACK(mtp_float, double) { return !msgpack_pack_double(out, *value); }\n"
    "MTP_READ(mtp_float, double) {\n"
    "  bool real = in->type == MSGPACK_OBJECT_FLOAT32 || in->type == MSGPACK_OBJECT_FLOAT64;\n"
    "  bool whole = in->type == MSGPACK_OBJECT_POSITIVE_INTEGER ||\n"
    "               in->type == MSGPACK_OBJECT_NEGATIVE_INTEGER;\n"
    "  (void)zone;\n"
    "  *value = real ? in->via.f64 : whole ? (double)in->via.i64 : 0;\n"
    "  return real || whole || in->type == MSGPACK_OBJECT_NIL;\n"
    "}\n"
    "\n"
    "#define MTP_WHOLE(name, type, least, most)                                    \\\n"
    "  MTP_PACK(name, type) { return !msgpack_pack_int64(out, *value); }           \\\n"
    "  MTP_READ(name, type) {                                                      \\\n"
    "    double number;                                                            \\\n"
    "    if (!mtp_float_read(&number, in, zone) || number < least || number > most) \\\n"
    "      return false;                                                           \\\n"
    "    *value = (type)number;                                                    \\\n"
    "    return true;                                                              \\\n"
    "  }\n"
    "MTP_WHOLE(mtp_u8, uint8_t, 0, UINT8_MAX)\n"
    "MTP_WHOLE(mtp_u16, uint16_t, 0, UINT16_MAX)\n"
    "MTP_WHOLE(mtp_u32, uint32_t, 0, UINT32_MAX)\n"
    "MTP_WHOLE(mtp_i8, int8_t, INT8_MIN, INT8_MAX)\n"
    "MTP_WHOLE(mtp_i16, int16_t, INT16_MIN, INT16_MAX)\n"
    "MTP_WHOLE(mtp_i32, int32_t, INT32_MIN, INT32_MAX)\n"
    "\n";

/* In two parts, since C promises no string literal of over 4,095 bytes. */
static const char more_helpers[] =
    "#define MTP_RAW(name, format, tag)                                                  \\\n"
    "  MTP_PACK(name, name) {                                                            \\\n"
    "    return !msgpack_pack_##format(out, value->size) &&                              \\\n"
    "           (!value->size || !msgpack_pack_##format##_body(out, value->data, value->size)); "
    "\\\n"
    "  }                                                                                 \\\n"
    "  MTP_READ(name, name) {                                                            \\\n"
    "    (void)zone;                                                                     \\\n"
    "    if (in->type != tag)                                                            \\\n"
    "      return false;                                                                 \\\n"
    "    value->data = in->via.format.ptr;                                               \\\n"
    "    value->size = in->via.format.size;                                              \\\n"
    "    return true;                                                                    \\\n"
    "  }\n"
    "MTP_RAW(mtp_string, str, MSGPACK_OBJECT_STR)\n"
    "MTP_RAW(mtp_bytes, bin, MSGPACK_OBJECT_BIN)\n"
    "\n"
    "#define MTP_VECTOR(name, count)                                        \\\n"
    "  MTP_PACK(name, name) {                                               \\\n"
    "    double parts[count];                                               \\\n"
    "    bool ok = !msgpack_pack_array(out, count);                         \\\n"
    "    memcpy(parts, value, sizeof parts);                                \\\n"
    "    for (int i = 0; i < count; i++)                                    \\\n"
    "      ok = ok && mtp_float_pack(out, &parts[i]);                       \\\n"
    "    return ok;                                                         \\\n"
    "  }                                                                    \\\n"
    "  MTP_READ(name, name) {                                               \\\n"
    "    double parts[count] = {0};                                         \\\n"
    "    bool ok = in->type == MSGPACK_OBJECT_ARRAY && in->via.array.size == count; \\\n"
    "    for (int i = 0; i < count; i++)                                    \\\n"
    "      ok = ok && mtp_float_read(&parts[i], &in->via.array.ptr[i], zone); \\\n"
    "    memcpy(value, parts, sizeof parts);                                \\\n"
    "    return ok;                                                         \\\n"
    "  }\n"
    "MTP_VECTOR(mtp_vec3, 3)\n"
    "MTP_VECTOR(mtp_quat, 4)\n"
    "\n"
    "static inline bool mtp_key(msgpack_packer *out, const char *key) {\n"
    "  mtp_string string = mtp_string_of(key);\n"
    "  return mtp_string_pack(out, &string);\n"
    "}\n"
    "\n"
    "static inline const msgpack_object *mtp_find(const msgpack_object *map, const char *key) {\n"
    "  for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {\n"
    "    const msgpack_object_kv *pair = &map->via.map.ptr[i];\n"
    "    if (pair->key.type == MSGPACK_OBJECT_STR && pair->key.via.str.size == strlen(key) &&\n"
    "        memcmp(pair->key.via.str.ptr, key, strlen(key)) == 0)\n"
    "      return pair->val.type == MSGPACK_OBJECT_NIL ? NULL : &pair->val;\n"
    "  }\n"
    "  return NULL;\n"
    "}\n"
    "\n"
    "static inline void *mtp_items(const msgpack_object *list, size_t size, msgpack_zone *zone) {\n"
    "  if (list->type != MSGPACK_OBJECT_ARRAY)\n"
    "    return NULL;\n"
    "  return msgpack_zone_malloc(zone, (list->via.array.size + 1) * size);\n"
    "}\n"
    "\n"
    "#endif\n";

static const struct {
  const char *type, *codec;
} types[] = {
    [MT_TYPE_BOOL] = {"bool", "mtp_bool"},        [MT_TYPE_U8] = {"uint8_t", "mtp_u8"},
    [MT_TYPE_U16] = {"uint16_t", "mtp_u16"},      [MT_TYPE_U32] = {"uint32_t", "mtp_u32"},
    [MT_TYPE_I8] = {"int8_t", "mtp_i8"},          [MT_TYPE_I16] = {"int16_t", "mtp_i16"},
    [MT_TYPE_I32] = {"int32_t", "mtp_i32"},       [MT_TYPE_FLOAT] = {"double", "mtp_float"},
    [MT_TYPE_ANGLE] = {"double", "mtp_float"},    [MT_TYPE_ENTITY] = {"uint32_t", "mtp_u32"},
    [MT_TYPE_PLAYER] = {"uint32_t", "mtp_u32"},   [MT_TYPE_STRING] = {"mtp_string", "mtp_string"},
    [MT_TYPE_BYTES] = {"mtp_bytes", "mtp_bytes"}, [MT_TYPE_VEC3] = {"mtp_vec3", "mtp_vec3"},
    [MT_TYPE_QUAT] = {"mtp_quat", "mtp_quat"},    [MT_TYPE_ANY] = {"msgpack_object", "mtp_any"},
};

static void write_string(const char *text, mt_buffer *out) {
  mt_buffer_u8(out, '"');
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    mt_buffer_printf(out, *at < ' ' || *at > '~' || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
  mt_buffer_u8(out, '"');
}

/* Appends the text, with $T for the member's type, $C for the stem of its functions, $M for its
 * name and $K for its key. */
static void expand(const char *text, const char *mode, const mt_member *member, mt_buffer *out) {
  for (; *text; text++) {
    if (*text != '$') {
      mt_buffer_u8(out, (uint8_t)*text);
    } else if (*++text == 'M') {
      mt_buffer_printf(out, "%s", member->name);
    } else if (*text == 'K') {
      write_string(member->field->name, out);
    } else if (member->record) {
      mt_buffer_printf(out, "%s_%s", mode, member->record);
    } else {
      mt_type type = member->field->type;
      mt_buffer_printf(out, "%s", *text == 'T' ? types[type].type : types[type].codec);
    }
  }
}

static void write_struct(const char *mode, const mt_outline_type *type, mt_buffer *out) {
  mt_buffer_printf(out, "typedef struct %s_%s {\n", mode, type->name);
  size_t flags = 0;
  MT_EACH (member, &type->members) {
    mt_outline_note(member->field, "  /*", " */", out);
    expand(member->field->list ? "  struct { const $T *items; size_t count; } $M;\n" : "  $T $M;\n",
           mode, member, out);
  }
  MT_EACH (member, &type->members) {
    if (member->may_be_absent)
      expand(flags++ == 0 ? "  struct { bool $M" : ", $M", mode, member, out);
  }
  mt_buffer_printf(out, "%s%s} %s_%s;\n\n", flags > 0 ? "; } has;\n" : "",
                   type->members.count == 0 ? "  char unused;\n" : "", mode, type->name);
}

static void write_pack(const char *mode, const mt_outline_type *type, mt_buffer *out) {
  mt_buffer_printf(out,
                   "MTP_PACK(%s_%s, %s_%s) {\n"
                   "  bool ok = !msgpack_pack_map(out, %zu);\n%s",
                   mode, type->name, mode, type->name, type->members.count,
                   type->members.count == 0 ? "  (void)value;\n" : "");
  MT_EACH (member, &type->members) {
    expand("  ok = ok && mtp_key(out, $K) && ", mode, member, out);
    if (member->may_be_absent)
      expand("(!value->has.$M ? !msgpack_pack_nil(out) : ", mode, member, out);
    expand(member->field->list ? "!msgpack_pack_array(out, value->$M.count)"
                               : "$C_pack(out, &value->$M)",
           mode, member, out);
    mt_buffer_printf(out, "%s;\n", member->may_be_absent ? ")" : "");
    if (!member->field->list)
      continue;
    expand(member->may_be_absent ? "  for (size_t i = 0; value->has.$M && "
                                 : "  for (size_t i = 0; ",
           mode, member, out);
    expand("i < value->$M.count; i++)\n"
           "    ok = ok && $C_pack(out, &value->$M.items[i]);\n",
           mode, member, out);
  }
  mt_buffer_printf(out, "  return ok;\n}\n\n");
}

static void write_read(const char *mode, const mt_outline_type *type, mt_buffer *out) {
  mt_buffer_printf(out,
                   "MTP_READ(%s_%s, %s_%s) {\n"
                   "  bool ok = in->type == MSGPACK_OBJECT_MAP;\n"
                   "  %s;\n"
                   "  memset(value, 0, sizeof *value);\n",
                   mode, type->name, mode, type->name,
                   type->members.count > 0 ? "const msgpack_object *item" : "(void)zone");
  MT_EACH (member, &type->members) {
    expand("  if (ok && (item = mtp_find(in, $K)) != NULL) {\n", mode, member, out);
    if (member->may_be_absent)
      expand("    value->has.$M = true;\n", mode, member, out);
    expand(member->field->list
               ? "    $T *items = ($T *)mtp_items(item, sizeof *items, zone);\n"
                 "    ok = (value->$M.items = items) != NULL;\n"
                 "    for (size_t i = 0; ok && i < item->via.array.size; value->$M.count = ++i)\n"
                 "      ok = $C_read(&items[i], &item->via.array.ptr[i], zone);\n"
                 "  }\n"
               : "    ok = $C_read(&value->$M, item, zone);\n"
                 "  }\n",
           mode, member, out);
  }
  mt_buffer_printf(out, "  return ok;\n}\n");
}

static void write_file(const mt_outline *outline, mt_buffer *out) {
  const char *mode = outline->mode;
  mt_buffer_printf(
      out,
      "/* Written by `moontick schema --lang c`. Don't edit it. It needs msgpack-c.\n"
      " *\n"
      " * Each type T has two functions, which return false on failure:\n"
      " *   T_pack(packer, &value)        packs its fields as a map\n"
      " *   T_read(&value, &map, zone)    strings point into the map, and lists into the zone\n"
      " * T_name is a packet's or a kind's name. A member that is listed in `has` counts only if "
      "its\n"
      " * flag is set. An id of 0 refers to nothing. Strings have no zero byte after them. */\n"
      "#ifndef MTP_MODE_%s\n#define MTP_MODE_%s\n\n%s%s",
      mode, mode, helpers, more_helpers);
  MT_EACH (type, &outline->types) {
    mt_buffer_printf(out, "\n");
    if (mt_role_is_packet(type->role) || type->role == MT_ROLE_ENTITY) {
      mt_buffer_printf(out, "#define %s_%s_name ", mode, type->name);
      write_string(type->declared, out);
      mt_buffer_printf(out, "\n\n");
    }
    write_struct(mode, type, out);
    write_pack(mode, type, out);
    write_read(mode, type, out);
  }
  mt_buffer_printf(out, "\n#endif\n");
}

/* C's words, C++'s, and the macros that compilers and these headers define. */
const mt_language mt_language_c = {
    "c", false,
    " has alignas alignof and asm auto bitand bitor bool break case catch char class compl concept "
    "const consteval constexpr constinit continue decltype default delete do double else enum "
    "errno explicit export extern false far float for friend goto if inline int linux long mutable "
    "namespace near new noexcept not nullptr operator or private protected public register "
    "requires restrict return short signed sizeof static stderr stdin stdout struct switch "
    "template this throw true try typedef typeid typename typeof union unix unsigned using virtual "
    "void volatile while xor ",
    write_file};
