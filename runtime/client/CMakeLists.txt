mt_module(client USES mt_core mt_net)
