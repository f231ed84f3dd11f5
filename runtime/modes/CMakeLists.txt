mt_module(modes USES mt_movers mt_system mt_wire_json
                     PkgConfig::expat PkgConfig::sodium PkgConfig::zlib PkgConfig::zstd)

foreach(module assets audit build bytecode clashes data defined describe environment expect explain
               files game hint_paths hint_values hints history inspect keys lint loader manifest maps
               paths pointers screen_testing screens settings tasks test_server testing validators
               widgets)
  mt_embed(mt_modes mt_lua_${module} lua/${module}.lua)
endforeach()

foreach(module expressions lexer liveness parser statements tasks writer)
  mt_embed(mt_modes mt_compiler_${module} compiler/${module}.lua)
endforeach()
