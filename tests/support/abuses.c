#include "abuses.h"

#include <stddef.h>

#define WITH_MANY_LONG_STRINGS(function)                                             \
  ("local s, t = (' '):rep(4e6) .. '1', {} for i = 1, 1e5 do t[i] = s end " function \
   "(table.unpack(t))")

const char *const mt_test_time_hogs[] = {
    "while true do end",
    "::again:: goto again",
    "local function f() return f() end f()",
    "while true do pcall(function() while true do end end) end",
    "while true do xpcall(error, function() while true do end end) end",
    "local function f() while true do end end while true do xpcall(f, f) end",
    "local _ <close> = setmetatable({}, {__close = function() repeat until nil end}) error()",
    "error(setmetatable({}, {__tostring = function() while true do end end}))",
    "table.sort({3, 2, 1}, function() while true do end end)",
    "('x'):gsub('x', function() while true do end end)",
    "('a'):rep(100):find(('a*'):rep(20) .. 'b')",
    "('a'):rep(40):match(('a?'):rep(40) .. ('a'):rep(40))",
    "('x' .. (' '):rep(1e6) .. 'x'):match('^%s*(.-)%s*$')",
    "for _ in ('('):rep(1e6):gmatch('%b()') do end",
    "('a'):rep(1e6):gsub('[' .. ('b'):rep(1e5) .. 'a]*c', '')",
    "('a'):rep(1e6):gsub('()', ('%0'):rep(1e6))",
    "table.move({}, 1, 1 << 50, 2)",
    "table.insert(setmetatable({}, {__len = function() return 1 << 50 end}), 1, 0)",
    "table.remove(setmetatable({}, {__len = function() return 1 << 50 end}), 1)",
    "table.concat(setmetatable({}, {__index = function() return '' end}), '', 1, 1 << 50)",
    "local t = {} for i = 1, 2e5 do t[-i] = i end while true do pairs(t) end",
    WITH_MANY_LONG_STRINGS("math.max"),
    WITH_MANY_LONG_STRINGS("math.min"),
    WITH_MANY_LONG_STRINGS("string.char"),
    WITH_MANY_LONG_STRINGS("utf8.char"),
    NULL,
};

const char *const mt_test_memory_hogs[] = {
    "local t = {} for i = 1, 1e9 do t[i] = i end",
    "local t while true do t = {t} end",
    "local s = 'x' while true do s = s .. s end",
    "local s = 'x' while true do pcall(function() s = s .. s end) end",
    "local s = 'x' while true do xpcall(function() s = s .. s end, print) end",
    "string.rep('x', 1 << 40)",
    "string.rep('xx', math.maxinteger, ',')",
    "local s = ('x'):rep(1e5) s:gsub('.', s)",
    "local s = 'x' while true do s = string.format('%s%s%s%s%s', s, s, s, s, s) end",
    "local s, t = ('x'):rep(1e5), {} for i = 1, 1000 do t[i] = s end table.concat(t)",
    "string.pack('c2000000000', '')",
    NULL,
};

const char *const mt_test_recursions[] = {
    "local function f() return 1 + f() end f()",
    "local t = setmetatable({}, {__index = function(t, k) return t[k] end}) return t.x",
    "local function f() table.sort({1, 2}, f) end f()",
    "local function f() return (('x'):gsub('x', f)) end f()",
    "tostring(setmetatable({}, {__tostring = tostring}))",
    NULL,
};
