# A client of generated C is built beside the program, where schema_test.py finds it.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/echo.h DEPENDS moontick ${CMAKE_CURRENT_LIST_DIR}/echo/init.lua VERBATIM
  COMMAND moontick schema ${CMAKE_CURRENT_LIST_DIR}/echo --lang c --out ${generated}/echo.h)
add_executable(echo_exchange ${CMAKE_CURRENT_LIST_DIR}/exchange.c ${generated}/echo.h)
target_include_directories(echo_exchange SYSTEM PRIVATE ${generated})
target_link_libraries(echo_exchange mt_client)
set_target_properties(echo_exchange PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(hills_visit ${CMAKE_CURRENT_LIST_DIR}/visit.c)
target_link_libraries(hills_visit mt_client)
set_target_properties(hills_visit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# .NET can't load a core that needs a sanitizer's runtime. The ordinary build runs this test.
if(MOONTICK_SANITIZE)
  set_tests_properties(e2e.engines.csharp PROPERTIES DISABLED ON)
endif()
