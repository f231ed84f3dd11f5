mt_module(cluster USES mt_store)
mt_embed(mt_cluster mt_cluster_script cluster.lua)
