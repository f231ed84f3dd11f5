// The visit that visit.py describes. Then the same player sends a note as the program ends.

using System;
using System.Threading;
using Moontick;

static class Visit
{
    public static int Run(string address, string key, string token)
    {
        using var client = new Client(address, "Ann", key, freshToken: () => token);
        void Until(Func<bool> condition)
        {
            for (; !condition(); Thread.Sleep(2)) client.Poll();
        }
        Fields? map = null;
        client.PacketReceived += (name, fields) => map = name == "mt.map" ? fields : map;

        client.JoinMode("hills");
        Until(() => map != null);
        Console.WriteLine($"heights {map!.Map("heights").List<object>("values").Count}");
        client.Send("note", new Fields { ["text"] = "goodbye" });
        client.Leave();
        Until(() => client.State == ClientState.Lobby);

        client.JoinMode("hills");
        Until(() => client.Snapshot != null);
        Console.WriteLine($"kick {client.Player}");
        Until(() => client.State == ClientState.Closed);
        Console.WriteLine($"closed {client.Key}");

        using var again = new Client(address, "Ann", key, freshToken: () => token);
        again.JoinMode("hills");
        while (again.Snapshot == null) again.Poll();
        again.Send("note", new Fields { ["text"] = "last words" });
        return 0;
    }
}
