mt_module(wire USES mt_base PkgConfig::msgpack PkgConfig::jansson m)

set(packets ${PROJECT_SOURCE_DIR}/proto/packets.json)
mt_embed(mt_wire mt_builtin_packets ${packets})

# The names alone are compiled in too, so that asking about one needs no parsing.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${packets})
file(READ ${packets} json)
string(JSON count LENGTH ${json} packets)
foreach(ordinal RANGE 1 ${count})
  math(EXPR index "${ordinal} - 1")
  string(JSON name GET ${json} packets ${index} name)
  string(APPEND names "\"${name}\",")
endforeach()
set_source_files_properties(builtin.c PROPERTIES COMPILE_DEFINITIONS MT_BUILTIN_NAMES=${names})
