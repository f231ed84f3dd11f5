# The layers, lowest first. Each can call only what it USES; server.c ties their handlers.
mt_module(server/context USES mt_wire mt_net mt_store)
mt_module(server/catalog USES mt_server_context mt_room)
mt_module(server/matches USES mt_server_catalog mt_sync)
mt_module(server/checkpoints USES mt_server_matches mt_fetch)
mt_module(server/reload USES mt_server_checkpoints)
mt_module(server/lobby USES mt_server_checkpoints mt_tokens mt_fetch)
mt_module(server/cluster USES mt_server_reload mt_server_lobby mt_cluster)
mt_module(server/api USES mt_server_cluster mt_web)
mt_module(server SOURCES server.c USES mt_server_api)

foreach(target mt_server_cluster mt_server_api)
  target_compile_definitions(${target} PRIVATE MT_VERSION="${PROJECT_VERSION}")
endforeach()
