#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Moontick
{
    /// <summary>A map from the server. Asking for what is absent gives a default.</summary>
    public sealed class Fields : Dictionary<object, object?>
    {
        public object? Get(string key) => TryGetValue(key, out var value) ? value : null;

        public double Number(string key) => Convert.ToDouble(Get(key));

        public uint Id(string key) => Convert.ToUInt32(Get(key));

        public bool Flag(string key) => Get(key) is true;

        public string Text(string key) => Get(key) as string ?? "";

        public Fields Map(string key) => Get(key) as Fields ?? new Fields();

        public List<T> List<T>(string key) =>
            (Get(key) as List<object?>)?.OfType<T>().ToList() ?? new List<T>();

        internal static object? IdOrNull(uint id) => id == 0 ? null : (object)(long)id;

        /// <summary>A copy, with those of the pairs that have a value.</summary>
        internal Fields With(params (string Key, object? Value)[] pairs)
        {
            var copy = new Fields();
            foreach (var pair in this) copy[pair.Key] = pair.Value;
            foreach (var (key, value) in pairs)
                if (value != null) copy[key] = value;
            return copy;
        }
    }
}
