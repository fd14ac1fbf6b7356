debian openttd openttd-opengfx openarena-server openarena
