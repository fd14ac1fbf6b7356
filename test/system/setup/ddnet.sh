debian ddnet-server
