# Links each module whole, against only what it USES. A call the wrong way then fails the build,
# even if it was declared by hand.
file(CONFIGURE OUTPUT empty_main.c CONTENT "int main(void) { return 0; }\n")
set(archives "")
foreach(module ${modules})
  add_executable(link.${module} ${CMAKE_CURRENT_BINARY_DIR}/empty_main.c)
  target_link_libraries(link.${module} -Wl,--whole-archive ${module} -Wl,--no-whole-archive)
  set_target_properties(link.${module} PROPERTIES ENABLE_EXPORTS ON) # so that nothing is dropped
  list(APPEND archives $<TARGET_FILE:${module}>)
endforeach()

list(FILTER archives EXCLUDE REGEX "mt_lua>") # Lua's own source is not ours to untie
add_test(NAME layers.circles
         COMMAND ${MOONTICK_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/circles.py ${CMAKE_NM} ${archives})
