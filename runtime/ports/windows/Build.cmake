# Built only when asked for, with `--target core_dll`.
find_program(MOONTICK_MINGW x86_64-w64-mingw32-gcc DOC "The compiler that builds for Windows")
if(NOT MOONTICK_MINGW)
  add_custom_target(core_dll VERBATIM
    COMMAND ${CMAKE_COMMAND} -E echo
            "The .dll needs mingw-w64. Install gcc-mingw-w64-x86-64-win32, and run cmake again."
    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

# mingw-w64's own printf and strtod round exactly, as Microsoft's do not.
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
mt_cross_build(core_dll ${PROJECT_BINARY_DIR}/moontick-core.dll COMPILER ${MOONTICK_MINGW}
  SOURCES ${sources}
  COMPILE -O2 -DMT_BUILDING_DLL -D__USE_MINGW_ANSI_STDIO -Wno-format -I${CMAKE_CURRENT_LIST_DIR}
          -include ${CMAKE_CURRENT_LIST_DIR}/posix.h
  LINK -shared -static -s)
