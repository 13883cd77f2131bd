# shellcheck shell=bash
# What the ready jobs beside this file share.

# Usage: submit_paper_size STUDY [OPTION...]
# Queues the study's built-in sweep, with its result in the working folder. It reads $DATA or else
# makes synthetic data of the paper's size. The options go to `gridwalk submit`.
submit_paper_size() {
  local study=$1 data=${DATA:-$1-paper-size} gridwalk
  gridwalk=$(command -v gridwalk || echo "$(dirname "${BASH_SOURCE[0]}")/../build/gridwalk")
  if [[ -z ${DATA:-} && ! -d $data ]]; then
    rm -rf "$data.partial"
    "$gridwalk" synth "$study" --size paper --out "$data.partial"
    mv "$data.partial" "$data"
  fi
  "$gridwalk" submit "$study" --data "$data" --out "$study.h5" "${@:2}"
}
