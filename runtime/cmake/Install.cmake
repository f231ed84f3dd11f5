# The public libraries, the installed tree and the Debian package. No installed file holds an
# absolute path, so the tree may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(templates ${CMAKE_CURRENT_LIST_DIR})
set(scripts_dir ${CMAKE_INSTALL_DATADIR}/moontick/scripts)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/moontick)
set(pkgconfig_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_PREFIX})

# Makes lib<name> of a module and all that it uses, imported as moontick::<module>.
function(mt_public_library module name description)
  set(target mt_${module}_shared)
  add_library(${target} SHARED $<TARGET_OBJECTS:mt_${module}>
                               ${PROJECT_SOURCE_DIR}/runtime/base/limits.c)
  target_link_libraries(${target} PRIVATE mt_${module})
  target_link_options(${target} PRIVATE LINKER:--version-script=${templates}/exports.map
                                        LINKER:--as-needed)
  target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # Callers hold the options and limits by value, and a minor release may add members to them.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} EXPORT_NAME ${module}
                        VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  install(TARGETS ${target} EXPORT moontick)
  configure_file(${templates}/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${pkgconfig_dir})
  add_dependencies(product ${target})
endfunction()

# All that is installed, and none of the tests.
add_custom_target(product ALL DEPENDS moontick.1.gz)
mt_public_library(server moontick "Runs a Moontick game server inside your program")
mt_public_library(client moontick-client "The C client of the Moontick game server")

install(TARGETS mt_core_shared)
add_dependencies(product mt_core_shared)
if(MOONTICK_WEB)
  install(FILES ${MT_CORE_WASM} DESTINATION ${CMAKE_INSTALL_DATADIR}/moontick)
  add_dependencies(product core_wasm)
endif()

add_custom_command(
  OUTPUT moontick.1.gz DEPENDS moontick VERBATIM
  COMMAND moontick --man-page > moontick.1
  COMMAND gzip -9nf moontick.1)

install(TARGETS moontick)
install(FILES ${PROJECT_BINARY_DIR}/moontick.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY runtime/include/ TYPE INCLUDE)
install(DIRECTORY scripts/ DESTINATION ${scripts_dir} PATTERN .styluaignore EXCLUDE)
# Less what building an example in place leaves behind.
install(DIRECTORY docs proto examples TYPE DOC
        REGEX "/examples/.*/(__pycache__|bin|obj|build|\\.gitignore)$" EXCLUDE)
install(PROGRAMS examples/python/client.py DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples/python)
install(FILES README.md LICENSE ${PROJECT_BINARY_DIR}/copyright.lua.txt TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright) # the name that Debian looks for

install(EXPORT moontick NAMESPACE moontick:: FILE moontick-targets.cmake DESTINATION ${config_dir})
configure_package_config_file(${templates}/moontick-config.cmake.in moontick-config.cmake
                              INSTALL_DESTINATION ${config_dir} PATH_VARS scripts_dir)
write_basic_package_version_file(moontick-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/moontick-config.cmake
              ${PROJECT_BINARY_DIR}/moontick-config-version.cmake DESTINATION ${config_dir})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Moontick developers" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "The server, its bundled modes, and the C libraries with their headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION games)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# These are loaded as the program runs, so no scan of it finds them.
if(curl_FILE MATCHES "^libcurl-([a-z]+)")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libcurl3-${CMAKE_MATCH_1})
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libcurl4)
endif()
if(websockets_VERSION VERSION_GREATER_EQUAL 4.1)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libwebsockets-evlib-uv")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS redis-server)
include(CPack)
