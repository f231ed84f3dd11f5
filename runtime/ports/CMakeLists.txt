# The core on its own: as libmoontick-core.so, moontick-core.wasm and moontick-core.dll.
include(Cross.cmake)

mt_module(ports/probe CORE USES mt_vm mt_world)

# The linker drops all that no MT_PUBLIC function leads to, and with it every library but libc.
get_property(modules GLOBAL PROPERTY MT_CORE_MODULES)
list(TRANSFORM modules REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(mt_core_shared SHARED ${objects})
target_link_libraries(mt_core_shared PRIVATE m)
target_link_options(mt_core_shared PRIVATE LINKER:--gc-sections
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/runtime/cmake/exports.map)
set_target_properties(mt_core_shared PROPERTIES OUTPUT_NAME moontick-core LINKER_LANGUAGE C
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Of all this system's headers, another's compiler may see only msgpack-c's.
find_path(MOONTICK_MSGPACK_HEADERS msgpack.h HINTS ${msgpack_INCLUDE_DIRS} ${msgpack_INCLUDEDIR}
          REQUIRED)
set(borrowed_headers ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${borrowed_headers})
foreach(name msgpack.h msgpack)
  file(CREATE_LINK ${MOONTICK_MSGPACK_HEADERS}/${name} ${borrowed_headers}/${name} SYMBOLIC)
endforeach()

if(MOONTICK_WEB)
  include(wasm/Build.cmake)
endif()
include(windows/Build.cmake)
include(Unity.cmake)
