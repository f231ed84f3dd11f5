# Sends the product's allocations through the test, which refuses each in turn.
foreach(function malloc calloc realloc strdup free)
  target_link_options(unit.allocation.client PRIVATE -Wl,--wrap=${function})
  target_link_options(unit.allocation.room PRIVATE -Wl,--wrap=${function})
endforeach()
