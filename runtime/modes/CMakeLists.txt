mt_module(modes USES mt_world mt_system PkgConfig::lua)

foreach(module audit bytecode defined describe environment expect files game hints inspect lint
               loader pointers settings shapes testing)
  mt_embed(mt_modes mt_lua_${module} lua/${module}.lua)
endforeach()

file(GLOB_RECURSE vm_sources CONFIGURE_DEPENDS ../vm/*.c)
target_sources(mt_modes PRIVATE ${vm_sources})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/../vm ${PROJECT_BINARY_DIR}/modules/modes/vm SYMBOLIC)
