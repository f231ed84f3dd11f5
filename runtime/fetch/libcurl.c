#include "fetch/libcurl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static mt_libcurl functions;
static bool is_loaded;

const mt_libcurl *const mt_curl = &functions;

static bool find(void *library, const char *name, void *function) {
  void *address = dlsym(library, name);
  memcpy(function, (const void *)&address, sizeof address);
  return address != NULL;
}

/* The build defines LIBCURL_FILE. */
static bool load(mt_error *error) {
  void *library = dlopen(LIBCURL_FILE, RTLD_LAZY | RTLD_LOCAL);
  bool good = library != NULL;
#define FIND(name) good = good && find(library, "curl_" #name, (void *)&functions.name);
  MT_LIBCURL_FUNCTIONS(FIND)
#undef FIND
  return good || mt_fail(error, "can't load libcurl, which this needs: %s", dlerror());
}

bool mt_libcurl_load(mt_error *error) {
  pthread_mutex_lock(&lock);
  bool good = is_loaded = is_loaded || load(error);
  pthread_mutex_unlock(&lock);
  return good;
}
