mt_module(store USES mt_base PkgConfig::sqlite PkgConfig::hiredis PkgConfig::jansson PkgConfig::uv)
