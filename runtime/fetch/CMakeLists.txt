mt_module(fetch USES mt_base mt_wire_json PkgConfig::curl PkgConfig::uv)
