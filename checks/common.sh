# shellcheck shell=bash
# What slurm.sh, kubernetes.sh and install.sh share. Sourcing it moves into a new scratch folder.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
work=$(mktemp -d -t genequorum-check.XXXXXX)
cd "$work" || exit

# These names go through every layer of quoting, and the first ends up in the results.
data="Golub's \"38\", \$\$ \$(HOME) *.csv.gz"
cp "$root/examples/golub.csv.gz" "$data"
# Short searches make many small fits, so that an interruption finds some done and some in flight.
study=("$data" --method "nmi-tlbo,efs-ibpso" --set ibpso.iterations=10 --seed 1000000)

step() { printf '%4d s  %s\n' "$SECONDS" "$*"; }
fail() { echo "FAILED: $*" >&2; exit 1; }

# A check may define `diagnose`, for when it fails, and `tidy`, which always runs.
finish() {
  local status=$?
  set +e
  if ((status != 0)) && declare -F diagnose >/dev/null; then diagnose >&2; fi
  if declare -F tidy >/dev/null; then tidy; fi
  rm -rf "$work"
  exit "$status"
}
trap finish EXIT
trap 'exit 130' INT TERM

# expect WHAT ACTUAL EXPECTED
expect() { [[ $2 == "$3" ]] || fail "$1: got '$2', expected '$3'"; }

# await WHAT COMMAND...: repeats the command until it succeeds.
await() {
  local deadline=$((SECONDS + ${PATIENCE:-300}))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "gave up waiting for $1"
    sleep 0.2
  done
}

# run_here PROGRAM FOLDER ARGUMENTS...
run_here() {
  "$1" run "${@:3}" --out "$2" >"$2.log" 2>&1 || fail "the local run: $(tail "$2.log")"
}

# size_study PROGRAM SECONDS: sets long_study to one that takes about that much CPU time.
size_study() {
  local TIMEFORMAT=%3U trial=40 seconds
  seconds=$({ time run_here "$1" trial "${study[@]}" --repeats $trial; } 2>&1) || fail "$seconds"
  # shellcheck disable=SC2034 # for the checks
  long_study=("${study[@]}" --repeats $((trial * 1000 * $2 / 10#${seconds//[.,]/} + 1)))
}

checksums() { (cd "$1" && sha256sum summary.csv ./*.csv models/*.json); }

# same_results FOLDER FOLDER
same_results() {
  local first second
  first=$(checksums "$1") || fail "$1 lacks results"
  second=$(checksums "$2") || fail "$2 lacks results"
  diff <(echo "$first") <(echo "$second") >&2 || fail "$2 differs from $1"
}

# under_way WORKERS [FITS]: whether `status_json`, which the check defines, shows just that many
# workers and more than that many fits. It sets `fits` and `cores`.
under_way() {
  local status
  status=$(status_json 2>/dev/null) || return 1
  [[ $status != *'"state":"finished"'* ]] || fail "the study ended before it could be disturbed"
  [[ $status =~ \"fits_done\":([0-9]+) ]] && fits=${BASH_REMATCH[1]}
  # shellcheck disable=SC2034 # for the checks
  [[ $status =~ \"cores\":([0-9]+) ]] && cores=${BASH_REMATCH[1]}
  (($(grep -o '"name":' <<<"$status" | wc -l) == $1 && fits > ${2:-0}))
}

# resumed FOLDER: its log must show a start with some of the fits done, but not all.
resumed() {
  [[ $(<"$1/genequorum.log") =~ Resuming:\ the\ journal\ holds\ ([0-9]+)\ of\ ([0-9]+) ]] ||
    fail "$1 was never resumed"
  ((BASH_REMATCH[1] < BASH_REMATCH[2])) || fail "$1 had no fit left to do when it was resumed"
  step "  it went on from ${BASH_REMATCH[1]} of ${BASH_REMATCH[2]} fits"
}
