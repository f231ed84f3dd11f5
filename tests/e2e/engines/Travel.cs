// From the town to the cave. It prints where it is told that it goes, and how it ends up.

using System;
using System.Threading;
using Moontick;

static class Travel
{
    public static int Run(string address)
    {
        using var client = new Client(address, "Ada");
        void Until(Func<bool> condition)
        {
            for (; !condition(); Thread.Sleep(2)) client.Poll();
        }
        client.Left += reason => Console.WriteLine($"{reason} to {client.Travel?.Text("title")}");

        client.JoinMode("town");
        Until(() => client.Snapshot != null);
        string? town = client.Room;
        client.Send("go", new Fields { ["options"] = new Fields { ["mode"] = "cave" } });
        Until(() => client.Room != null && client.Room != town && client.Snapshot != null);
        Console.WriteLine($"{client.State} {client.Travel == null}");
        return 0;
    }
}
