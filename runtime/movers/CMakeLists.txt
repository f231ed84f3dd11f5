mt_module(movers CORE USES mt_vm mt_world)
