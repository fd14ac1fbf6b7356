/* A libFuzzer target, which checks the shim against the plainest rewrite there is. fuzz.sh runs it. */
#include "spy.h"

/* The input is the call, the number of cuts, the size of each part but the last, and then the packet. */
int LLVMFuzzerTestOneInput(const unsigned char *input, size_t size) {
  if (size < 2 + MOST_PARTS || size > MOST_BYTES) return 0;
  int call = input[0] % 3;
  size_t count = call == 2 ? 1 + input[1] % MOST_PARTS : 1, sizes[MOST_PARTS];
  const char *packet = (const char *)input + 2 + MOST_PARTS;
  size_t left = size -= 2 + MOST_PARTS;
  for (size_t i = 0; i < count; left -= sizes[i++]) {
    sizes[i] = i + 1 < count && input[2 + i] < left ? input[2 + i] : left;
  }
  transmit(call, packet, sizes, count);

  bool found = false;
  for (size_t at = 0; at < size;) {
    if (size - at >= record_size && !memcmp(packet + at, record, record_size)) {
      assert(!memcmp(wire + at, replacement, record_size));
      at += record_size;
      found = true;
    } else {
      assert(wire[at] == packet[at]);
      at++;
    }
  }
  assert(copies_made == found);
  return 0;
}
