# Lua 5.4, with config.h and sandbox.patch, and only the libraries that scripts get.
set(MOONTICK_LUA_SOURCE "$ENV{MOONTICK_LUA_SOURCE}" CACHE PATH
    "Lua 5.4's source, as a folder or an archive; if empty, apt fetches it")

include(Source.cmake)
set(copy ${CMAKE_CURRENT_BINARY_DIR}/source)
mt_lua_prepare(${copy})

set(files lapi lauxlib lbaselib lcode lctype ldebug ldo ldump lfunc lgc llex lmathlib lmem lobject
          lopcodes lparser lstate lstring lstrlib ltable ltablib ltm lundump lutf8lib lvm lzio)
list(TRANSFORM files REPLACE ".+" "${copy}/\\0.c")
list(APPEND files ${CMAKE_CURRENT_SOURCE_DIR}/insides.c ${CMAKE_CURRENT_SOURCE_DIR}/journal.c
     ${CMAKE_CURRENT_SOURCE_DIR}/footprint.c)
mt_module(lua CORE SOURCES ${files} ${CMAKE_CURRENT_SOURCE_DIR}/format.c USES mt_base m)
target_include_directories(mt_lua SYSTEM PUBLIC ${copy})
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/modules/lua/lua)
foreach(header insides.h journal.h)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${PROJECT_BINARY_DIR}/modules/lua/lua/${header}
       SYMBOLIC)
endforeach()

# It is optimized in every build, and is not ours to warn about or to sanitize. Scripts have always
# had the functions that 5.3 deprecated, such as math.pow.
set(options -O2 -ffunction-sections -w -fno-sanitize=all -DLUA_COMPAT_5_3 -iquote${CMAKE_CURRENT_SOURCE_DIR}
            "-DLUA_USER_H=\"config.h\"")
set_source_files_properties(${files} PROPERTIES COMPILE_OPTIONS "${options}")

# Its licence, which is the last comment of lua.h, goes with every program that holds it.
file(READ ${copy}/lua.h header)
string(REGEX MATCH "\\* Copyright \\(C\\)[^/]*/or sell[^/]*" licence "${header}")
string(REGEX REPLACE "(^|\n)\\*+ ?" "\\1" licence "${licence}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/copyright.lua.txt CONTENT "@licence@" @ONLY)
