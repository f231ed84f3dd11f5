mt_module(base USES PkgConfig::sodium m)
