mt_module(server USES mt_sync mt_net mt_cluster mt_web PkgConfig::uv PkgConfig::sodium PkgConfig::jansson)
target_compile_definitions(mt_server PRIVATE MT_VERSION="${PROJECT_VERSION}")
