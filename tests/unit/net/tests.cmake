foreach(function malloc calloc realloc)
  target_link_options(unit.net.allocation PRIVATE -Wl,--wrap=${function})
endforeach()

# As in the shared libraries, ENet can't see our socket layer here.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/bridged.map "{ global: *; local: enet_socket_*; };\n")
add_executable(unit.net.enet_bridged ${CMAKE_CURRENT_LIST_DIR}/enet_test.c)
get_target_property(libraries unit.net.enet LINK_LIBRARIES)
target_link_libraries(unit.net.enet_bridged ${libraries})
target_compile_definitions(unit.net.enet_bridged PRIVATE BRIDGED)
target_link_options(unit.net.enet_bridged PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/bridged.map)
add_test(NAME unit.net.enet_bridged COMMAND unit.net.enet_bridged)
