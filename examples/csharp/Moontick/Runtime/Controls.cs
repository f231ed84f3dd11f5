#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Moontick
{
    /// <summary>Passes a Client's Input on to the core.</summary>
    sealed class Controls
    {
        static readonly HashSet<string> BuiltIn = new()
        {
            "move_x", "move_y", "move_z", "yaw", "pitch", "roll", "x", "y", "z",
        };

        readonly Core core;
        readonly Dictionary<string, object?> held = new(); // the mode's fields, as the core has them

        public Controls(Core core) => this.core = core;

        public void Pass(Fields input)
        {
            double Given(string name) => input.Get(name) == null ? double.NaN : input.Number(name);
            core.Steer(input.Number("move_x"), input.Number("move_y"), input.Number("move_z"),
                Given("yaw"), Given("pitch"), Given("roll"));
            core.Report(Given("x"), input.Number("y"), input.Number("z"));
            foreach (var pair in input)
                if (pair.Key is string name && !BuiltIn.Contains(name)) Hold(name, pair.Value);
            foreach (string name in held.Keys.Where(name => !input.ContainsKey(name)).ToList()) Hold(name, null);
        }

        void Hold(string name, object? value)
        {
            // A list or a dictionary may have changed inside.
            if (value is null or ValueType or string && Equals(value, held.GetValueOrDefault(name))) return;
            if (core.SetInput(name, MessagePack.Pack(value))) held[name] = value;
        }
    }
}
