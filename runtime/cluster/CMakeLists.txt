mt_module(cluster USES mt_store)
