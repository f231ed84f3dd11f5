mt_module(vm USES mt_wire PkgConfig::lua)
