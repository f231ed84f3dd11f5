mt_module(room USES mt_modes)
