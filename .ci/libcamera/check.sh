#!/bin/bash
# Runs the camera code on the real picamera2 and libcamera, in a Trixie root folder.
set -Eeuo pipefail
[[ $# == 2 && $1 =~ ^(prepare|test)$ ]] || { echo "usage: bash $0 prepare|test FOLDER" >&2 && exit 2; }
root=$(realpath -m "$2")
# shellcheck source=.ci/debian_root.sh
source "$(dirname "$0")/../debian_root.sh"

make_root trixie
copy_checkout "$root/checkout"
if [[ $1 == prepare ]]; then
  in_root apt-get -qq -o Acquire::Retries=3 update
  in_root apt-get -qq -y -o Acquire::Retries=3 --no-install-recommends -t trixie-backports install \
    libcamera-ipa python3-libcamera python3-prctl python3-venv
  in_root python3 -m venv --system-site-packages /venv
  # picamera2's other requirements need a compiler, and serve only to save raw pictures.
  in_root /venv/bin/pip install --quiet --no-compile --no-deps picamera2
  in_root /venv/bin/pip install --quiet --no-compile --no-warn-conflicts --only-binary=:all: \
    av jsonschema libarchive-c OpenEXR piexif simplejpeg tqdm videodev2 pytest /checkout
else
  # libcamera reads its list of cameras once, so each number of them gets a process.
  for cameras in one two; do
    in_root PYTHONPATH=/checkout/edge /venv/bin/python -m pytest --quiet --disable-warnings \
      --confcutdir=/checkout/.ci/libcamera "/checkout/.ci/libcamera/test_${cameras}_virtual.py"
  done
fi
