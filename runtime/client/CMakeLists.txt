mt_module(client USES mt_net mt_world)
