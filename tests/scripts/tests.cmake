# The script tests of everything that ships, and of the library and the sandbox.
foreach(folder scripts/game examples/mods tests/scripts)
  get_filename_component(name ${folder} NAME)
  add_test(NAME lua.${name} COMMAND moontick test ${folder} --timeout 200
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(lua.${name} PROPERTIES TIMEOUT 400)
endforeach()
