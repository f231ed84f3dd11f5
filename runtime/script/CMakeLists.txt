mt_module(script USES mt_world PkgConfig::lua)

foreach(module audit bytecode defined describe environment expect files game hints inspect lint
               loader pointers settings shapes testing)
  mt_embed(mt_script mt_lua_${module} lua/${module}.lua)
endforeach()
