/* C: one header on msgpack-c, with a struct for each map and functions that pack and read it. Every
 * type, built in or generated, has the same two signatures, so members are all handled alike. */
#include "cli/schema/outline.h"

extern const unsigned char mt_schema_c_helpers[];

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
      "#ifndef MTP_MODE_%s\n#define MTP_MODE_%s\n\n%s",
      mode, mode, (const char *)mt_schema_c_helpers);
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
