#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Moontick
{
    /// <summary>
    /// libmoontick-core, which is the C client's own decoding, pacing, prediction and interpolation.
    /// moontick_core.h says what each call does.
    /// </summary>
    sealed class Core : SafeHandle
    {
        public enum News { Message, Snapshot, Spent, Damaged, Unplayable }
        public enum Output { Nothing, Reliable, Unreliable, Emit }

#if UNITY_IOS && !UNITY_EDITOR
        const string Library = "__Internal";
#else
        const string Library = "moontick-core";
#endif
        const int Version = 1;
        const uint Ordered = 1;

        public Core() : base(IntPtr.Zero, true)
        {
            int version;
            try
            {
                version = mt_core_version();
            }
            catch (DllNotFoundException problem)
            {
                throw new DllNotFoundException(
                    "Moontick needs libmoontick-core.so or moontick-core.dll. Put it beside your program, " +
                    "or in Unity into the package's Plugins folder.", problem);
            }
            if (version != Version)
                throw new NotSupportedException("moontick-core is of another release than these scripts. Take both from one.");
            SetHandle(mt_core_create(Ordered));
            if (IsInvalid) throw new OutOfMemoryException();
        }

        public override bool IsInvalid => handle == IntPtr.Zero;

        public string Error => Marshal.PtrToStringUTF8(mt_core_error(this));

        public void Start(uint player) => mt_core_start(this, player);

        public News Receive(double now, byte[] message) => mt_core_receive(this, now, message, SizeOf(message));

        public bool Update(double now, double roundTrip) => mt_core_update(this, now, roundTrip) != 0;

        public void Steer(double moveX, double moveY, double moveZ, double yaw, double pitch, double roll) =>
            mt_core_steer(this, moveX, moveY, moveZ, yaw, pitch, roll);

        public void Report(double x, double y, double z) => mt_core_report(this, x, y, z);

        /// <summary>False for a field that the mode lacks.</summary>
        public bool SetInput(string field, byte[] value) =>
            mt_core_set_input(this, Encoding.UTF8.GetBytes(field + "\0"), value, SizeOf(value)) != 0;

        public bool Send(byte[] message) => mt_core_send(this, message, SizeOf(message)) != 0;

        public bool Flush() => mt_core_flush(this) != 0;

        /// <summary>Its bytes are then the Result.</summary>
        public Output Next() => mt_core_next(this);

        public byte[] Result()
        {
            var bytes = new byte[(int)mt_core_size(this)];
            if (bytes.Length > 0) Marshal.Copy(mt_core_bytes(this), bytes, 0, bytes.Length);
            return bytes;
        }

        public IntPtr Latest() => mt_core_latest(this);

        public IntPtr View() => mt_core_view(this);

        public byte[] EntityFields(uint id, double revision) => ResultOf(mt_core_entity_fields(this, id, revision));

        public byte[] PlayerFields(uint id) => ResultOf(mt_core_player_fields(this, id));

        public byte[] RoomFields() => ResultOf(mt_core_room_fields(this));

        public byte[] Screens() => ResultOf(mt_core_screens(this));

        public string PlayerName(uint id) => Marshal.PtrToStringUTF8(mt_core_player_name(this, id));

        protected override bool ReleaseHandle()
        {
            mt_core_destroy(handle);
            return true;
        }

        byte[] ResultOf(int succeeded) => succeeded != 0 ? Result() : throw new InvalidOperationException(Error);

        static UIntPtr SizeOf(byte[] bytes) => (UIntPtr)bytes.Length;

        [DllImport(Library)] static extern int mt_core_version();
        [DllImport(Library)] static extern IntPtr mt_core_create(uint flags);
        [DllImport(Library)] static extern void mt_core_destroy(IntPtr core);
        [DllImport(Library)] static extern IntPtr mt_core_error(Core core);
        [DllImport(Library)] static extern void mt_core_start(Core core, uint player);
        [DllImport(Library)] static extern News mt_core_receive(Core core, double now, byte[] message, UIntPtr size);
        [DllImport(Library)] static extern int mt_core_update(Core core, double now, double roundTrip);
        [DllImport(Library)] static extern void mt_core_steer(Core core, double moveX, double moveY, double moveZ,
            double yaw, double pitch, double roll);
        [DllImport(Library)] static extern void mt_core_report(Core core, double x, double y, double z);
        [DllImport(Library)] static extern int mt_core_set_input(Core core, byte[] field, byte[] value, UIntPtr size);
        [DllImport(Library)] static extern int mt_core_send(Core core, byte[] message, UIntPtr size);
        [DllImport(Library)] static extern int mt_core_flush(Core core);
        [DllImport(Library)] static extern Output mt_core_next(Core core);
        [DllImport(Library)] static extern IntPtr mt_core_bytes(Core core);
        [DllImport(Library)] static extern UIntPtr mt_core_size(Core core);
        [DllImport(Library)] static extern IntPtr mt_core_latest(Core core);
        [DllImport(Library)] static extern IntPtr mt_core_view(Core core);
        [DllImport(Library)] static extern int mt_core_entity_fields(Core core, uint id, double revision);
        [DllImport(Library)] static extern int mt_core_player_fields(Core core, uint id);
        [DllImport(Library)] static extern int mt_core_room_fields(Core core);
        [DllImport(Library)] static extern int mt_core_screens(Core core);
        [DllImport(Library)] static extern IntPtr mt_core_player_name(Core core, uint id);
    }
}
