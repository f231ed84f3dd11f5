#nullable enable
using System.Collections.Generic;
using System.Linq;

namespace Moontick
{
    /// <summary>Space has z up. Angles are radians, and yaw turns from +x toward +y.</summary>
    public sealed class Entity
    {
        /// <summary>All that was sent, the kind's declared fields included.</summary>
        public Fields Fields { get; }

        internal Entity(Fields fields) => Fields = fields;

        public uint Id => Fields.Id("id");
        public string Kind => Fields.Text("kind");
        public uint Owner => Fields.Id("owner");
        public double X => Fields.Number("x");
        public double Y => Fields.Number("y");
        public double Z => Fields.Number("z");
        public double Yaw => Fields.Number("yaw");
        public double Pitch => Fields.Number("pitch");
        public double Roll => Fields.Number("roll");

        /// <summary>When this changes, the entity has jumped: don't glide to its new place.</summary>
        public uint Teleports => Fields.Id("teleports");
    }

    public sealed class Player
    {
        public Fields Fields { get; }

        internal Player(Fields fields) => Fields = fields;

        public uint Id => Fields.Id("id");
        public string Name => Fields.Text("name");
        public uint Avatar => Fields.Id("avatar");
        public bool Connected => Fields.Flag("connected");
        public bool IsBot => Fields.Flag("is_bot");
    }

    /// <summary>All that this player may see of the room at one tick.</summary>
    public sealed class Snapshot
    {
        public Fields Fields { get; }
        public IReadOnlyDictionary<uint, Entity> Entities { get; }
        public IReadOnlyDictionary<uint, Player> Players { get; }

        internal Snapshot(Fields fields)
        {
            Fields = fields;
            Entities = fields.List<Fields>("entities").ToDictionary(e => e.Id("id"), e => new Entity(e));
            Players = fields.List<Fields>("players").ToDictionary(p => p.Id("id"), p => new Player(p));
        }

        public double Tick => Fields.Number("tick");
        public double Time => Fields.Number("time");
        public uint InputsQueued => Fields.Id("inputs_queued");
        public Fields Room => Fields.Map("room");

        public Entity? AvatarOf(uint player) =>
            Players.TryGetValue(player, out var found) ? Entities.GetValueOrDefault(found.Avatar) : null;
    }
}
