mt_module(core CORE USES mt_world)
