mt_dependency(cmocka cmocka)
get_property(modules GLOBAL PROPERTY MT_MODULES)

# What several test programs share.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(mt_test_support STATIC ${support})
target_include_directories(mt_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mt_test_support PUBLIC ${modules} PkgConfig::cmocka)
target_compile_definitions(mt_test_support PUBLIC MT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                  MT_BINARY="${PROJECT_BINARY_DIR}/moontick")

# Names a test by its path: unit/base/buffer_test.c is unit.base.buffer.
function(mt_test_name out path)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/tests ${path})
  string(REGEX REPLACE "_test\\.[a-z]+$" "" name ${name})
  string(REPLACE "/" "." name ${name})
  set(${out} ${name} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE c_tests CONFIGURE_DEPENDS unit/*_test.c e2e/*_test.c)
foreach(path ${c_tests})
  mt_test_name(name ${path})
  add_executable(${name} ${path})
  target_link_libraries(${name} mt_test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 240)
endforeach()

# Debian's python3-* packages belong to this interpreter, whichever comes first on PATH.
find_program(MOONTICK_PYTHON python3 HINTS /usr/bin)
file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS e2e/*_test.py)
foreach(path ${python_tests})
  mt_test_name(name ${path})
  add_test(NAME ${name} COMMAND ${MOONTICK_PYTHON} -m pytest -q -p no:cacheprovider ${path})
  set_tests_properties(${name} PROPERTIES TIMEOUT 240
                                          ENVIRONMENT MOONTICK=${PROJECT_BINARY_DIR}/moontick)
endforeach()

# A folder of tests that needs more than the rules above brings its own.
file(GLOB_RECURSE extras CONFIGURE_DEPENDS */tests.cmake)
list(FILTER extras EXCLUDE REGEX node_modules)
foreach(path ${extras})
  include(${path})
endforeach()

# CTest starts the costliest first. A browser keeps a core busy and a cluster mostly waits, so those
# run side by side, and the short tests fill the end.
get_directory_property(tests TESTS)
foreach(name ${tests})
  if(name MATCHES "^e2e.browser")
    set_tests_properties(${name} PROPERTIES COST 300 PROCESSORS 2)
  elseif(name MATCHES "^e2e.cluster")
    set_tests_properties(${name} PROPERTIES COST 200)
  elseif(name MATCHES "^(e2e|lua)")
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
endforeach()
