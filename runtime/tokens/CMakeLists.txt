mt_module(tokens USES mt_system mt_wire_json PkgConfig::openssl PkgConfig::sodium)
