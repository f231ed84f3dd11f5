#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;

namespace Moontick
{
    // These three are mt_core_frame, mt_core_entity and mt_core_player.

    [StructLayout(LayoutKind.Sequential)]
    struct FrameHead
    {
        public double Tick, Time, Entities, Players, RoomRevision;
        public double CameraEntity, HasCameraPoint, CameraX, CameraY, CameraZ;
        public double Input, InputAge, InputsQueued, Partial, Delay, Corrections;
    }

    [StructLayout(LayoutKind.Sequential)]
    struct EntityRow
    {
        public double Id, Kind, Owner, Parent, X, Y, Z, VX, VY, VZ, Yaw, Pitch, Roll;
        public double Speed, Radius, Teleports, Tick, Revision;
    }

    [StructLayout(LayoutKind.Sequential)]
    struct PlayerRow
    {
        public double Id, Avatar, Connected, IsBot, Revision;
    }

    /// <summary>From the core's frames, which are rows of numbers, to snapshots that never change.</summary>
    sealed class Frames
    {
        readonly Core core;
        readonly FieldCache sent, drawn, players, room;
        byte[] copy = Array.Empty<byte>();

        public Frames(Core core)
        {
            this.core = core;
            sent = new FieldCache(core.EntityFields);
            drawn = new FieldCache(core.EntityFields);
            players = new FieldCache((id, _) => core.PlayerFields(id));
            room = new FieldCache((_, _) => core.RoomFields());
        }

        /// <summary>The names of the schema's kinds.</summary>
        public List<string> Kinds { get; set; } = new();

        public Snapshot? Latest()
        {
            IntPtr frame = core.Latest();
            if (frame == IntPtr.Zero) return null;
            var head = Take<FrameHead>(ref frame, 1)[0];
            var entities = TakeEntities(ref frame, head, sent);
            var all = new Dictionary<uint, Player>();
            foreach (var row in Take<PlayerRow>(ref frame, head.Players))
            {
                uint id = (uint)row.Id;
                all[id] = new Player(row, core.PlayerName(id), players.Get(id, row.Revision));
            }
            players.KeepOnly(all);
            return new Snapshot(head, entities, all, room.Get(0, head.RoomRevision));
        }

        /// <summary>Players and the room have nothing to smooth, so they are the latest's.</summary>
        public Snapshot? View(Snapshot latest)
        {
            IntPtr frame = core.View();
            if (frame == IntPtr.Zero) return null;
            var head = Take<FrameHead>(ref frame, 1)[0];
            return new Snapshot(head, TakeEntities(ref frame, head, drawn), latest.Players, latest.Room);
        }

        Dictionary<uint, Entity> TakeEntities(ref IntPtr frame, FrameHead head, FieldCache cache)
        {
            var entities = new Dictionary<uint, Entity>((int)head.Entities);
            foreach (var row in Take<EntityRow>(ref frame, head.Entities))
                entities[(uint)row.Id] = new Entity(row, Kinds[(int)row.Kind], cache.Get((uint)row.Id, row.Revision));
            cache.KeepOnly(entities);
            return entities;
        }

        /// <summary>Good until the next call.</summary>
        Span<T> Take<T>(ref IntPtr frame, double count) where T : struct
        {
            int size = (int)count * Marshal.SizeOf<T>();
            if (copy.Length < size) copy = new byte[2 * size];
            Marshal.Copy(frame, copy, 0, size);
            frame += size;
            return MemoryMarshal.Cast<byte, T>(copy.AsSpan(0, size));
        }
    }

    /// <summary>The declared fields of some objects, of which only those that have changed are read again.</summary>
    sealed class FieldCache
    {
        readonly Dictionary<uint, (double Revision, Fields Packed, Fields Fields)> known = new();
        readonly Func<uint, double, byte[]> fetch;

        public FieldCache(Func<uint, double, byte[]> fetch) => this.fetch = fetch;

        public Fields Get(uint id, double revision)
        {
            bool seen = known.TryGetValue(id, out var old);
            if (seen && old.Revision == revision) return old.Fields;
            var packed = (Fields)MessagePack.Unpack(fetch(id, revision))!;
            var fields = new Fields();
            foreach (var pair in packed)
            {
                var bytes = (byte[])pair.Value!;
                bool same = seen && bytes.AsSpan().SequenceEqual(old.Packed.Get((string)pair.Key) as byte[]);
                fields[pair.Key] = same ? old.Fields[pair.Key] : MessagePack.Unpack(bytes);
            }
            known[id] = (revision, packed, fields);
            return fields;
        }

        public void KeepOnly<T>(Dictionary<uint, T> present)
        {
            if (known.Count == present.Count) return;
            foreach (uint id in known.Keys.Where(id => !present.ContainsKey(id)).ToList()) known.Remove(id);
        }
    }
}
