# Every folder of Lua that has tests is one ctest; so is checking them all.
file(GLOB lua_tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scripts/game/*/*_test.lua
     ${PROJECT_SOURCE_DIR}/examples/mods/*/*_test.lua ${CMAKE_CURRENT_LIST_DIR}/library/*_test.lua)
list(TRANSFORM lua_tests REPLACE "/[^/]+$" "" OUTPUT_VARIABLE lua_folders)
list(REMOVE_DUPLICATES lua_folders)
foreach(folder ${lua_folders})
  get_filename_component(name ${folder} NAME)
  add_test(NAME scripts.${name} COMMAND ${PROJECT_BINARY_DIR}/moontick test ${folder})
  set_tests_properties(scripts.${name} PROPERTIES TIMEOUT 240)
endforeach()

add_test(NAME scripts.check
         COMMAND ${PROJECT_BINARY_DIR}/moontick check ${PROJECT_SOURCE_DIR}/scripts/game
                 ${PROJECT_SOURCE_DIR}/examples/mods)
set_tests_properties(scripts.check PROPERTIES TIMEOUT 240)
