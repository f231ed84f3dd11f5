find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Defines PkgConfig::<name> from the first of the given pkg-config modules that is installed.
function(mt_dependency name)
  pkg_search_module(${name} QUIET IMPORTED_TARGET GLOBAL ${ARGN})
  if(NOT ${name}_FOUND)
    list(JOIN ARGN " or " modules)
    message(FATAL_ERROR "pkg-config finds no ${modules}. `./dev build` installs what is missing.")
  endif()
  # Debian 13's msgpack-c.pc says -Iinclude, meaning under its prefix, and CMake refuses that.
  set(folders ${${name}_INCLUDE_DIRS})
  list(TRANSFORM folders PREPEND ${${name}_PREFIX}/ REGEX "^[^/]")
  set_target_properties(PkgConfig::${name} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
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
mt_dependency(expat expat)
mt_dependency(zlib zlib)
mt_dependency(zstd libzstd)

# The name by which libcurl is loaded, which tells Debian's builds of it apart: libcurl-gnutls.so.4.
get_target_property(curl_FILE PkgConfig::curl INTERFACE_LINK_LIBRARIES)
list(GET curl_FILE 0 curl_FILE)
file(REAL_PATH ${curl_FILE} curl_FILE)
string(REGEX REPLACE ".*/([^/]+\\.so\\.[0-9]+)[^/]*$" "\\1" curl_FILE ${curl_FILE})
