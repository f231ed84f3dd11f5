foreach(function malloc calloc realloc)
  target_link_options(unit.net.allocation PRIVATE -Wl,--wrap=${function})
endforeach()
