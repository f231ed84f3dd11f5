// One jump in the hopper mode, on a slow line. It prints what it has heard and drawn.

using System;
using System.Threading;
using Moontick;

static class Hop
{
    public static int Run(string address)
    {
        using var client = new Client(address, "Ada");
        void Until(Func<bool> condition)
        {
            for (; !condition(); Thread.Sleep(2)) client.Poll();
        }
        double? Jumps(Snapshot? world) => world?.AvatarOf(client.Player)?.Fields.Number("jumps");
        client.PacketReceived += (name, _) => Console.WriteLine(name);
        client.Emitted += (name, arguments) => Console.WriteLine(
            $"{name} {string.Join(" ", arguments)}: {Jumps(client.View)} drawn, {Jumps(client.Snapshot)} confirmed");

        client.JoinMode("hopper");
        Until(() => Jumps(client.Snapshot) == 2);
        client.Input["jump"] = true;
        Until(() => client.Snapshot!.Players[client.Player].Fields.Number("hops") == 1 && Jumps(client.Snapshot) == 2);
        return 0;
    }
}
