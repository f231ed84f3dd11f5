# Runs `npm ci`, unless node_modules already holds what the lock file asks for. Build folders share
# node_modules, so this goes by content: a new folder, or a checkout's new dates, install nothing.
set(installed node_modules/.installed-lock.json)
execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files package-lock.json ${installed}
                RESULT_VARIABLE differs OUTPUT_QUIET ERROR_QUIET)
if(differs)
  message(STATUS "Installing the web pages' packages")
  execute_process(COMMAND ${NPM} ci --include=dev --no-audit --no-fund --loglevel=error
                  RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "npm ci failed. -DMOONTICK_WEB=OFF builds without the web pages.")
  endif()
  configure_file(package-lock.json ${installed} COPYONLY)
endif()
