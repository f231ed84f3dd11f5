/* Lua includes this, and wasi-libc has none. See unwind.h. */
