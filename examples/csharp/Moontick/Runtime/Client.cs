#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;

namespace Moontick
{
    public enum ClientState { Connecting, Lobby, Playing, Closed }

    /// <summary>
    /// A player's link to a Moontick server. Call Poll once a frame: every event is raised there, on
    /// your own thread. After a drop it dials again, and gets its seat back if that is still held.
    /// </summary>
    public sealed class Client : IDisposable
    {
        const double PingEvery = 1, SilenceLimit = 10, RedialEvery = 0.5, SeatWait = 5;
        static readonly string[] FinalErrors = { "replaced", "kicked", "banned", "bad_version", "bad_token" };

        readonly Stopwatch clock = Stopwatch.StartNew();
        readonly MemoryStream parts = new(); // of a large message, so far
        readonly Core core = new();
        readonly Frames frames;
        readonly Controls controls;
        readonly string name;
        readonly Func<string?> token;
        readonly bool link;
        Uri address;
        Connection? connection;
        (string Name, Fields Fields)? request; // a join that has had no answer
        double heardAt, pingedAt, dialAt, onlineAt, welcomedAt, updatedAt;
        Snapshot? view;
        IDictionary? listedTags;
        bool viewIsOld;
        bool welcomed, seated, wantsRooms, closed;

        /// <param name="address">tcp://host:port, ws://host:port/ws or wss://host:port/ws</param>
        /// <param name="key">The Key of an earlier session, to be the same player.</param>
        /// <param name="token">A JWT from your own backend.</param>
        /// <param name="freshToken">Asked at each dial, for tokens that expire during a match.</param>
        /// <param name="link">A token's first login takes over the key's player, with their progress.</param>
        public Client(string address, string name, string? key = null, string? token = null,
            Func<string?>? freshToken = null, bool link = false)
        {
            this.address = new Uri(address);
            this.name = name;
            this.token = () => freshToken?.Invoke() ?? token;
            this.link = link;
            Key = key;
            frames = new Frames(core);
            controls = new Controls(core);
            Dial();
        }

        /// <summary>How long to go on dialling a server that doesn't answer.</summary>
        public double RetrySeconds { get; set; } = 60;

        /// <summary>move_x, move_y, yaw, the mode's input fields and so on. Sent each tick.</summary>
        public Fields Input { get; } = new();

        public ClientState State =>
            closed ? ClientState.Closed
            : !welcomed ? ClientState.Connecting
            : Room == null ? ClientState.Lobby
            : ClientState.Playing;

        public uint Player { get; private set; }
        public string? Key { get; private set; }
        public string? Room { get; private set; }

        /// <summary>Between the Left and the Joined of a travel: the room, mode and title that it leads to.</summary>
        public Fields? Travel { get; private set; }

        public Fields Schema { get; private set; } = new();
        public double RoundTrip { get; private set; }

        /// <summary>The server's last word, with nothing smoothed or predicted.</summary>
        public Snapshot? Snapshot { get; private set; }

        /// <summary>What to draw after this frame's Poll: your avatar predicted, and the rest interpolated.</summary>
        public Snapshot? View
        {
            get
            {
                if (viewIsOld && seated && Snapshot != null) view = frames.View(Snapshot) ?? view;
                viewIsOld = false;
                return view;
            }
        }

        /// <summary>The screens that are showing, lowest first. Each has a `name` and a `tree` of widgets.</summary>
        public IReadOnlyList<Fields> Screens { get; private set; } = Array.Empty<Fields>();

        /// <summary>With Screens, which is then another list.</summary>
        public event Action<IReadOnlyList<Fields>>? ScreensChanged;

        /// <summary>With the fields of `rooms`: modes, rooms and more.</summary>
        public event Action<Fields>? RoomsListed;

        /// <summary>With the room's id; also when a seat is resumed.</summary>
        public event Action<string>? Joined;
        public event Action<string>? Left;
        public event Action<Snapshot>? SnapshotReceived;

        /// <summary>The mode's packets, and `reloaded` and those whose names begin with `mt.`.</summary>
        public event Action<string, Fields>? PacketReceived;

        /// <summary>From your avatar's Lua mover, at once and once only: an event's name and arguments.</summary>
        public event Action<string, IReadOnlyList<object?>>? Emitted;

        /// <summary>With a code and a message.</summary>
        public event Action<string, string>? Refused;

        /// <summary>For good, with the reason.</summary>
        public event Action<string>? Closed;

        double Now => clock.Elapsed.TotalSeconds;

        // The lobby's requests may be made at once. They wait for the connection.

        public void ListRooms(IDictionary? tags = null) => (wantsRooms, listedTags) = (true, tags);

        public void JoinMode(string mode, IDictionary? data = null, IDictionary? tags = null) =>
            Request("join_room", new Fields { ["mode"] = mode, ["data"] = data, ["tags"] = tags });

        public void JoinRoom(string room, string? password = null, IDictionary? data = null) =>
            Request("join_room", new Fields { ["room"] = room, ["password"] = password, ["data"] = data });

        public void CreateRoom(string mode, string? name = null, string? password = null,
            IDictionary? settings = null, IList? mods = null, IDictionary? data = null) =>
            Request("create_room", new Fields
            {
                ["mode"] = mode,
                ["name"] = name,
                ["password"] = password,
                ["settings"] = settings,
                ["mods"] = mods,
                ["data"] = data,
            });

        public void Leave()
        {
            Flush();
            if (welcomed) Post("leave_room", null);
        }

        /// <summary>
        /// A packet goes behind the next input, which has this frame's aim and view. During a drop the
        /// mode's reliable packets wait for the resume; if some may have been lost either way,
        /// PacketReceived gets "mt.lost". Returns false if the packet can be neither sent nor kept.
        /// </summary>
        public bool Send(string packet, IDictionary? fields = null)
        {
            if (Away ? packet.StartsWith("mt.", StringComparison.Ordinal) : !welcomed) return false;
            bool taken = core.Send(MessagePack.Pack(new object?[] { packet, fields }));
            Update(updatedAt); // in which no time passes, and the core takes the aim
            return taken;
        }

        public void Poll()
        {
            if (closed) return;
            if (connection == null && Now >= dialAt) Dial();
            while (connection != null && connection.TryReceive(out var message)) Take(message);
            if (connection == null) return;
            if (connection.Failure is string why) Drop(why);
            else if (Now - heardAt > SilenceLimit) Drop("The server has stopped answering.");
            else if (welcomed) KeepUp();
        }

        /// <summary>
        /// Waits a round trip, or a second at most, for the last packets to arrive. The server holds
        /// the seat for a while, unless Leave came first.
        /// </summary>
        public void Dispose()
        {
            Flush();
            var last = welcomed ? connection : null;
            HangUp();
            last?.WaitUntilSent();
            closed = true;
            core.Dispose();
        }

        /// <summary>In a room, but not on this connection yet.</summary>
        bool Away => Room != null && !seated;

        void Post(string packet, IDictionary? fields) =>
            connection?.Send(MessagePack.Pack(new object?[] { packet, fields }));

        void Request(string packet, Fields fields)
        {
            Flush();
            request = (packet, fields);
            if (welcomed) Post(packet, fields);
        }

        void Dial()
        {
            connection = Connection.Open(address);
            heardAt = Now;
            parts.SetLength(0);
            Post("hello", new Fields
            {
                ["version"] = 1,
                ["name"] = name,
                ["key"] = Key,
                ["token"] = token(),
                ["link"] = link,
                ["snapshots"] = "delta",
                ["parts"] = true,
                ["resume"] = true,
                ["redial"] = Player != 0,
            });
        }

        void HangUp()
        {
            connection?.Dispose();
            connection = null;
            welcomed = seated = false;
        }

        void Drop(string why)
        {
            HangUp();
            dialAt = Now + RedialEvery;
            if (Now - onlineAt >= RetrySeconds) Close(why);
        }

        void Close(string why)
        {
            HangUp();
            closed = true;
            Closed?.Invoke(why);
        }

        void KeepUp()
        {
            onlineAt = Now;
            if (wantsRooms) Post("list_rooms", new Fields { ["tags"] = listedTags });
            wantsRooms = false;
            if (Now - pingedAt >= PingEvery) Post("mt.ping", new Fields { ["time"] = pingedAt = Now });
            Update(Now);
            if (Away && Now - welcomedAt > SeatWait) LeaveRoom("the seat was lost", null);
        }

        void Update(double now)
        {
            controls.Pass(Input);
            (updatedAt, viewIsOld) = (now, true);
            Drain(core.Update(now, RoundTrip));
        }

        /// <summary>Sends the packets that wait for the next input now.</summary>
        void Flush()
        {
            if (seated) Drain(core.Flush());
        }

        void Drain(bool succeeded)
        {
            if (!succeeded) Drop(core.Error);
            for (Core.Output output; !closed && (output = core.Next()) != Core.Output.Nothing;)
            {
                if (output != Core.Output.Emit)
                {
                    if (!Away) connection?.Send(core.Result());
                }
                else if (MessagePack.Unpack(core.Result()) is List<object?> emit)
                    Emitted?.Invoke((string)emit[0]!, (List<object?>)emit[1]!);
            }
        }

        void LeaveRoom(string reason, Fields? travel)
        {
            (Room, Travel) = (null, travel);
            Snapshot = view = null;
            seated = false;
            if (!closed) core.Start(Player);
            if (!closed && Screens.Count > 0) ReadScreens();
            Left?.Invoke(reason);
        }

        void Take(byte[] message)
        {
            heardAt = Now;
            switch (core.Receive(heardAt, message))
            {
                case Core.News.Message:
                    Read(message);
                    break;
                case Core.News.Snapshot when frames.Latest() is Snapshot latest:
                    (Snapshot, viewIsOld) = (latest, true);
                    SnapshotReceived?.Invoke(latest);
                    break;
                case Core.News.Damaged:
                    Drop(core.Error);
                    break;
                case Core.News.Unplayable:
                    Close(core.Error);
                    break;
            }
        }

        void Read(byte[] message)
        {
            object? value;
            try
            {
                value = MessagePack.Unpack(message);
            }
            catch (InvalidDataException problem)
            {
                Close(problem.Message);
                return;
            }
            if (value is List<object?> { Count: 2 } pair && pair[0] is string packet)
                Handle(packet, pair[1] as Fields ?? new Fields());
        }

        void Handle(string packet, Fields fields)
        {
            switch (packet)
            {
                case "welcome":
                    bool same = Away && Player == fields.Id("player");
                    Player = fields.Id("player");
                    if (fields.Text("key") != "") Key = fields.Text("key"); // a token's player has none
                    if (!same) core.Start(Player);
                    (welcomed, welcomedAt) = (true, Now);
                    if (request is var (requested, with)) Post(requested, with);
                    break;
                case "joined":
                    TakeSchema(fields);
                    if (Room != fields.Text("room")) view = null;
                    (Room, Snapshot, request) = (fields.Text("room"), null, null);
                    (seated, updatedAt, Travel) = (true, heardAt, null);
                    Joined?.Invoke(Room);
                    break;
                case "left":
                    LeaveRoom(fields.Text("reason"), fields.Get("travel") as Fields);
                    break;
                case "rooms":
                    RoomsListed?.Invoke(fields);
                    break;
                case "redirect":
                    Follow(fields);
                    break;
                case "error":
                    Refuse(fields);
                    break;
                case "mt.part":
                    TakePart(fields);
                    break;
                case "mt.screens":
                    ReadScreens();
                    break;
                case "mt.pong":
                    RoundTrip = Now - fields.Number("time");
                    break;
                default:
                    if (packet == "reloaded") TakeSchema(fields);
                    PacketReceived?.Invoke(packet, fields);
                    break;
            }
        }

        void TakePart(Fields part)
        {
            if (part.Get("data") is byte[] data) parts.Write(data, 0, data.Length);
            if (!part.Flag("last")) return;
            byte[] whole = parts.ToArray();
            parts.SetLength(0);
            Take(whole);
        }

        void TakeSchema(Fields fields)
        {
            Schema = fields.Map("schema");
            frames.Kinds = Schema.List<Fields>("kinds").ConvertAll(kind => kind.Text("name"));
            if (Screens.Count > 0) ReadScreens();
        }

        void ReadScreens()
        {
            Screens = ((List<object?>)MessagePack.Unpack(core.Screens())!).ConvertAll(screen => (Fields)screen!);
            ScreensChanged?.Invoke(Screens);
        }

        void Follow(Fields redirect)
        {
            int port = (int)redirect.Number(address.Scheme == "tcp" ? "tcp_port" : "http_port");
            address = new UriBuilder(address) { Host = redirect.Text("host"), Port = port }.Uri;
            HangUp();
            var asked = request?.Fields ?? new Fields();
            var again = new Fields { ["room"] = redirect.Text("room") };
            foreach (string carried in new[] { "password", "data", "tags" }) again[carried] = asked.Get(carried);
            Request("join_room", again);
        }

        void Refuse(Fields error)
        {
            string code = error.Text("code"), message = error.Text("message");
            if (code == "not_in_room" && error.Text("packet") is "input" or "") return; // it crossed `left`
            if (error.Text("packet") == request?.Name) request = null;
            Refused?.Invoke(code, message);
            if (Travel != null && error.Text("packet") == "join_room") LeaveRoom(message, null);
            if (Array.IndexOf(FinalErrors, code) >= 0) Close(message);
        }
    }
}
