// Stands in for the system's resolver in a test's child process, through LD_PRELOAD. It never uses the network.
//
//   late.test      127.0.0.1, after six seconds, as when the first name server is down
//   missing.test   is not found, after a minute
//   shifting.test  the next three of 127.0.0.2 to 127.0.0.41 each time, as a service registry answers
//   two.test       127.0.0.1 and 127.0.0.2
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Gives `count` loopback addresses, of which the first ends in `first`.
static int loopback(int first, int count, const char *service, struct addrinfo **result) {
  int (*system_resolver)(const char *, const char *, const struct addrinfo *, struct addrinfo **) =
      dlsym(RTLD_NEXT, "getaddrinfo");
  const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  for (int index = 0; index < count; index++) {
    char address[32];
    snprintf(address, sizeof address, "127.0.0.%d", first + index);
    int failure = system_resolver(address, service, &hints, result);
    if (failure) return failure;
    result = &(*result)->ai_next;
  }
  return 0;
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **result) {
  static atomic_int look_ups;
  (void)hints;
  if (strcmp(name, "two.test") == 0) return loopback(1, 2, service, result);
  if (strcmp(name, "shifting.test") == 0) return loopback(2 + 3 * look_ups++ % 38, 3, service, result);
  if (strcmp(name, "late.test") == 0) {
    sleep(6);
    return loopback(1, 1, service, result);
  }
  if (strcmp(name, "missing.test") == 0) sleep(60);
  return EAI_NONAME;
}
