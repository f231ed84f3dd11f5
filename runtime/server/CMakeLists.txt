mt_module(server USES mt_sync mt_net mt_cluster)
