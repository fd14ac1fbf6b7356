debian ddnet-server openarena-server openarena minetest-server minetest libgl1-mesa-dri libegl1
