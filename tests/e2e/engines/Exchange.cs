// The generated C#, with the example client, against the echo mode. It prints each step.

using System;
using System.Linq;
using System.Threading;
using Moontick;
using Moontick.EchoMode;

static class Exchange
{
    static int Main(string[] arguments)
    {
        if (arguments[0] == "board") return Board.Run(arguments[1]);
        if (arguments[0] == "demo") return Program.Main(arguments[1..]);
        if (arguments[0] == "hop") return Hop.Run(arguments[1]);
        if (arguments[0] == "predict") return Predict.Run(arguments[1]);
        if (arguments[0] == "travel") return Travel.Run(arguments[1]);
        if (arguments[0] == "visit") return Visit.Run(arguments[1], arguments[2], arguments[3]);

        using var client = new Client(arguments[0], "Zoë");
        void Until(Func<bool> condition)
        {
            for (; !condition(); Thread.Sleep(2)) client.Poll();
        }
        int joins = 0;
        Fields? lobby = null;
        AnswerPacket? it = null;
        string? refusal = null;
        client.Joined += _ => joins++;
        client.RoomsListed += fields => lobby = fields;
        client.Refused += (code, _) => refusal = code;
        client.PacketReceived += (name, fields) => it ??= Packets.Parse(name, fields) as AnswerPacket;

        client.JoinRoom("nowhere");
        Until(() => refusal != null);
        Console.WriteLine(refusal);

        client.CreateRoom("echo", "den", "pass", data: new JoinFields { Hat = "top" }.ToFields());
        Until(() => client.Snapshot != null);
        client.ListRooms();
        Until(() => lobby != null);
        var listed = lobby!.List<Fields>("rooms").Single(room => room.Text("room") == client.Room);
        Console.WriteLine($"{listed.Text("name")} {listed.Flag("locked")}");

        var ask = new AskPacket
        {
            Flag = true,
            Small = -5,
            Large = 4000000000,
            Real = 0.1,
            Text = "Zoë",
            Blob = new byte[] { 0, 255 },
            At = new double[] { 1, 2, 3 },
            Who = client.Player,
            Extra = 5,
            Levels = { 1, 200 },
            Pack = { new AskPackRecord { Item = "rope" } },
        };
        client.Send(AskPacket.PacketName, ask.ToFields());
        Until(() => it != null);
        if (!it!.Flag || it.Who != client.Player || it.Maybe != null) return 1;
        Console.WriteLine($"{it.Small} {it.Large} {it.Real} {it.Text} {it.Blob[1]} {it.At[2]} " +
            $"{it.Turn[3]} {it.Extra} {it.Levels[1]} {it.Pack[0].Item} {it.Default}");

        Entity Avatar() => client.Snapshot!.AvatarOf(client.Player)!;
        client.Input["move_x"] = 1;
        client.Input["jump"] = true;
        Until(() => Avatar().X > 1);
        var me = PlayerFields.FromFields(client.Snapshot!.Players[client.Player].Fields);
        Console.WriteLine($"{me.Hat} {me.Jumped} {PawnEntity.FromFields(Avatar().Fields).Gold}");

        // The test cuts the connection when it reads this.
        uint avatar = Avatar().Id;
        uint asked = 0, answered = 0;
        bool inOrder = true;
        client.PacketReceived += (name, fields) =>
            inOrder &= Packets.Parse(name, fields) is AnswerPacket answer && answer.Large == ++answered;
        Console.WriteLine("cut");
        while (joins < 2)
        {
            ask.Large = asked++; // the answer has one more
            inOrder &= client.Send(AskPacket.PacketName, ask.ToFields());
            DateTime next = DateTime.UtcNow.AddSeconds(0.3);
            Until(() => joins == 2 || DateTime.UtcNow > next);
        }
        Until(() => answered >= asked && client.Snapshot != null);
        if (!inOrder) return 1;
        client.Input["move_y"] = 1;
        Until(() => Avatar().Y > 1);
        Console.WriteLine($"resumed {Avatar().Id == avatar}");

        client.Leave();
        Until(() => client.State == ClientState.Lobby);
        return 0;
    }
}
