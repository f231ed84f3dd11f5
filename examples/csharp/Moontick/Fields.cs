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
    }
}
