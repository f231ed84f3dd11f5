mt_module(store USES mt_system PkgConfig::sqlite PkgConfig::hiredis PkgConfig::jansson PkgConfig::uv)
mt_embed(mt_store mt_store_script redis_store.lua)
