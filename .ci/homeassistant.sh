#!/bin/bash
# The door in the current Home Assistant, through a real broker. As root, on Debian.
#   bash .ci/homeassistant.sh install FOLDER   fetches Home Assistant into FOLDER
#   bash .ci/homeassistant.sh check FOLDER     runs the check; facelatch must be on PATH
set -Eeuo pipefail
folder=$(realpath -m "$2")
cd "$(dirname "${BASH_SOURCE[0]}")"
PATH=$PATH:/usr/sbin

install_all() {
  if ! hash mosquitto ip 2>/dev/null; then
    apt-get -qq update || true
    apt-get -qq -y -o DPkg::Lock::Timeout=120 --no-install-recommends install mosquitto iproute2
  fi
  # Home Assistant needs a newer Python than Debian's.
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge python=3.14 pip
  "$folder/bin/pip" install --quiet --no-compile homeassistant aiohasupervisor paho-mqtt==2.1.0
}

case $1 in
  install) install_all ;;
  # In a network of its own, where its ports are free and Home Assistant can reach nothing else.
  check) unshare --net sh -c 'ip link set lo up && exec "$@"' - \
    timeout 150 "$folder/bin/python" in_home_assistant.py ;;
  *) echo "Say install or check" && exit 2 ;;
esac
