mt_module(core CORE USES mt_movers)
