#!/usr/bin/env bash
# Runs a suite that needs real programs: test-system.sh system|slow|cluster [vitest arguments]
# Each test/SUITE/setup/*.sh installs what some of the tests need. The tests then run in a network
# namespace that has only loopback, so nothing they start can call out.
set -euo pipefail
cd "$(dirname "$0")/.."
suite=$1
shift

[ "$(id -u)" = 0 ] || { echo "The $suite tests install packages, mount file systems and boot a guest: run them as root." >&2; exit 1; }

export LOBBYRING_TOOLS=${LOBBYRING_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/lobbyring-tools}
export PATH=$PATH:/usr/games:$LOBBYRING_TOOLS/bin
mkdir -p "$LOBBYRING_TOOLS/bin"

# debian PACKAGE...
debian() {
  local package missing=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  [ -n "${apt_updated:-}" ] || apt-get update -qq
  apt_updated=1
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 -o Dpkg::Options::=--force-unsafe-io \
    install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda PACKAGE PROGRAM: puts a conda-forge package's program on the tests' PATH
conda() {
  [ ! -x "$LOBBYRING_TOOLS/bin/$2" ] || return 0
  command -v micromamba >/dev/null || { echo "micromamba is needed to install $1 from conda-forge." >&2; exit 1; }
  echo "Installing $1"
  micromamba create -q -y -p "$LOBBYRING_TOOLS/$2" --override-channels -c conda-forge "$1" >/dev/null
  ln -sf "$LOBBYRING_TOOLS/$2/bin/$2" "$LOBBYRING_TOOLS/bin/$2"
}

[ -d node_modules ] || npm install --include=dev --loglevel=error
npm run -s build
debian iproute2
for setup in "test/$suite"/setup/*.sh; do
  # shellcheck source=/dev/null
  . "$setup"
done

unshare --net --mount bash -c 'ip link set lo up && exec "$@"' - node_modules/.bin/vitest run --project "$suite" "$@"
