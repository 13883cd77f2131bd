#!/bin/bash
#@DIRECTIVES@

# A gridwalk sweep. You may edit this script; each time it is given to sbatch, the sweep goes on
# from where it was.

#@SETUP@
gridwalk=@PROGRAM@
result=@RESULT@
spec_folder=@FOLDER@
max_requeues=@REQUEUES@
max_starts_without_progress=3
cores=${SLURM_CPUS_PER_TASK:-1}
launcher=(@LAUNCHER@)

print_spec() {
  cat <<'END_OF_SPEC'
@SPEC@
END_OF_SPEC
}

# gridwalk removes this folder once the sweep is finished.
spec=$result.journal/job-$SLURM_JOB_ID.toml
history=$result.journal/job-$SLURM_JOB_ID.progress

say() { echo "$(date '+%F %T') job $SLURM_JOB_ID: $*"; }
ask_slurm() { SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$SLURM_JOB_ID" --format="$1"; }
progress() { "$gridwalk" show "$result" --progress; }

# The ranks must save before this script ends, so it passes a warning on and waits.
warned=false
step=
# shellcheck disable=SC2329 # The trap calls it.
on_warning() {
  warned=true
  interrupted=true
  [[ -z $step ]] || kill -USR1 "$step" 2>/dev/null
}
trap on_warning USR1 USR2 TERM

# Runs the sweep until it ends, stops or dies, and sets `status`.
run_step() {
  # gridwalk stops by itself before this time. Slurm 22.05 does not set it.
  SLURM_JOB_END_TIME=$(ask_slurm %e)
  export SLURM_JOB_END_TIME
  "${launcher[@]}" "$gridwalk" run "$spec" --folder "$spec_folder" --out "$result" \
    --threads "$cores" &
  step=$!
  interrupted=true
  while $interrupted; do
    interrupted=false
    wait "$step"
    status=$?
  done
  step=
}

stop_if_stuck() {
  local starts=$max_starts_without_progress
  if (($(tail -n "$((starts + 1))" "$history" | grep -cxF -- "$1") > starts)); then
    say "stopping, as $starts starts in a row made no progress ($1). The messages above may say" \
      "why. If there are none, loading or one task outlasts the job: give it a longer --time."
    rm "$history"
    exit 1
  fi
}

requeue() {
  if ((${SLURM_RESTART_COUNT:-0} >= max_requeues)); then
    say "stopping after $max_requeues requeues. Nothing is lost: sbatch this script to go on."
  elif ! scontrol requeue "$SLURM_JOB_ID"; then
    say "Slurm did not requeue the job. Nothing is lost: sbatch this script to go on."
  fi
  exit 75
}

until $warned; do
  before=$(progress) || exit
  mkdir -p "$result.journal" && print_spec >"$spec" && echo "$before" >>"$history" || exit
  stop_if_stuck "$before"
  say "starting, after ${SLURM_RESTART_COUNT:-0} requeues ($before)"
  run_step
  after=$(progress)
  if ((status == 0 || status == 2)); then
    exit "$status"
  elif [[ $after == finished* && ($status == 1 || $after != "$before") ]]; then
    say "finished, but not every trial is complete"
    exit 1
  fi
  # A requeue would bring a cancelled job back.
  state=$(ask_slurm %T)
  if [[ ${state:-RUNNING} != RUNNING ]]; then
    say "ended by Slurm ($after)"
    exit 75
  fi
  ((status != 75)) || break
  say "the ranks ended with status $status ($after)"
done
say "saved, and going back into the queue"
requeue
