. test/system/setup/web.sh
. test/system/setup/ddnet.sh
