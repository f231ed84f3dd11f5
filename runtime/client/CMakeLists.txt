mt_module(client USES mt_core mt_net mt_wire_json)
