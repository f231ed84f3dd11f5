mt_module(sync USES mt_room)
