# shellcheck source=/dev/null
. test/system/setup/guest.sh
conda nomad nomad
