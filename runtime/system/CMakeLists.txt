mt_module(system USES mt_base PkgConfig::uv Threads::Threads)
