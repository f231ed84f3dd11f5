#nullable enable
using System.Collections.Generic;
using System.Linq;

namespace Moontick
{
    /// <summary>Space has z up. Angles are radians, and yaw turns from +x toward +y.</summary>
    public sealed class Entity
    {
        readonly EntityRow row;
        readonly Fields declared;
        Fields? fields;

        internal Entity(EntityRow row, string kind, Fields declared) =>
            (this.row, Kind, this.declared) = (row, kind, declared);

        public uint Id => (uint)row.Id;
        public string Kind { get; }
        public uint Owner => (uint)row.Owner;
        public uint Parent => (uint)row.Parent;
        public double X => row.X;
        public double Y => row.Y;
        public double Z => row.Z;
        public double VX => row.VX;
        public double VY => row.VY;
        public double VZ => row.VZ;
        public double Yaw => row.Yaw;
        public double Pitch => row.Pitch;
        public double Roll => row.Roll;
        public double Radius => row.Radius;

        /// <summary>When this changes, the entity has jumped: don't glide to its new place.</summary>
        public uint Teleports => (uint)row.Teleports;

        /// <summary>The kind's declared fields and all the rest, named as in a plain snapshot.</summary>
        public Fields Fields => fields ??= declared.With(
            ("id", (long)Id), ("kind", Kind), ("owner", Fields.IdOrNull(Owner)), ("parent", Fields.IdOrNull(Parent)),
            ("x", X), ("y", Y), ("z", Z), ("vx", VX), ("vy", VY), ("vz", VZ),
            ("yaw", Yaw), ("pitch", Pitch), ("roll", Roll),
            ("speed", row.Speed), ("radius", Radius), ("teleports", (long)Teleports));
    }

    public sealed class Player
    {
        readonly PlayerRow row;
        readonly Fields declared;
        Fields? fields;

        internal Player(PlayerRow row, string name, Fields declared) =>
            (this.row, Name, this.declared) = (row, name, declared);

        public uint Id => (uint)row.Id;
        public string Name { get; }
        public uint Avatar => (uint)row.Avatar;
        public bool Connected => row.Connected != 0;
        public bool IsBot => row.IsBot != 0;

        public Fields Fields => fields ??= declared.With(
            ("id", (long)Id), ("name", Name), ("avatar", Fields.IdOrNull(Avatar)),
            ("connected", Connected), ("is_bot", IsBot));
    }

    /// <summary>All that this player may see of the room at one moment.</summary>
    public sealed class Snapshot
    {
        readonly FrameHead head;
        Fields? fields;

        internal Snapshot(FrameHead head, IReadOnlyDictionary<uint, Entity> entities,
            IReadOnlyDictionary<uint, Player> players, Fields room) =>
            (this.head, Entities, Players, Room) = (head, entities, players, room);

        public IReadOnlyDictionary<uint, Entity> Entities { get; }
        public IReadOnlyDictionary<uint, Player> Players { get; }
        public Fields Room { get; }

        /// <summary>In a view, it lies between two snapshots.</summary>
        public double Tick => head.Tick;
        public double Time => head.Time;
        public uint InputsQueued => (uint)head.InputsQueued;

        /// <summary>How often the server has disagreed with the prediction.</summary>
        public long Corrections => (long)head.Corrections;

        public Fields Fields => fields ??= new Fields().With(
            ("tick", Tick), ("time", Time), ("room", Room), ("camera", Camera),
            ("input", (long)head.Input), ("input_age", (long)head.InputAge), ("inputs_queued", (long)InputsQueued),
            ("entities", Entities.Values.Select(entity => (object?)entity.Fields).ToList()),
            ("players", Players.Values.Select(player => (object?)player.Fields).ToList()));

        object? Camera => head.HasCameraPoint != 0
            ? new List<object?> { head.CameraX, head.CameraY, head.CameraZ }
            : Fields.IdOrNull((uint)head.CameraEntity);

        public Entity? AvatarOf(uint player) =>
            Players.TryGetValue(player, out var found) ? Entities.GetValueOrDefault(found.Avatar) : null;
    }
}
