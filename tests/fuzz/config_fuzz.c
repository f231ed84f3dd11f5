/* Any bytes as a config file are applied or refused, and a refusal names the line. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "net/pages.h"
#include "net/proxy.h"
#include "server/context/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int file = memfd_create("config", 0);
  char path[64];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  if (file < 0 || write(file, data, size) != (ssize_t)size)
    abort();

  mt_config config;
  mt_error error = {""};
  mt_proxies proxies = {0};
  if (!mt_config_load(&config, path, &error)) {
    if (!strstr(error.text, path))
      abort();
  } else if (mt_config_check(&config, &error)) {
    mt_proxies_parse(&proxies, config.options.trusted_proxy, &error);
    mt_page_policy_check(&(mt_page_policy){.allowed = config.options.allow_origin}, &error);
  }
  mt_array_free(&proxies);
  mt_config_free(&config);
  close(file);
  return 0;
}
