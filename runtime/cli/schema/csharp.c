/* C#: a class for each map. They convert to and from dictionaries, which is what any MessagePack
 * library gives, so the file depends on none. */
#include "base/text.h"
#include "cli/schema/outline.h"

static const char helpers[] =
    "    internal static class Wire\n"
    "    {\n"
    "        public static List<T> List<T>(object? list, Func<object?, T> read)\n"
    "        {\n"
    "            var items = new List<T>();\n"
    "            foreach (var item in (IList)list!) items.Add(read(item));\n"
    "            return items;\n"
    "        }\n"
    "\n"
    "        public static double[] Vector(object? list) =>\n"
    "            List(list, part => Convert.ToDouble(part)).ToArray();\n"
    "    }\n";

/* `read` is an expression of `item`; `empty` starts a member that can't be null. */
static const struct {
  const char *name, *read, *empty;
} types[] = {
    [MT_TYPE_BOOL] = {"bool", "(bool)item!", NULL},
    [MT_TYPE_U8] = {"byte", "Convert.ToByte(item)", NULL},
    [MT_TYPE_U16] = {"ushort", "Convert.ToUInt16(item)", NULL},
    [MT_TYPE_U32] = {"uint", "Convert.ToUInt32(item)", NULL},
    [MT_TYPE_I8] = {"sbyte", "Convert.ToSByte(item)", NULL},
    [MT_TYPE_I16] = {"short", "Convert.ToInt16(item)", NULL},
    [MT_TYPE_I32] = {"int", "Convert.ToInt32(item)", NULL},
    [MT_TYPE_FLOAT] = {"double", "Convert.ToDouble(item)", NULL},
    [MT_TYPE_ANGLE] = {"double", "Convert.ToDouble(item)", NULL},
    [MT_TYPE_ENTITY] = {"uint", "Convert.ToUInt32(item)", NULL},
    [MT_TYPE_PLAYER] = {"uint", "Convert.ToUInt32(item)", NULL},
    [MT_TYPE_STRING] = {"string", "(string)item!", "\"\""},
    [MT_TYPE_BYTES] = {"byte[]", "(byte[])item!", "new byte[0]"},
    [MT_TYPE_VEC3] = {"double[]", "Wire.Vector(item)", "new double[3]"},
    [MT_TYPE_QUAT] = {"double[]", "Wire.Vector(item)", "{ 0, 0, 0, 1 }"},
    [MT_TYPE_ANY] = {"object?", "item", NULL},
    [MT_TYPE_RECORD] = {NULL, NULL, "new()"},
};

static void write_string(const char *text, mt_buffer *out) {
  mt_text_append_json(out, mt_bytes_of_text(text));
}

static bool is_lone_any(const mt_field *field) {
  return field->type == MT_TYPE_ANY && !field->list;
}

static void write_member(const mt_member *member, mt_buffer *out) {
  const mt_field *field = member->field;
  const char *empty = field->list ? "new()" : types[field->type].empty;
  mt_outline_note(field, "        /// <summary>", " </summary>", out);
  mt_buffer_printf(out, "        public %s%s%s%s %s", field->list ? "List<" : "",
                   member->record ? member->record : types[field->type].name,
                   field->list ? ">" : "", member->may_be_absent && !is_lone_any(field) ? "?" : "",
                   member->name);
  if (empty && !member->may_be_absent)
    mt_buffer_printf(out, " = %s", empty);
  mt_buffer_printf(out, ";\n");
}

static void write_to_fields(const mt_outline_type *type, mt_buffer *out) {
  mt_buffer_printf(out, "        public Dictionary<string, object?> ToFields() => new()\n"
                        "        {\n");
  MT_EACH (member, &type->members) {
    mt_buffer_printf(out, "            [");
    write_string(member->field->name, out);
    mt_buffer_printf(out, "] = %s", member->name);
    if (member->record)
      mt_buffer_printf(out, "%s.%s", member->may_be_absent ? "?" : "",
                       member->field->list ? "ConvertAll(item => item.ToFields())" : "ToFields()");
    mt_buffer_printf(out, ",\n");
  }
  mt_buffer_printf(out, "        };\n\n");
}

static void write_from_fields(const mt_outline_type *type, mt_buffer *out) {
  mt_buffer_printf(out,
                   "        public static %s FromFields(IDictionary fields)\n"
                   "        {\n"
                   "            var value = new %s();\n"
                   "%s",
                   type->name, type->name,
                   type->members.count > 0 ? "            object? item;\n" : "");
  MT_EACH (member, &type->members) {
    mt_buffer_printf(out, "            if ((item = fields[");
    write_string(member->field->name, out);
    mt_buffer_printf(out, "]) != null) value.%s = %s", member->name,
                     member->field->list ? "Wire.List(item, item => " : "");
    if (member->record)
      mt_buffer_printf(out, "%s.FromFields((IDictionary)item!)", member->record);
    else
      mt_buffer_printf(out, "%s", types[member->field->type].read);
    mt_buffer_printf(out, "%s;\n", member->field->list ? ")" : "");
  }
  mt_buffer_printf(out, "            return value;\n"
                        "        }\n");
}

static void write_class(const mt_outline_type *type, mt_buffer *out) {
  mt_buffer_printf(out, "    public sealed class %s\n    {\n", type->name);
  if (mt_role_is_packet(type->role) || type->role == MT_ROLE_ENTITY) {
    mt_buffer_printf(out, "        public const string %s = ",
                     type->role == MT_ROLE_ENTITY ? "KindName" : "PacketName");
    write_string(type->declared, out);
    mt_buffer_printf(out, ";\n\n");
  }
  MT_EACH (member, &type->members)
    write_member(member, out);
  mt_buffer_printf(out, "%s", type->members.count > 0 ? "\n" : "");
  write_to_fields(type, out);
  write_from_fields(type, out);
  mt_buffer_printf(out, "    }\n\n");
}

static void write_parser(const mt_outline *outline, mt_buffer *out) {
  mt_buffer_printf(
      out, "    public static class Packets\n"
           "    {\n"
           "        /// <summary>One of the mode's server packets, or else null.</summary>\n"
           "        public static object? Parse(string name, IDictionary fields) => name switch\n"
           "        {\n");
  MT_EACH (type, &outline->types)
    if (type->role == MT_ROLE_SERVER_PACKET)
      mt_buffer_printf(out, "            %s.PacketName => %s.FromFields(fields),\n", type->name,
                       type->name);
  mt_buffer_printf(out, "            _ => null,\n"
                        "        };\n"
                        "    }\n\n");
}

static void write_file(const mt_outline *outline, mt_buffer *out) {
  mt_buffer_printf(out,
                   "// <auto-generated> by `moontick schema --lang cs`. Don't edit it.\n"
                   "// A null member is left out of its packet, and an id of 0 refers to nothing.\n"
                   "#nullable enable\n"
                   "using System;\n"
                   "using System.Collections;\n"
                   "using System.Collections.Generic;\n"
                   "\n"
                   "namespace Moontick.%sMode\n"
                   "{\n",
                   outline->mode);
  MT_EACH (type, &outline->types)
    write_class(type, out);
  write_parser(outline, out);
  mt_buffer_printf(out, "%s}\n", helpers);
}

const mt_language mt_language_csharp = {
    "cs", true,
    " PacketName KindName ToFields FromFields Wire Convert Equals Finalize GetHashCode GetType "
    "MemberwiseClone ReferenceEquals ToString ",
    write_file};
