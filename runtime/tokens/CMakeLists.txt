mt_module(tokens USES mt_system mt_wire PkgConfig::jansson PkgConfig::openssl PkgConfig::sodium)
