mt_module(fetch USES mt_base PkgConfig::curl)
