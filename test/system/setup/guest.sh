debian qemu-system-x86 mmdebstrap e2fsprogs
test/guest/build-image "$LOBBYRING_TOOLS/guest"
