mt_module(fetch USES mt_base mt_wire_json PkgConfig::uv ${CMAKE_DL_LIBS})

# libcurl isn't linked; see libcurl.h.
target_include_directories(mt_fetch SYSTEM PUBLIC ${curl_INCLUDE_DIRS})
set_property(SOURCE libcurl.c APPEND PROPERTY COMPILE_DEFINITIONS LIBCURL_FILE="${curl_FILE}")
