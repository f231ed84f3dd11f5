# For e2e/core_test.py. `.ci/run windows` builds the same program for the .dll.
add_executable(core_probe ${CMAKE_CURRENT_LIST_DIR}/probe.c)
target_link_libraries(core_probe mt_core_shared)
set_target_properties(core_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
