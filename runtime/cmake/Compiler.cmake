if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# Fused multiply-add rounds differently, and replays and prediction need the same bits everywhere.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wstrict-prototypes)
if(MOONTICK_WERROR)
  add_compile_options(-Werror)
endif()
if(MOONTICK_SANITIZE)
  add_compile_options(-fsanitize=${MOONTICK_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MOONTICK_SANITIZE})
endif()
