# Each <name>_bench.c is the program bench.<name>. They time things, so ctest leaves them alone.
add_custom_target(benchmarks)
file(GLOB programs CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*_bench.c)
foreach(program ${programs})
  string(REGEX REPLACE ".*/(.*)_bench\\.c$" "bench.\\1" name ${program})
  add_executable(${name} ${program})
  target_link_libraries(${name} mt_test_support)
  add_dependencies(benchmarks ${name})
endforeach()
