mt_module(script USES mt_world PkgConfig::lua)
