#!/usr/bin/env bash
# The search of 90 networks, and the classic models, at the paper's size.
# Options go to `gridwalk submit`.
set -euo pipefail
# shellcheck source=slurm/paper-size.sh
source "$(dirname "$0")/paper-size.sh"

submit_paper_size walking "$@"
