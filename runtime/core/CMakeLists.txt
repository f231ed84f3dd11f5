mt_module(core USES mt_world)
