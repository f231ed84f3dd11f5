mt_module(web USES mt_base)
target_compile_definitions(mt_web PRIVATE MT_WEB_BUNDLED=$<BOOL:${MOONTICK_WEB}>)

if(NOT MOONTICK_WEB)
  mt_embed(mt_web mt_web_absent_html static/absent.html)
  return()
endif()

find_program(MOONTICK_NODE NAMES node nodejs)
find_program(MOONTICK_NPM npm)
if(NOT MOONTICK_NODE OR NOT MOONTICK_NPM)
  message(FATAL_ERROR "The play page and the console need Node 18 or later, and npm. "
                      "Install them, or configure with -DMOONTICK_WEB=OFF.")
endif()

# npm writes this file last, so it marks a finished install. Build folders share node_modules.
set(installed ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json)
add_custom_command(
  OUTPUT ${installed} DEPENDS package-lock.json VERBATIM
  COMMAND ${MOONTICK_NPM} ci --no-audit --no-fund --loglevel=error
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Installing the web pages' packages")

set(bundles play.js play.css console.js console.css)
list(TRANSFORM bundles PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
file(GLOB protocol CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/*.json)
add_custom_command(
  OUTPUT ${bundles} DEPENDS ${installed} ${sources} ${protocol} build.js tsconfig.json VERBATIM
  COMMAND ${MOONTICK_NODE} build.js pages ${CMAKE_CURRENT_BINARY_DIR}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Bundling the play page and the console")

foreach(file ${bundles} static/play.html static/console.html static/icon.svg)
  get_filename_component(name ${file} NAME)
  string(MAKE_C_IDENTIFIER mt_web_${name} symbol)
  mt_embed(mt_web ${symbol} ${file})
endforeach()
