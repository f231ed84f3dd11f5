mt_module(net USES mt_base PkgConfig::enet PkgConfig::uv PkgConfig::websockets ${CMAKE_DL_LIBS})
