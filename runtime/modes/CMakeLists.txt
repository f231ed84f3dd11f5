mt_module(modes USES mt_movers mt_system mt_wire_json
                     PkgConfig::expat PkgConfig::sodium PkgConfig::zlib PkgConfig::zstd)

file(GLOB lua_files CONFIGURE_DEPENDS lua/*.lua)
foreach(path ${lua_files})
  get_filename_component(module ${path} NAME_WE)
  mt_embed(mt_modes mt_lua_${module} lua/${module}.lua)
  string(APPEND lua_modules "MODULE(${module})")
endforeach()
set_property(SOURCE source.c APPEND PROPERTY COMPILE_DEFINITIONS RUNTIME_MODULES=${lua_modules})

foreach(module expressions lexer liveness parser statements tasks writer)
  mt_embed(mt_modes mt_compiler_${module} compiler/${module}.lua)
endforeach()

if(MOONTICK_SANITIZE)
  set_property(SOURCE budget.c APPEND PROPERTY COMPILE_DEFINITIONS MT_SANITIZED)
endif()
