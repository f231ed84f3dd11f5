# The TypeScript tests, here and in unit/web. They are bundled into the build folder, and run by Node.
if(NOT MOONTICK_WEB)
  return()
endif()

set(web ${PROJECT_SOURCE_DIR}/runtime/web)
set(bundled ${CMAKE_CURRENT_BINARY_DIR}/web)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/src/* ${CMAKE_CURRENT_LIST_DIR}/*.ts
     ${PROJECT_SOURCE_DIR}/tests/unit/web/*.ts)
add_custom_command(
  OUTPUT ${bundled}/frame_bench.mjs DEPENDS ${sources} ${web}/build.js ${MT_CORE_WASM} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env MOONTICK_CORE=${MT_CORE_WASM}
          ${MOONTICK_NODE} build.js tests ${bundled}
  WORKING_DIRECTORY ${web}
  COMMENT "Bundling the TypeScript tests")
add_custom_target(web_tests ALL DEPENDS ${bundled}/frame_bench.mjs)
add_dependencies(web_tests mt_web) # which installs the packages

add_executable(netsim_pipe ${PROJECT_SOURCE_DIR}/tests/unit/web/netsim_pipe.c)
target_link_libraries(netsim_pipe mt_test_support)
set_target_properties(netsim_pipe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(environment MOONTICK=${PROJECT_BINARY_DIR}/moontick MOONTICK_ROOT=${PROJECT_SOURCE_DIR}
                MOONTICK_PYTHON=${MOONTICK_PYTHON} MOONTICK_CORE=${MT_CORE_WASM})
list(FILTER sources INCLUDE REGEX "_test\\.ts$")
foreach(source ${sources})
  mt_test_name(name ${source})
  get_filename_component(stem ${source} NAME_WE)
  add_test(NAME ${name} COMMAND ${MOONTICK_NODE} --enable-source-maps ${bundled}/${stem}.mjs)
  set_tests_properties(${name} PROPERTIES TIMEOUT 240 ENVIRONMENT "${environment}")
endforeach()

# It times things, so ctest leaves it alone: building this target runs it.
add_custom_target(bench.frame USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env ${environment} ${MOONTICK_NODE} ${bundled}/frame_bench.mjs)
add_dependencies(bench.frame web_tests moontick)

add_custom_target(pictures USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env ${environment} ${MOONTICK_NODE} ${bundled}/pictures.mjs)
add_dependencies(pictures web_tests moontick)
