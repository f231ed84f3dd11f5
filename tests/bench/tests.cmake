# Each <name>_bench.c is the program bench.<name>. They time things, so ctest leaves them alone.
add_custom_target(benchmarks)
file(GLOB programs CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*_bench.c)
foreach(program ${programs})
  string(REGEX REPLACE ".*/(.*)_bench\\.c$" "bench.\\1" name ${program})
  add_executable(${name} ${program})
  target_link_libraries(${name} mt_test_support)
  add_dependencies(benchmarks ${name})
endforeach()

# The arena's players, and the bare ENet server that links nothing of ours. See arena/main.py.
set(arena ${CMAKE_CURRENT_LIST_DIR}/arena)
add_executable(bench.arena.players ${arena}/players.c ${arena}/protocols.c ${arena}/line.c)
target_link_libraries(bench.arena.players mt_wire PkgConfig::enet)
add_executable(bench.arena.bare ${arena}/bare_server.c)
target_link_libraries(bench.arena.bare PkgConfig::enet)
add_dependencies(benchmarks bench.arena.players bench.arena.bare)

# See arena/growth.py.
add_executable(bench.scale.growth ${CMAKE_CURRENT_LIST_DIR}/scale/growth.c)
target_link_libraries(bench.scale.growth mt_test_support)
add_dependencies(benchmarks bench.scale.growth)
