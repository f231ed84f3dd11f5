cmake_minimum_required(VERSION 3.20)
project(moontick VERSION 1.1.0 LANGUAGES C
        DESCRIPTION "A Lua-scriptable game server whose rules reload mid-match")

option(MOONTICK_WEB "Build the play page and the console into the binary (needs Node)" ON)
option(MOONTICK_WERROR "Treat warnings as errors" OFF)
option(MOONTICK_FUZZ "Build the libFuzzer programs (needs clang)" OFF)
set(MOONTICK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/runtime/cmake)
include(Compiler)
include(Dependencies)
include(Module)

# Lowest first: a module includes only the ones that it names, and they come before it.
foreach(module base system wire world lua vm movers modes room sync net fetch tokens store cluster core client ports
               web server cli)
  add_subdirectory(runtime/${module})
endforeach()

include(Install)

pkg_check_modules(have_cmocka QUIET cmocka)
option(MOONTICK_TESTS "Build the tests and benchmarks (needs cmocka)" ${have_cmocka_FOUND})
if(MOONTICK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
