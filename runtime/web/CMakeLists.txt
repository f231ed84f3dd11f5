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

set(bundles play.js play.css console.js console.css editor.js)
list(TRANSFORM bundles PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(
  OUTPUT ${bundles} DEPENDS ${sources} package-lock.json build.js tsconfig.json
          ${MT_CORE_WASM} core_wasm VERBATIM
  COMMAND ${CMAKE_COMMAND} -DNPM=${MOONTICK_NPM} -P install.cmake
  COMMAND ${CMAKE_COMMAND} -E env MOONTICK_CORE=${MT_CORE_WASM}
          ${MOONTICK_NODE} build.js pages ${CMAKE_CURRENT_BINARY_DIR}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Bundling the play page and the console")

foreach(file ${bundles} static/play.html static/console.html static/icon.svg)
  get_filename_component(name ${file} NAME)
  string(MAKE_C_IDENTIFIER mt_web_${name} symbol)
  mt_embed(mt_web ${symbol} ${file})
endforeach()
