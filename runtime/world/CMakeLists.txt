mt_module(world USES mt_wire m)
