include(GNUInstallDirs)

# Each commands/<name>.c defines mt_command_<name>; commands.inc lists them for main.c.
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
set(listed "")
foreach(path ${commands})
  get_filename_component(name ${path} NAME_WE)
  string(APPEND listed "MT_COMMAND(${name})\n")
endforeach()
file(CONFIGURE OUTPUT commands.inc CONTENT "${listed}")

# Nothing links the program, so it needs no library of its own, and may use every module.
get_property(modules GLOBAL PROPERTY MT_MODULES)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(moontick ${sources})
target_include_directories(moontick PRIVATE ${PROJECT_SOURCE_DIR}/runtime
                                            ${CMAKE_CURRENT_BINARY_DIR})
mt_dependency(zip libzip)
target_link_libraries(moontick PRIVATE ${modules} PkgConfig::zip)
set_target_properties(moontick PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# What `moontick new` writes: a folder for each template. templates.inc lists their files for new.c.
file(GLOB templates CONFIGURE_DEPENDS tools/templates/*/*.lua)
set(listed "")
foreach(path ${templates})
  string(REGEX MATCH "([^/]+)/([^/]+)\\.lua$" _ ${path})
  mt_embed(moontick mt_template_${CMAKE_MATCH_1}_${CMAKE_MATCH_2} ${path})
  string(APPEND listed "MT_TEMPLATE_FILE(${CMAKE_MATCH_1}, ${CMAKE_MATCH_2})\n")
endforeach()
file(CONFIGURE OUTPUT templates.inc CONTENT "${listed}")

# What every header of `moontick schema --lang c` begins with.
mt_embed(moontick mt_schema_c_helpers schema/c_helpers.h.in)

# The program holds no absolute path. It looks for the scripts beside itself, where a build tree has
# this link, and then where an installed tree has them.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts ${PROJECT_BINARY_DIR}/moontick-scripts SYMBOLIC)
file(RELATIVE_PATH installed_scripts ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_DATADIR}/moontick/scripts)
set_source_files_properties(
  main.c command.c PROPERTIES COMPILE_DEFINITIONS
  "MT_PROGRAM_VERSION=\"${PROJECT_VERSION}\";MT_INSTALLED_SCRIPTS=\"${installed_scripts}\"")
