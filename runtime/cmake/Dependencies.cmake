find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Defines PkgConfig::<name> from the first of the given pkg-config modules that is installed.
function(mt_dependency name)
  pkg_search_module(${name} QUIET IMPORTED_TARGET GLOBAL ${ARGN})
  if(NOT ${name}_FOUND)
    list(JOIN ARGN " or " modules)
    message(FATAL_ERROR "pkg-config finds no ${modules}. `./dev build` installs what is missing.")
  endif()
endfunction()

mt_dependency(enet libenet)
mt_dependency(msgpack msgpack-c msgpack) # renamed in 6.0
mt_dependency(uv libuv)
mt_dependency(websockets libwebsockets)
mt_dependency(sodium libsodium)
mt_dependency(openssl openssl>=3)
mt_dependency(curl libcurl)
mt_dependency(sqlite sqlite3)
mt_dependency(hiredis hiredis)
mt_dependency(jansson jansson)
