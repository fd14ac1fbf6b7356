/* Times the preloaded send() against the C library's own, in turns within one process. shim.mjs runs it. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <assert.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A batch fits in the receiver's buffer, so no packet takes the cheaper path of being dropped. */
enum { BATCH = 32, ROUNDS = 5000, LARGEST = 1500 };

static char packets[BATCH][LARGEST];
static int out, in;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static double batch(__typeof__(send) *call, ssize_t size) {
  char arrived[LARGEST];
  double start = now();
  for (int i = 0; i < BATCH; i++) assert(call(out, packets[i], size, 0) == size);
  double each = (now() - start) / BATCH;
  for (int i = 0; i < BATCH; i++) assert(recv(in, arrived, sizeof arrived, 0) == size);
  return each;
}

/* shim SIZE random|sevens|record: prints nanoseconds a call, bare and wrapped, for each round. */
int main(int count, char **words) {
  assert(count == 3);
  int size = atoi(words[1]);
  __typeof__(send) *bare = dlsym(dlopen("libc.so.6", RTLD_NOW), "send");
  assert(bare && bare != send);
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
  socklen_t length = sizeof address;
  in = socket(AF_INET, SOCK_DGRAM, 0), out = socket(AF_INET, SOCK_DGRAM, 0);
  assert(!bind(in, (void *)&address, length) && !getsockname(in, (void *)&address, &length));
  assert(!connect(out, (void *)&address, length));
  for (int round = 0; round < ROUNDS; round++) {
    for (int i = 0; i < BATCH; i++) {
      for (int at = 0; at < size; at++) packets[i][at] = words[2][0] == 's' ? 7 : random();
      if (!strcmp(words[2], "record")) strcpy(packets[i], getenv("LOBBYRING_SHIM_FROM"));
    }
    double times[2];
    for (int turn = round; turn < round + 2; turn++) times[turn % 2] = batch(turn % 2 ? send : bare, size);
    printf("%f %f\n", times[0], times[1]);
  }
  return 0;
}
