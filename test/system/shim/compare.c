/*
 * Passes packets through the shim. Each line of input is the call, the number of parts and their sizes, followed by
 * the packet's bytes. Each answer is a byte that counts the copies made, followed by what was sent.
 */
#include "spy.h"

int main(void) {
  static char packet[MOST_BYTES];
  size_t count, sizes[MOST_PARTS];
  int call;
  while (scanf("%d %zu", &call, &count) == 2) {
    size_t size = 0;
    for (size_t i = 0; i < count; size += sizes[i++]) assert(scanf("%zu", &sizes[i]) == 1);
    assert(getchar() == '\n' && fread(packet, 1, size, stdin) == size);
    transmit(call, packet, sizes, count);
    putchar((int)copies_made);
    fwrite(wire, 1, wire_size, stdout);
  }
  return 0;
}
