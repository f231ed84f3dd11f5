// Opens the board mode's screen, presses its button and leaves. It prints each change.

using System;
using System.Linq;
using System.Threading;
using Moontick;

static class Board
{
    public static int Run(string address)
    {
        using var client = new Client(address, "Ada");
        void Until(Func<bool> condition)
        {
            for (; !condition(); Thread.Sleep(2)) client.Poll();
        }
        Fields? Tree() => client.Screens.FirstOrDefault()?.Map("tree");
        client.JoinMode("board");
        Until(() => client.Snapshot != null);
        client.Send("screen.open", new Fields { ["screen"] = "board" });
        Until(() => Tree() != null);

        client.ScreensChanged += _ => Console.WriteLine(Tree()?.Text("title") ?? "none");
        var button = Tree()!.List<Fields>("children")[0];
        client.Send(button.Text("packet"), button.Map("fields"));
        Until(() => Tree()!.Text("title") != "0");
        client.Leave();
        Until(() => client.Room == null);
        return 0;
    }
}
