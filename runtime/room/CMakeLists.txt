mt_module(room USES mt_modes)
set_source_files_properties(recording.c replay.c PROPERTIES COMPILE_DEFINITIONS
                            MT_VERSION="${PROJECT_VERSION}")
