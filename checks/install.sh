#!/usr/bin/env bash
# Installs genequorum in each documented way, and runs a study with it outside the checkout.
#
#   checks/install.sh archive ARCHIVE     one that deploy/release.sh made; needs user namespaces
#   checks/install.sh cargo PROGRAM       `cargo install` must compute what PROGRAM does
set -euo pipefail

[[ $# == 2 && $1 =~ ^(archive|cargo)$ ]] || { sed -n '4,5s/^#/usage:/p' "$0" >&2; exit 2; }
way=$1 file=$(realpath "$2")
# shellcheck source=checks/common.sh
source "$(dirname "$0")/common.sh"

# The default study, and what a user does with it next.
main_job() {
  run_here "$1" "$2" "$data" --repeats 2
  [[ -s $2/report.html ]] || fail "$2 has no report"
  local models=("$2"/models/*.json)
  expect "predictions and their header" "$("$1" predict "${models[0]}" "$data" 2>/dev/null | wc -l)" 39
}

# A root with no libraries, but for a resolver module that is fatal to call, as that of another
# glibc is. Both processes run in it, and meet by a name from its /etc/hosts.
check_bare_root() {
  mkdir -p bare/{etc,modules}
  cp "$1" "$data" bare/
  echo "127.0.0.1 head-node" >bare/etc/hosts
  echo "hosts: foreign files dns" >bare/etc/nsswitch.conf
  cc -shared -nostdlib -o bare/modules/libnss_foreign.so.2 -x c - \
    <<<'void _nss_foreign_gethostbyname4_r(void) { __builtin_trap(); }'
  local inside=(timeout 120 unshare --map-root-user --root=bare --wd=/ /genequorum)
  export LD_LIBRARY_PATH=/modules
  "${inside[@]}" run "$data" --repeats 2 --out results --access key \
    --listen 127.0.0.1:0 --advertise head-node >bare.log 2>&1 &
  coordinator=$!
  "${inside[@]}" worker --access key --wait 30 2>worker.log || fail "the worker: $(tail worker.log bare.log)"
  wait "$coordinator" || fail "the coordinator: $(tail bare.log)"
  unset LD_LIBRARY_PATH coordinator
  grep -q head-node worker.log || fail "the worker did not dial the name"
}
tidy() { [[ -z ${coordinator-} ]] || kill "$coordinator"; }

check_archive() {
  step "the archive"
  (cd "$(dirname "$file")" && sha256sum --quiet --check "$file.sha256")
  tar -xzf "$file"
  mkdir prefix
  cp -R genequorum-*-linux/{bin,share} prefix/
  local program=$work/prefix/bin/genequorum offered
  main_job "$program" unpacked

  step "completions and manual pages"
  offered=$(bash -c 'source "$1" && COMP_WORDS=(genequorum run --rep) COMP_CWORD=2 &&
    _genequorum genequorum --rep run && echo "${COMPREPLY[*]}"' \
    bash prefix/share/bash-completion/completions/genequorum)
  expect "the completion of --rep" "$offered" --repeats
  grep -q -e --repeats prefix/share/zsh/site-functions/_genequorum || fail "zsh's completions"
  grep -q -e '-l repeats' prefix/share/fish/vendor_completions.d/genequorum.fish || fail "fish's completions"
  [[ $(man -M prefix/share/man genequorum) == *genequorum-run* ]] || fail "the manual page"
  [[ $(man -M prefix/share/man genequorum-run) == *--repeats* ]] || fail "the manual page of run"

  step "the binary needs no library, and resolves names"
  check_bare_root "$program"
  same_results unpacked bare/results
}

check_cargo() {
  step "cargo install, from a repository of the tracked files as they are now"
  git init --quiet repository
  (cd "$root" && git ls-files -z | tar --null -T - -cf -) | tar -C repository -xf -
  git -C repository add --force .
  git -C repository -c user.name=check -c user.email=check@example.org commit --quiet -m Check
  # It builds from nothing: in a used target folder, cargo would keep stale crates of this workspace.
  cargo install --quiet --locked --git "file://$work/repository" --root prefix
  rm -rf repository
  main_job prefix/bin/genequorum installed
  main_job "$file" given
  same_results given installed
}

"check_$way"
step "passed"
