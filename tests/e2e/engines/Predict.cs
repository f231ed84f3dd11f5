// On a slow line to the echo mode: one player walks, and another watches. It prints what each draws.

using System;
using System.Threading;
using Moontick;

static class Predict
{
    public static int Run(string address)
    {
        using var walker = new Client(address, "Ada");
        using var watcher = new Client(address, "Bo");
        void Until(Func<bool> condition)
        {
            for (; !condition(); Thread.Sleep(2))
            {
                walker.Poll();
                watcher.Poll();
            }
        }
        Entity? Walker(Snapshot? world) => world?.AvatarOf(walker.Player);

        walker.JoinMode("echo");
        Until(() => Walker(walker.View) != null);
        watcher.JoinRoom(walker.Room!);
        Until(() => Walker(watcher.View) != null);

        walker.Input["move_x"] = 1f;
        Until(() => Walker(walker.View)!.X > Walker(walker.Snapshot)!.X + 1);
        Console.WriteLine($"ahead at {Walker(walker.View)!.VX}");

        // The pawn covers a sixth of a unit in each tick, so snapshots alone would show whole steps.
        Until(() => Math.Abs(Walker(watcher.View)!.X * 6 % 1 - 0.5) < 0.3 &&
            Walker(watcher.View)!.X < Walker(watcher.Snapshot)!.X);
        Console.WriteLine($"between, with gold {Walker(watcher.View)!.Fields.ContainsKey("gold")}");

        walker.Input.Remove("move_x");
        Until(() => Walker(walker.Snapshot)!.VX == 0 &&
            Math.Abs(Walker(walker.View)!.X - Walker(watcher.View)!.X) < 0.002);
        Console.WriteLine($"agreed, {Walker(walker.Snapshot)!.Fields.Text("kind")} of " +
            watcher.View!.Players[walker.Player].Name);
        return 0;
    }
}
