mt_module(store USES mt_system PkgConfig::sqlite PkgConfig::hiredis PkgConfig::jansson PkgConfig::uv
                     PkgConfig::sodium)

# Redis takes one script and has no `require`, so the modules are joined, each after those it needs.
set(script "local modules = {} local function require(name) return modules[name] end\n")
foreach(name request integrity boards players shared rooms main)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS redis/${name}.lua)
  file(READ redis/${name}.lua source)
  string(APPEND script "modules['store.redis.${name}'] = (function()\n${source}end)()\n")
endforeach()
file(CONFIGURE OUTPUT script.lua CONTENT "@script@return modules['store.redis.main']\n" @ONLY)
mt_embed(mt_store mt_store_script ${CMAKE_CURRENT_BINARY_DIR}/script.lua)
