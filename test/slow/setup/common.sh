. test/system/setup/games.sh
. test/system/setup/guest.sh
