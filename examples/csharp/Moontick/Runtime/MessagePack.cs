#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Text;

namespace Moontick
{
    /// <summary>
    /// The part of MessagePack that the protocol uses. It needs no reflection, so IL2CPP is happy.
    /// Values read as null, bool, long, double, string, byte[], List&lt;object&gt; and Fields.
    /// </summary>
    public static class MessagePack
    {
        const int MaxDepth = 64;

        public static byte[] Pack(object? value)
        {
            var stream = new MemoryStream();
            Write(stream, value, 0);
            return stream.ToArray();
        }

        public static object? Unpack(byte[] bytes) => Read(new MemoryStream(bytes), 0);

        static void Write(Stream stream, object? value, int depth)
        {
            if (depth > MaxDepth) throw new ArgumentException("The value is nested too deeply.");
            switch (value)
            {
                case null:
                    stream.WriteByte(0xc0);
                    break;
                case bool flag:
                    stream.WriteByte(flag ? (byte)0xc3 : (byte)0xc2);
                    break;
                case byte or sbyte or short or ushort or int or uint or long or ulong:
                    WriteInteger(stream, Convert.ToInt64(value));
                    break;
                case float number:
                    WriteHeader(stream, 0xca, BitConverter.SingleToInt32Bits(number), 4);
                    break;
                case double number:
                    WriteHeader(stream, 0xcb, BitConverter.DoubleToInt64Bits(number), 8);
                    break;
                case string text:
                    var utf8 = Encoding.UTF8.GetBytes(text);
                    WriteCount(stream, utf8.Length, 0xa0, 32, 0xdb);
                    stream.Write(utf8);
                    break;
                case byte[] bytes:
                    WriteHeader(stream, 0xc6, bytes.Length, 4);
                    stream.Write(bytes);
                    break;
                case IDictionary map:
                    WriteCount(stream, map.Count, 0x80, 16, 0xdf);
                    foreach (DictionaryEntry pair in map)
                    {
                        Write(stream, pair.Key, depth + 1);
                        Write(stream, pair.Value, depth + 1);
                    }
                    break;
                case IList list:
                    WriteCount(stream, list.Count, 0x90, 16, 0xdd);
                    foreach (var item in list) Write(stream, item, depth + 1);
                    break;
                default:
                    throw new ArgumentException(
                        $"Can't send a {value.GetType()}; use numbers, strings, lists and dictionaries.");
            }
        }

        static void WriteInteger(Stream stream, long number)
        {
            if (number >= -32 && number < 128) stream.WriteByte((byte)number);
            else if (number == (int)number) WriteHeader(stream, 0xd2, number, 4);
            else WriteHeader(stream, 0xd3, number, 8);
        }

        static void WriteCount(Stream stream, int count, int shortLead, int shortLimit, byte lead)
        {
            if (count < shortLimit) stream.WriteByte((byte)(shortLead | count));
            else WriteHeader(stream, lead, count, 4);
        }

        static void WriteHeader(Stream stream, byte lead, long bits, int size)
        {
            stream.WriteByte(lead);
            while (size-- > 0) stream.WriteByte((byte)(bits >> (8 * size)));
        }

        static object? Read(Stream stream, int depth)
        {
            if (depth > MaxDepth) throw new InvalidDataException("A message is nested too deeply.");
            int lead = (int)ReadBits(stream, 1);
            long Sized(int firstLead, int firstSize) => ReadBits(stream, firstSize << (lead - firstLead));
            return lead switch
            {
                < 0x80 or >= 0xe0 => (long)(sbyte)lead,
                < 0x90 => ReadMap(stream, lead & 15, depth),
                < 0xa0 => ReadList(stream, lead & 15, depth),
                < 0xc0 => Encoding.UTF8.GetString(ReadBytes(stream, lead & 31)),
                0xc0 => null,
                0xc2 or 0xc3 => lead == 0xc3,
                >= 0xc4 and <= 0xc6 => ReadBytes(stream, Sized(0xc4, 1)),
                0xca => (double)BitConverter.Int32BitsToSingle((int)ReadBits(stream, 4)),
                0xcb => BitConverter.Int64BitsToDouble(ReadBits(stream, 8)),
                >= 0xcc and <= 0xcf => Sized(0xcc, 1),
                0xd0 => (long)(sbyte)ReadBits(stream, 1),
                0xd1 => (long)(short)ReadBits(stream, 2),
                0xd2 => (long)(int)ReadBits(stream, 4),
                0xd3 => ReadBits(stream, 8),
                >= 0xd9 and <= 0xdb => Encoding.UTF8.GetString(ReadBytes(stream, Sized(0xd9, 1))),
                0xdc or 0xdd => ReadList(stream, Sized(0xdc, 2), depth),
                0xde or 0xdf => ReadMap(stream, Sized(0xde, 2), depth),
                _ => throw new InvalidDataException("A message holds an extension type."),
            };
        }

        static void Require(Stream stream, long size)
        {
            if (size > stream.Length - stream.Position)
                throw new InvalidDataException("A message is cut short.");
        }

        static long ReadBits(Stream stream, int size)
        {
            Require(stream, size);
            long bits = 0;
            while (size-- > 0) bits = bits << 8 | (byte)stream.ReadByte();
            return bits;
        }

        static byte[] ReadBytes(Stream stream, long size)
        {
            Require(stream, size);
            var bytes = new byte[size];
            stream.Read(bytes);
            return bytes;
        }

        static List<object?> ReadList(Stream stream, long count, int depth)
        {
            var list = new List<object?>();
            while (count-- > 0) list.Add(Read(stream, depth + 1));
            return list;
        }

        static Fields ReadMap(Stream stream, long count, int depth)
        {
            var map = new Fields();
            while (count-- > 0) map[Read(stream, depth + 1) ?? ""] = Read(stream, depth + 1);
            return map;
        }
    }
}
