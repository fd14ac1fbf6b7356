/*
 * A program that knows nothing of the shim, for it to be preloaded into.
 *
 *   sender PORT TEXT...    sends each TEXT to that UDP port on loopback with send(), sendto() and sendmsg(), from
 *                          read-only memory that ends where an unmapped page begins
 *   sender errors TEXT     prints the result and errno of calls that go wrong, or half wrong
 *   sender threads TEXT    sends from many threads at once, and prints each packet that arrives
 *   sender starved TEXT    sends when no memory can be had
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static char *guarded(const char *text, size_t size) {
  size_t page = (size_t)getpagesize(), span = (size / page + 1) * page;
  char *start = mmap(NULL, span + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char *packet = memcpy(start + span - size, text, size);
  assert(!mprotect(start, span, PROT_READ) && !mprotect(start + span, page, PROT_NONE));
  return packet;
}

static void three_ways(int port, const char *text) {
  struct sockaddr_in to = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  int connected = socket(AF_INET, SOCK_DGRAM, 0), loose = socket(AF_INET, SOCK_DGRAM, 0);
  assert(!connect(connected, (struct sockaddr *)&to, sizeof to));
  size_t size = strlen(text), half = size / 2;
  char *packet = guarded(text, size);
  struct iovec parts[] = {{guarded(text, half), half}, {NULL, 0}, {packet + half, size - half}};
  struct msghdr message = {.msg_name = &to, .msg_namelen = sizeof to, .msg_iov = parts, .msg_iovlen = 3};
  assert(send(connected, packet, size, 0) == (ssize_t)size);
  assert(sendto(loose, packet, size, 0, (struct sockaddr *)&to, sizeof to) == (ssize_t)size);
  assert(sendmsg(loose, &message, 0) == (ssize_t)size);
  assert(!memcmp(packet, text, size) && message.msg_iov == parts && message.msg_iovlen == 3);
}

#define SHOW(name, call) \
  do { \
    errno = EDOM; \
    ssize_t result = call; \
    printf("%s %zd %s\n", name, result, strerrorname_np(errno)); \
  } while (0)

static void errors(char *text) {
  static char large[1 << 20];
  size_t size = strlen(text);
  int pair[2], loose = socket(AF_INET, SOCK_DGRAM, 0);
  assert(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
  memcpy(large, text, size);
  struct iovec parts[] = {{text, size}, {text, (size_t)-1}};
  SHOW("sent", send(pair[0], text, size, 0));
  SHOW("closed", send(-1, text, size, 0));
  SHOW("unaddressed", sendto(loose, text, size, 0, NULL, 0));
  SHOW("no-buffer", send(pair[0], NULL, 100, 0));
  SHOW("no-message", sendmsg(pair[0], NULL, 0));
  SHOW("no-parts", sendmsg(pair[0], &(struct msghdr){.msg_iovlen = 1}, 0));
  SHOW("too-many-parts", sendmsg(pair[0], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 5000}, 0));
  SHOW("negative-part", sendmsg(pair[0], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0));
  SHOW("short", send(pair[0], large, sizeof large, MSG_DONTWAIT));
  SHOW("full", send(pair[0], text, size, MSG_DONTWAIT));
  close(pair[1]);
  SHOW("broken", send(pair[0], text, size, MSG_NOSIGNAL));
}

static void *echo(void *text) {
  char packet[256], arrived[256];
  int pair[2];
  assert(!socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
  for (int i = 0; i < 500; i++) {
    int size = snprintf(packet, sizeof packet, "%d.%d %s", pair[0], i, (char *)text);
    assert(send(pair[0], packet, size, 0) == size && recv(pair[1], arrived, sizeof arrived, 0) == size);
    printf("%d.%d %.*s\n", pair[0], i, size, arrived);
  }
  return NULL;
}

int main(int count, char **words) {
  if (!strcmp(words[1], "errors")) {
    errors(words[2]);
  } else if (!strcmp(words[1], "threads")) {
    pthread_t threads[8];
    for (int i = 0; i < 8; i++) assert(!pthread_create(&threads[i], NULL, echo, words[2]));
    for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
  } else if (!strcmp(words[1], "starved")) {
    int pair[2];
    assert(!socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    SHOW("fed", send(pair[0], "x", 1, 0));
    assert(!setrlimit(RLIMIT_AS, &(struct rlimit){0, 0}));
    SHOW("starved", send(pair[0], words[2], strlen(words[2]), 0));
  } else {
    for (int i = 2; i < count; i++) three_ways(atoi(words[1]), words[i]);
  }
  return 0;
}
