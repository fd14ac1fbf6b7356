debian teeworlds-server teeworlds bzflag-server openttd openttd-opengfx freeciv-server freeciv-client-gtk3 xvfb \
  wesnoth-1.16-server wesnoth-1.16-core cube2-server cube2 cube2-data libgl1-mesa-dri libegl1 \
  nexuiz-server darkplaces
