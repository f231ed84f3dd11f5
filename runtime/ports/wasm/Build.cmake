find_program(MOONTICK_CLANG clang DOC "The clang that builds WebAssembly")
set(MOONTICK_WASI_SYSROOT /usr CACHE PATH "Holds wasi-libc's include/ and lib/wasm32-wasi/")
set(system --target=wasm32-wasi --sysroot=${MOONTICK_WASI_SYSROOT})

# One small program tries the compiler, the linker, libc and the compiler's own library.
if(NOT MOONTICK_WASM_WORKS)
  set(trial ${CMAKE_CURRENT_BINARY_DIR}/trial.c)
  file(WRITE ${trial} "#include <stdio.h>\nint main(void) { return puts(\"\"); }\n")
  execute_process(COMMAND ${MOONTICK_CLANG} ${system} ${trial} -o ${trial}.wasm
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "The play page runs the core as WebAssembly, which this system can't build. "
                        "`./dev build` installs what is missing: on Debian, clang, lld, wasi-libc and "
                        "libclang-rt-dev-wasm32. Or configure with -DMOONTICK_WEB=OFF.")
  endif()
  set(MOONTICK_WASM_WORKS ON CACHE INTERNAL "")
endif()

# The stack comes first in memory, so that overflowing it traps instead of overwriting data.
set(MT_CORE_WASM ${PROJECT_BINARY_DIR}/moontick-core.wasm CACHE INTERNAL "")
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
mt_cross_build(core_wasm ${MT_CORE_WASM} COMPILER ${MOONTICK_CLANG} SOURCES ${sources}
  COMPILE ${system} -Os -mbulk-memory -mnontrapping-fptoint -msign-ext -fvisibility=hidden
          -ftls-model=local-exec -I${CMAKE_CURRENT_LIST_DIR}
  LINK ${system} -mexec-model=reactor -Wl,--export-dynamic,--export=malloc,--export=free
       -Wl,--stack-first,-z,stack-size=2097152 -Wl,--strip-all)
set_target_properties(core_wasm PROPERTIES EXCLUDE_FROM_ALL OFF)
