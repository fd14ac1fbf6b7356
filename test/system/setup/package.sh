# Installs lobbyring outside the checkout, as a user who is not root. It needs the registry, so it happens here.
# INSTALL_FROM=git takes the checkout's last commit by URL, instead of a tarball.
LOBBYRING_INSTALLED=$(mktemp -d)
export LOBBYRING_INSTALLED
trap 'rm -rf "$LOBBYRING_INSTALLED"' EXIT
if [ "${INSTALL_FROM:-tarball}" = git ]; then
  git clone -q --bare --no-hardlinks . "$LOBBYRING_INSTALLED/lobbyring.git"
  package=git+file://$LOBBYRING_INSTALLED/lobbyring.git
else
  package=./$(npm pack --silent --ignore-scripts --pack-destination "$LOBBYRING_INSTALLED" | tail -n 1)
fi
chown -R nobody "$LOBBYRING_INSTALLED"
(
  cd "$LOBBYRING_INSTALLED"
  # npm run has passed on root's own settings, with paths that nobody else may use.
  unset "${!npm_@}"
  HOME=$PWD setpriv --reuid nobody --regid nogroup --clear-groups npm install --prefix . --loglevel=error --no-fund --no-audit --no-update-notifier "$package"
)
