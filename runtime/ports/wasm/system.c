/* Keeps wasi-libc from importing an operating system, so that a page need not pretend to be one. */
#include <locale.h>
#include <stdint.h>
#include <wasi/api.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): these are the names that libc calls */

/* Its snprintf and strtod can complain on standard error, about long doubles, which we lack. */
int32_t __imported_wasi_snapshot_preview1_fd_write(int32_t file, int32_t parts, int32_t count,
                                                   int32_t written) {
  (void)file, (void)parts, (void)count, (void)written;
  return __WASI_ERRNO_BADF;
}

int32_t __imported_wasi_snapshot_preview1_fd_seek(int32_t file, int64_t offset, int32_t from,
                                                  int32_t position) {
  (void)file, (void)offset, (void)from, (void)position;
  return __WASI_ERRNO_BADF;
}

int32_t __imported_wasi_snapshot_preview1_fd_close(int32_t file) {
  (void)file;
  return __WASI_ERRNO_BADF;
}

/* Newer versions list the open folders as they start, even if no file is ever opened. */
int32_t __imported_wasi_snapshot_preview1_fd_prestat_get(int32_t file, int32_t status) {
  (void)file, (void)status;
  return __WASI_ERRNO_BADF;
}

int32_t __imported_wasi_snapshot_preview1_fd_prestat_dir_name(int32_t file, int32_t name,
                                                              int32_t size) {
  (void)file, (void)name, (void)size;
  return __WASI_ERRNO_BADF;
}

_Noreturn void __imported_wasi_snapshot_preview1_proc_exit(int32_t status) {
  (void)status;
  __builtin_trap();
}

/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

/* Its own would read the environment. There is only the plain locale here. */
locale_t newlocale(int categories, const char *name, locale_t base) {
  (void)categories, (void)name, (void)base;
  return LC_GLOBAL_LOCALE;
}

locale_t uselocale(locale_t locale) {
  return locale;
}

void freelocale(locale_t locale) {
  (void)locale;
}
