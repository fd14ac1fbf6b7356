/*
 * Builds the shim into a test program, with these functions in place of the kernel's. Its copy comes from malloc(),
 * where AddressSanitizer sees an overrun of one byte, and what it sends is left in `wire`.
 */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

static size_t copies_made, copies_live;

static void *spy_mmap(size_t size) {
  copies_made++;
  copies_live++;
  return malloc(size);
}

static void spy_munmap(void *start) {
  copies_live--;
  free(start);
  errno = ENOTSUP;
}

#define mmap(at, size, ...) spy_mmap(size)
#define munmap(start, size) spy_munmap(start)
#include "../../../shim/rewrite.c"

#define MOST_BYTES (1 << 18)
#define MOST_PARTS 16

static char wire[MOST_BYTES];
static size_t wire_size;

static ssize_t spy_send(int fd, const void *bytes, size_t size, int flags) {
  assert(fd == 42 && flags == MSG_NOSIGNAL);
  if (size) memcpy(wire + wire_size, bytes, size);
  wire_size += size;
  errno = EAGAIN;
  return (ssize_t)wire_size;
}

static const struct sockaddr peer;

static ssize_t spy_sendto(int fd, const void *bytes, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length) {
  assert(to.__sockaddr__ == &peer && length == sizeof peer);
  return spy_send(fd, bytes, size, flags);
}

static ssize_t spy_sendmsg(int fd, const struct msghdr *message, int flags) {
  assert(message->msg_name == &peer);
  for (size_t i = 0; i < message->msg_iovlen; i++) {
    spy_send(fd, message->msg_iov[i].iov_base, message->msg_iov[i].iov_len, flags);
  }
  return (ssize_t)wire_size;
}

/* Sends one part with send (call 0) or sendto (1), or all with sendmsg (2), each from a block of its exact size. */
static void transmit(int call, const char *packet, const size_t *sizes, size_t count) {
  struct iovec parts[MOST_PARTS];
  size_t size = 0;
  for (size_t i = 0; i < count; size += sizes[i++]) {
    parts[i] = (struct iovec){sizes[i] ? memcpy(malloc(sizes[i]), packet + size, sizes[i]) : NULL, sizes[i]};
  }
  load_once();
  next_send = spy_send, next_sendto = spy_sendto, next_sendmsg = spy_sendmsg;
  wire_size = copies_made = 0;
  errno = 0;
  struct msghdr message = {.msg_name = (void *)&peer, .msg_iov = parts, .msg_iovlen = count};
  ssize_t result = call == 0   ? send(42, parts[0].iov_base, size, MSG_NOSIGNAL)
                   : call == 1 ? sendto(42, parts[0].iov_base, size, MSG_NOSIGNAL, &peer, sizeof peer)
                               : sendmsg(42, &message, MSG_NOSIGNAL);
  assert(result == (ssize_t)size && errno == EAGAIN && copies_live == 0);
  for (size_t i = 0; i < count; packet += sizes[i++]) {
    assert(!sizes[i] || !memcmp(parts[i].iov_base, packet, sizes[i]));
    free(parts[i].iov_base);
  }
}
