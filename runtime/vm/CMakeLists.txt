mt_module(vm CORE USES mt_wire mt_lua)
