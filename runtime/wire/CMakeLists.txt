# What needs Jansson is a target of its own, outside the core.
mt_module(wire CORE EXCEPT json.c builtin.c USES mt_base PkgConfig::msgpack m)
mt_module(wire/json SOURCES json.c builtin.c USES mt_wire PkgConfig::jansson)

set(packets ${PROJECT_SOURCE_DIR}/proto/packets.json)
mt_embed(mt_wire_json mt_builtin_packets ${packets})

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
