#nullable enable
using System;
using System.Buffers.Binary;
using System.Collections.Concurrent;
using System.IO;
using System.Net.Sockets;
using System.Net.WebSockets;
using System.Threading;
using System.Threading.Tasks;

namespace Moontick
{
    /// <summary>One socket, served in the background. The game's thread only touches its queues.</summary>
    abstract class Connection : IDisposable
    {
        protected const int MaxMessageBytes = 16 << 20;

        readonly ConcurrentQueue<byte[]> received = new(), unsent = new();
        readonly SemaphoreSlim pending = new(0);
        readonly CancellationTokenSource stop = new();
        readonly ManualResetEventSlim finished = new();
        volatile string? failure;

        public static Connection Open(Uri address)
        {
            Connection connection = address.Scheme switch
            {
                "tcp" => new TcpConnection(),
                "ws" or "wss" => new WebSocketConnection(),
                _ => throw new ArgumentException("Give tcp://host:port or ws://host:port/ws."),
            };
            Task.Run(() => connection.Serve(address));
            return connection;
        }

        /// <summary>Why it ended, once all that it received has been taken; else null.</summary>
        public string? Failure => failure is string why && received.IsEmpty ? why : null;

        public bool TryReceive(out byte[] message) => received.TryDequeue(out message);

        public void Send(byte[] message)
        {
            unsent.Enqueue(message);
            pending.Release();
        }

        /// <summary>What has been sent already gets a moment to leave.</summary>
        public void Dispose()
        {
            pending.Release();
            stop.CancelAfter(TimeSpan.FromSeconds(1));
        }

        /// <summary>After Dispose: blocks until all has left, for a program that is about to end.</summary>
        public void WaitUntilSent() => finished.Wait(TimeSpan.FromSeconds(1));

        protected abstract Task Connect(Uri address, CancellationToken token);
        protected abstract Task<byte[]> Read(CancellationToken token);
        protected abstract Task Write(byte[] message, CancellationToken token);
        protected abstract Task SayGoodbye(CancellationToken token);
        protected abstract void Abort();

        async Task Serve(Uri address)
        {
            stop.Token.Register(Abort);
            try
            {
                await Connect(address, stop.Token);
                await await Task.WhenAny(ReadAll(), WriteAll());
            }
            catch (Exception problem)
            {
                failure = problem.GetBaseException().Message;
            }
            stop.Cancel();
            finished.Set();
        }

        async Task ReadAll()
        {
            while (true) received.Enqueue(await Read(stop.Token));
        }

        async Task WriteAll()
        {
            while (true)
            {
                await pending.WaitAsync(stop.Token);
                if (!unsent.TryDequeue(out var message)) break; // disposed
                await Write(message, stop.Token);
            }
            // The server closes first, since a reset from here could destroy the last messages.
            await SayGoodbye(stop.Token);
            await Task.Delay(Timeout.Infinite, stop.Token);
        }
    }

    sealed class TcpConnection : Connection
    {
        readonly TcpClient socket = new() { NoDelay = true };

        protected override Task Connect(Uri address, CancellationToken token) =>
            socket.ConnectAsync(address.DnsSafeHost, address.Port);

        protected override async Task<byte[]> Read(CancellationToken token)
        {
            uint size = BinaryPrimitives.ReadUInt32BigEndian(await ReadExactly(4, token));
            if (size > MaxMessageBytes) throw new IOException("That port doesn't speak Moontick over TCP.");
            return await ReadExactly((int)size, token);
        }

        async Task<byte[]> ReadExactly(int size, CancellationToken token)
        {
            var bytes = new byte[size];
            for (int at = 0, got; at < size; at += got)
            {
                got = await socket.GetStream().ReadAsync(bytes, at, size - at, token);
                if (got == 0) throw new IOException("The server closed the connection.");
            }
            return bytes;
        }

        protected override Task Write(byte[] message, CancellationToken token)
        {
            var frame = new byte[4 + message.Length];
            BinaryPrimitives.WriteInt32BigEndian(frame, message.Length);
            message.CopyTo(frame, 4);
            return socket.GetStream().WriteAsync(frame, 0, frame.Length, token);
        }

        protected override Task SayGoodbye(CancellationToken token)
        {
            socket.Client.Shutdown(SocketShutdown.Send);
            return Task.CompletedTask;
        }

        protected override void Abort() => socket.Dispose();
    }

    sealed class WebSocketConnection : Connection
    {
        readonly ClientWebSocket socket = new();
        readonly byte[] chunk = new byte[16 << 10];

        protected override Task Connect(Uri address, CancellationToken token) =>
            socket.ConnectAsync(address, token);

        protected override async Task<byte[]> Read(CancellationToken token)
        {
            var message = new MemoryStream();
            while (message.Length <= MaxMessageBytes)
            {
                var part = await socket.ReceiveAsync(new ArraySegment<byte>(chunk), token);
                if (part.MessageType == WebSocketMessageType.Close)
                    throw new IOException("The server closed the connection.");
                message.Write(chunk, 0, part.Count);
                if (part.EndOfMessage) return message.ToArray();
            }
            throw new IOException("A message is too large.");
        }

        protected override Task Write(byte[] message, CancellationToken token) =>
            socket.SendAsync(new ArraySegment<byte>(message), WebSocketMessageType.Binary, true, token);

        protected override Task SayGoodbye(CancellationToken token) =>
            socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, null, token);

        protected override void Abort() => socket.Dispose();
    }
}
