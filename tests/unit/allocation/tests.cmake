# Sends the product's allocations through the test, which refuses each in turn.
foreach(test aside client room server)
  foreach(function malloc calloc realloc strdup free)
    target_link_options(unit.allocation.${test} PRIVATE -Wl,--wrap=${function})
  endforeach()
endforeach()

# It plays a scene again for each of some thousand allocations, which takes minutes under sanitizers.
set_tests_properties(unit.allocation.server PROPERTIES TIMEOUT 900 COST 1000)
