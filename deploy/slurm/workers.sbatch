#!/bin/bash
# Adds a worker for each task of a job array to a study that study.sbatch runs.
#
#   sbatch --array=1-20 -c 8 -t 60 workers.sbatch results [FLAGS OF genequorum worker]
#
# The first argument is the study's --out folder, or its access file.
# GENEQUORUM is the program, if it is not on PATH.
#
#SBATCH --job-name=genequorum-worker
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

fail() { echo "workers.sbatch: $*" >&2; exit 2; }

[[ $# -gt 0 && $1 != -* ]] || fail "the first argument is the study's --out folder"
program=$(command -v "${GENEQUORUM:-genequorum}") ||
  fail "cannot find ${GENEQUORUM:-genequorum}: put genequorum on PATH, or its path in GENEQUORUM"
access=$1
[[ -f $access ]] || access=$1/slurm.key
exec "$program" worker --access="$access" "${@:2}"
