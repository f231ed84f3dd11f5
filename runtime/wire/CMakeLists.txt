mt_module(wire USES mt_base PkgConfig::msgpack PkgConfig::jansson)
