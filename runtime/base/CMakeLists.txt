mt_module(base CORE USES m)
