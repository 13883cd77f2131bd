#!/usr/bin/env bash
# Ward and k-means on a million weeks, at the paper's size. Options go to `gridwalk submit`.
set -euo pipefail
# shellcheck source=slurm/paper-size.sh
source "$(dirname "$0")/paper-size.sh"

submit_paper_size patterns "$@"
