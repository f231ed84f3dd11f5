# `--target unity_package` puts the C# client and the core's libraries together, as Unity takes them.
set(client ${PROJECT_SOURCE_DIR}/examples/csharp/Moontick)
set(package ${PROJECT_BINARY_DIR}/com.moontick.client)
add_custom_target(unity_package VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${package}/Plugins/x86_64
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${client}/Runtime ${package}/Runtime
  COMMAND ${CMAKE_COMMAND} -E copy ${client}/package.json ${PROJECT_SOURCE_DIR}/LICENSE ${package}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:mt_core_shared> ${PROJECT_BINARY_DIR}/moontick-core.dll
          ${package}/Plugins/x86_64)
add_dependencies(unity_package mt_core_shared core_dll)
