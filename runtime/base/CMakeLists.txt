mt_module(base USES PkgConfig::sodium Threads::Threads m)
