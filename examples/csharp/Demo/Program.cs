// Lists a server's rooms, joins a mode, and runs in a circle while printing where it is.
//
//     dotnet run --project examples/csharp/Demo -- ws://127.0.0.1:7780/ws movement 10

using System;
using System.Threading;
using Moontick;

static class Program
{
    public static int Main(string[] arguments)
    {
        string address = arguments.Length > 0 ? arguments[0] : "ws://127.0.0.1:7780/ws";
        string mode = arguments.Length > 1 ? arguments[1] : "movement";
        double seconds = arguments.Length > 2 ? double.Parse(arguments[2]) : 10;
        int? status = null;
        double? start = null;
        int printed = 0;

        using var client = new Client(address, "C#") { RetrySeconds = 5 };
        void Fail(string why)
        {
            Console.Error.WriteLine(why);
            status = 1;
        }
        client.Closed += why => Fail($"Can't reach {address}: {why}");
        client.Refused += (code, message) => Fail($"{code}: {message}");
        client.RoomsListed += lobby =>
        {
            Console.WriteLine($"modes: {string.Join(", ", lobby.List<string>("modes"))}");
            foreach (var room in lobby.List<Fields>("rooms"))
                Console.WriteLine($"room {room.Text("room")}: {room.Text("mode")}, {room.Number("players")} playing");
            client.JoinMode(mode);
        };
        client.Joined += room => Console.WriteLine($"joined {room} as player {client.Player}");
        client.Left += reason => status = 0;
        client.SnapshotReceived += snapshot =>
        {
            double time = snapshot.Time - (start ??= snapshot.Time);
            client.Input["move_x"] = Math.Cos(time);
            client.Input["move_y"] = Math.Sin(time);
            if (time < printed) return;
            printed++;
            if (client.View?.AvatarOf(client.Player) is Entity me)
                Console.WriteLine($"at {me.X:F1}, {me.Y:F1} among {snapshot.Entities.Count} entities");
            if (time >= seconds) client.Leave();
        };

        client.ListRooms();
        while (status == null)
        {
            client.Poll(); // in Unity, from Update
            Thread.Sleep(5);
        }
        return status.Value;
    }
}
