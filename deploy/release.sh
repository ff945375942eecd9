#!/usr/bin/env bash
# Builds the release archive for Linux on this machine's architecture, and prints its path.
#
#   deploy/release.sh [DIR]     DIR (default: target/dist) gets the archive, its checksum
#                               and an unpacked copy
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
dist=$(realpath -m "${1:-$root/target/dist}")
cd "$root"
target=$(uname -m)-unknown-linux-gnu

# These flags replace the caller's, so that no target-cpu can tie the binary to this machine.
# Naming the target keeps them from build scripts and macros, which cannot be static.
CARGO_ENCODED_RUSTFLAGS=-Ctarget-feature=+crt-static \
  cargo build --release --locked --bin genequorum --target "$target" --target-dir target
program=$root/target/$target/release/genequorum

version=$("$program" --version)
name=genequorum-${version#* }-$(uname -m)-linux
tree=$dist/$name
rm -rf "$tree"
# The tree is laid out as a prefix, so that bin/ and share/ can be copied into ~/.local.
umask 022
mkdir -p "$tree"/{bin,share/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
install "$program" "$tree/bin/"
"$program" completions bash >"$tree/share/bash-completion/completions/genequorum"
"$program" completions zsh >"$tree/share/zsh/site-functions/_genequorum"
"$program" completions fish >"$tree/share/fish/vendor_completions.d/genequorum.fish"
"$program" manual "$tree/share/man/man1"
cp -R LICENSE-* README.md deploy docs examples studies "$tree/"
rm "$tree/deploy/release.sh"

cd "$dist"
tar --sort=name --owner=0 --group=0 --numeric-owner -czf "$name.tar.gz" "$name"
sha256sum "$name.tar.gz" >"$name.tar.gz.sha256"
echo "$dist/$name.tar.gz"
