. test/system/setup/ddnet.sh
