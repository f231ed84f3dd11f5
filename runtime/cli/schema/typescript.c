/* TypeScript: a type for each map, since decoded MessagePack is already the right objects. */
#include "base/text.h"
#include "cli/schema/outline.h"
#include "wire/token.h"

static const char helpers[] =
    "/** Any packet that the mode sends. Checking `name` narrows `fields`. */\n"
    "export type ServerMessage = {\n"
    "  [Name in keyof ServerPackets]: { name: Name; fields: ServerPackets[Name] };\n"
    "}[keyof ServerPackets];\n"
    "\n"
    "/** What these helpers need of a client. The one in moontick-client fits. */\n"
    "export interface Link {\n"
    "  send(name: string, fields: Record<string, unknown>): void;\n"
    "  on(\n"
    "    event: \"packet\",\n"
    "    listener: (packet: { name: string; fields: unknown }) => void,\n"
    "  ): () => void;\n"
    "}\n"
    "\n"
    "export function send<Name extends keyof ClientPackets>(\n"
    "  link: Pick<Link, \"send\">,\n"
    "  name: Name,\n"
    "  fields: ClientPackets[Name],\n"
    "): void {\n"
    "  link.send(name, fields);\n"
    "}\n"
    "\n"
    "/** Listens until the returned function is called. */\n"
    "export function onPacket<Name extends keyof ServerPackets>(\n"
    "  link: Pick<Link, \"on\">,\n"
    "  name: Name,\n"
    "  listener: (fields: ServerPackets[Name]) => void,\n"
    "): () => void {\n"
    "  return link.on(\"packet\", (packet) => {\n"
    "    if (packet.name === name) listener(packet.fields as ServerPackets[Name]);\n"
    "  });\n"
    "}\n";

static void write_key(const char *name, mt_buffer *out) {
  if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789")] == '\0' && name[0] > '9')
    mt_buffer_printf(out, "%s", name);
  else
    mt_text_append_json(out, mt_bytes_of_text(name));
}

static void write_choices(const mt_field *field, mt_buffer *out) {
  mt_reader choices = mt_reader_of(field->one_of);
  for (uint32_t left = mt_token_read(&choices).count; left > 0; left--) {
    mt_text_append_json(out, mt_token_read(&choices).content);
    mt_buffer_printf(out, "%s", left > 1 ? " | " : "");
  }
}

static const char *item_type(const mt_member *member) {
  switch (member->field->type) {
  case MT_TYPE_BOOL:
    return "boolean";
  case MT_TYPE_ENTITY:
  case MT_TYPE_PLAYER:
    return member->field->list ? "number | null" : "number";
  case MT_TYPE_STRING:
    return "string";
  case MT_TYPE_BYTES:
    return "Uint8Array";
  case MT_TYPE_VEC3:
    return "[x: number, y: number, z: number]";
  case MT_TYPE_QUAT:
    return "[x: number, y: number, z: number, w: number]";
  case MT_TYPE_ANY:
    return "unknown";
  case MT_TYPE_RECORD:
    return member->record;
  default:
    return "number";
  }
}

static void write_member(const mt_outline_type *type, const mt_member *member, mt_buffer *out) {
  const mt_field *field = member->field;
  bool may_be_nil = field->type == MT_TYPE_ANY ||
                    (mt_type_is_reference(field->type) && type->role != MT_ROLE_CLIENT_PACKET);
  mt_outline_note(field, "  /**", " */", out);
  mt_buffer_printf(out, "  ");
  write_key(field->name, out);
  mt_buffer_printf(out, "%s: %s", member->may_be_absent || (may_be_nil && !field->list) ? "?" : "",
                   field->list ? "Array<" : "");
  if (field->type == MT_TYPE_STRING && field->one_of.size > 0)
    write_choices(field, out);
  else
    mt_buffer_printf(out, "%s", item_type(member));
  mt_buffer_printf(out, "%s;\n", field->list ? ">" : "");
}

static void write_index(const mt_outline *outline, const char *name, mt_role role, mt_buffer *out) {
  mt_buffer_printf(out, "export type %s = {\n", name);
  MT_EACH (type, &outline->types) {
    if (type->role != role)
      continue;
    mt_buffer_printf(out, "  ");
    write_key(type->declared, out);
    mt_buffer_printf(out, ": %s;\n", type->name);
  }
  mt_buffer_printf(out, "};\n\n");
}

static void write_file(const mt_outline *outline, mt_buffer *out) {
  mt_buffer_printf(out, "// %s, as `moontick schema --lang ts` wrote it. Don't edit it.\n\n",
                   outline->mode);
  MT_EACH (type, &outline->types) {
    mt_buffer_printf(out, "export type %s = %s", type->name,
                     type->members.count > 0 ? "{\n" : "Record<string, never>");
    MT_EACH (member, &type->members)
      write_member(type, member, out);
    mt_buffer_printf(out, "%s;\n\n", type->members.count > 0 ? "}" : "");
  }
  write_index(outline, "Entities", MT_ROLE_ENTITY, out);
  write_index(outline, "ClientPackets", MT_ROLE_CLIENT_PACKET, out);
  write_index(outline, "ServerPackets", MT_ROLE_SERVER_PACKET, out);
  mt_buffer_printf(out, "%s", helpers);
}

const mt_language mt_language_typescript = {"ts", true, " ", write_file};
