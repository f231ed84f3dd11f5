# The product's Lua has no coroutines, which this test compares tasks with.
set(coroutines ${PROJECT_BINARY_DIR}/runtime/lua/source/lcorolib.c)
target_sources(unit.room.task_differential PRIVATE ${coroutines})
set_source_files_properties(${coroutines} PROPERTIES COMPILE_OPTIONS -w)
