# mt_module(<name> [USES <modules or libraries>...])
#
# Builds the C files of the current folder as mt_<name>. Its headers are reachable only through a
# link that this target alone exports, so including a module that USES doesn't lead to fails to
# compile. That is what keeps includes pointing one way.
function(mt_module name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" USES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  set(exports ${PROJECT_BINARY_DIR}/modules/${name})
  file(MAKE_DIRECTORY ${exports})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${exports}/${name} SYMBOLIC)
  add_library(mt_${name} STATIC ${sources})
  target_include_directories(mt_${name} PUBLIC ${exports} ${PROJECT_SOURCE_DIR}/runtime/include)
  target_link_libraries(mt_${name} PUBLIC ${ARG_USES})
  set_property(GLOBAL APPEND PROPERTY MT_MODULES mt_${name})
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
