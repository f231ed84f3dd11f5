# mt_cross_build(<target> <output> COMPILER <program> [SOURCES <files>...] [COMPILE <flags>...]
#                [LINK <flags>...])
#
# Builds the CORE modules, and SOURCES, into one file for another system. A CMake build has only one
# C compiler, so these are custom commands, with none of the native build's flags.
function(mt_cross_build target output)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" COMPILER "SOURCES;COMPILE;LINK")
  set(flags -std=c11 -D_GNU_SOURCE -ffp-contract=off -Wall -Wextra ${ARG_COMPILE}
            -I${PROJECT_SOURCE_DIR}/runtime -I${PROJECT_SOURCE_DIR}/runtime/include
            -isystem ${PROJECT_BINARY_DIR}/runtime/lua/source -isystem ${borrowed_headers})
  if(MOONTICK_WERROR)
    list(APPEND flags -Werror)
  endif()

  set(objects "")
  get_property(modules GLOBAL PROPERTY MT_CORE_MODULES)
  foreach(module ${modules})
    get_target_property(sources ${module} SOURCES)
    list(APPEND ARG_SOURCES ${sources})
  endforeach()

  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${target})
  foreach(source ${ARG_SOURCES})
    string(REGEX MATCH "[^/]+/[^/]+$" name ${source})
    string(REPLACE / . name ${name})
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}/${name}.o)
    get_property(own_flags SOURCE ${source} TARGET_DIRECTORY mt_lua PROPERTY COMPILE_OPTIONS)
    add_custom_command(
      OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM
      COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${ARG_COMPILER} ${flags} ${own_flags} -MD -MF ${object}.d
              -c ${source} -o ${object}
      WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
      COMMENT "Building ${name} for ${target}")
    list(APPEND objects ${object})
  endforeach()
  add_custom_command(
    OUTPUT ${output} DEPENDS ${objects} VERBATIM
    COMMAND ${ARG_COMPILER} ${objects} ${ARG_LINK} -o ${output})
  add_custom_target(${target} DEPENDS ${output})
endfunction()
