# The example is built in the tree too, beside the program, where listen_server_test.py finds it.
add_executable(listen_server ${PROJECT_SOURCE_DIR}/examples/listen_server/listen_server.c)
target_link_libraries(listen_server mt_server mt_client)
set_target_properties(listen_server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

target_link_options(e2e.embedding.hardship PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup
                    LINKER:--wrap=uv_fs_event_start)
