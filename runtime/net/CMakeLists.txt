mt_module(net USES mt_system PkgConfig::enet PkgConfig::uv PkgConfig::websockets PkgConfig::openssl)
