mt_module(world CORE USES mt_wire m)
