# mt_module(<folder> [CORE] [SOURCES <files>... | EXCEPT <files>...] [USES <modules or libraries>...])
#
# Builds the C files of a folder of runtime/, or only SOURCES: net as mt_net, and server/lobby as
# mt_server_lobby. Its headers are reachable only through a link that this target alone exports, so
# including a module that USES doesn't lead to fails to compile. That is what keeps includes
# pointing one way; tests/layers does the same for calls. CORE adds it to what runtime/ports builds.
function(mt_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 ARG CORE "" "SOURCES;EXCEPT;USES")
  string(REPLACE / _ name ${folder})
  set(exports ${PROJECT_BINARY_DIR}/modules/${name})
  if(NOT ARG_SOURCES)
    file(GLOB_RECURSE ARG_SOURCES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/${folder}/*.c)
    list(FILTER ARG_SOURCES EXCLUDE REGEX /runtime/web/node_modules/)
    foreach(file ${ARG_EXCEPT})
      list(REMOVE_ITEM ARG_SOURCES ${PROJECT_SOURCE_DIR}/runtime/${folder}/${file})
    endforeach()
    get_filename_component(parent ${exports}/${folder} DIRECTORY)
    file(MAKE_DIRECTORY ${parent})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/${folder} ${exports}/${folder} SYMBOLIC)
  endif()
  add_library(mt_${name} STATIC ${ARG_SOURCES})
  target_include_directories(mt_${name} PUBLIC ${exports} ${PROJECT_SOURCE_DIR}/runtime/include)
  target_link_libraries(mt_${name} PUBLIC ${ARG_USES})
  set_property(GLOBAL APPEND PROPERTY MT_MODULES mt_${name})
  if(ARG_CORE)
    set_property(GLOBAL APPEND PROPERTY MT_CORE_MODULES mt_${name})
  endif()
endfunction()

# mt_embed(<target> <symbol> <file>)
#
# Compiles a file into the target as `const unsigned char <symbol>[]`, followed by a zero byte, and
# `const size_t <symbol>_size`.
function(mt_embed target symbol file)
  get_filename_component(file ${file} ABSOLUTE)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  set(script ${PROJECT_SOURCE_DIR}/runtime/cmake/Embed.cmake)
  add_custom_command(
    OUTPUT ${source} DEPENDS ${file} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${source} -DSYMBOL=${symbol} -P ${script})
  target_sources(${target} PRIVATE ${source})
endfunction()
