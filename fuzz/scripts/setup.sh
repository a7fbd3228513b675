#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
#
# Sourced by the other scripts: fetches the tools that need no root, and builds the command and
# the target. All that it says goes to stderr. A broken set-up is exit status 2.

CARGO_FUZZ_VERSION=0.13.2

fuzz_dir=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
root_dir=$(dirname -- "$fuzz_dir")

# shellcheck source-path=SCRIPTDIR source=areas.sh
source "$fuzz_dir/scripts/areas.sh"

say() { printf 'lance-fuzz: %s\n' "$*" >&2; }

die() {
  say "error: $*"
  exit 2
}

has() { command -v "$1" >/dev/null 2>&1; }

# Cargo reads fuzz/.cargo/config.toml, which names the rustc wrapper, only from that folder.
cargo_in_fuzz() { (cd "$fuzz_dir" && cargo "$@"); }

is_in_lance() { [[ -f $root_dir/rust/lance/Cargo.toml ]]; }

# lacks WHAT "APT PACKAGES": system packages are for the user to install.
lacks() { die "$1 is missing. On Debian or Ubuntu: sudo apt-get install $2"; }

# Debian ships protoc without the standard .proto files, which Lance imports.
has_working_protoc() {
  "${PROTOC:-protoc}" ${PROTOC_INCLUDE:+"-I$PROTOC_INCLUDE"} -o /dev/null \
    google/protobuf/empty.proto >/dev/null 2>&1
}

# A quiet campaign against the published Lance would pass for a test of this checkout.
ensure_checkout_is_linked() {
  is_in_lance || return 0
  local members linked name stray
  members=$(workspace_members --manifest-path ../Cargo.toml) ||
    die "cargo cannot read $root_dir/Cargo.toml"
  linked=$(cargo_in_fuzz tree --edges normal --prefix none --color never) ||
    die "cargo cannot resolve fuzz/Cargo.toml"
  for name in $members; do
    if stray=$(grep "^$name v" <<<"$linked" | grep -vF "($root_dir/"); then
      die "fuzz/ would link ${stray%%$'\n'*}, not this checkout's $name." \
        "Name it only in [workspace.dependencies], then run: fuzz/lance-fuzz adopt $root_dir --force"
    fi
  done
}

# Sets target_dir and host, and makes the folder fit for this checkout.
prepare_cargo() {
  has cargo || die "cargo is missing: install Rust from https://rustup.rs"
  has cc || lacks "a C compiler" build-essential
  "$fuzz_dir/scripts/seed-lock" || exit 2
  local name
  for name in RUSTC_WRAPPER CARGO_BUILD_RUSTC_WRAPPER; do
    if [[ -n ${!name+set} ]]; then
      say "ignoring $name, which would replace the wrapper that sets the fuzzer's compiler flags"
      unset "$name"
    fi
  done
  case ${CARGO_TARGET_DIR:-} in
    /*) target_dir=$CARGO_TARGET_DIR ;;
    ?*) target_dir=$PWD/$CARGO_TARGET_DIR ;;
    *)
      unset CARGO_TARGET_DIR
      target_dir=$(cargo_in_fuzz metadata --no-deps --format-version 1 |
        sed -n 's/.*"target_directory":"\([^"]*\)".*/\1/p')
      [[ -n $target_dir ]] || die "cargo cannot read fuzz/Cargo.toml"
      ;;
  esac
  export CARGO_TARGET_DIR=$target_dir
  host=$(cargo_in_fuzz -vV | sed -n 's/^host: //p')
  [[ -n $host ]] || die "cargo does not work"
  mkdir -p "$target_dir" || die "cannot create $target_dir"
  when_changed checkout "$fuzz_dir" forget_own_crates
}

# when_changed STAMP VALUE ACTION. A missing stamp is only written: a bare `cargo fuzz` leaves none.
when_changed() {
  local stamp=$target_dir/lance-fuzz-$1.stamp
  if [[ -s $stamp ]]; then
    [[ $(<"$stamp") != "$2" ]] || return 0
    "$3"
  fi
  printf '%s\n' "$2" >"$stamp" || die "cannot write $stamp"
}

# workspace_members [CARGO OPTION...]: their names, one a line.
workspace_members() {
  cargo_in_fuzz metadata "$@" --no-deps --format-version 1 |
    awk -v RS='{' -F '"' '$2 == "name" && $6 == "version" { print $4 }'
}

# clean_crates "NAMES" [CARGO OPTION...]
clean_crates() {
  local name packages=()
  for name in $1; do packages+=(--package "$name"); done
  # With no package, cargo would remove the whole build.
  ((${#packages[@]} > 0)) || return 0
  CARGO_TARGET_DIR=$target_dir cargo_in_fuzz clean --quiet "${packages[@]}" "${@:2}" >&2 ||
    die "cannot clean $target_dir"
}

# Cargo goes by modification times, and would take another checkout's build of our crates for fresh.
forget_own_crates() {
  say "$target_dir was last used by another checkout: rebuilding the fuzzer's own crates"
  local own
  own=$(workspace_members) || die "cargo cannot read fuzz/Cargo.toml"
  clean_crates "$own"
  clean_crates "$own" --release --target "$host"
}

# Cargo does not notice that the wrapper now passes other flags.
forget_target() {
  say "scripts/rustc-wrapper has changed: rebuilding Lance"
  CARGO_TARGET_DIR=$target_dir cargo_in_fuzz clean --quiet --release --target "$host" >&2 ||
    die "cannot clean $target_dir"
}

# Sets cli to the path of the command, building it unless LANCE_FUZZ_CLI names one.
provide_cli() {
  cli=${LANCE_FUZZ_CLI:-}
  if [[ -z $cli ]]; then
    prepare_cargo
    cli=$target_dir/debug/lance-fuzz
    [[ -e $cli ]] || say "building the lance-fuzz command, which takes a minute or two"
    # The default feature would build it again whenever any file in fuzz/ changes.
    cargo_in_fuzz build --quiet --no-default-features -p lance-fuzz-cli >&2 ||
      die "the lance-fuzz command does not build"
  fi
  [[ -f $cli && -x $cli ]] || die "$cli is not a program"
}

# Sets target to the path of dataset_ops, building it unless LANCE_FUZZ_TARGET names one.
provide_target() {
  target=${LANCE_FUZZ_TARGET:-}
  if [[ -z $target ]]; then
    prepare_cargo
    ensure_checkout_is_linked
    install_build_tools
    when_changed wrapper "$(cksum <"$fuzz_dir/scripts/rustc-wrapper")" forget_target
    target=$target_dir/$host/release/dataset_ops
    [[ -e $target ]] ||
      say "building Lance with coverage into $target_dir: about 45 minutes on 2 cores, once"
    build_what_compiles dataset_ops || die "the dataset_ops target does not build"
  fi
  [[ -f $target && -x $target ]] || die "$target is not a program"
  [[ $target == /* ]] || target=$PWD/$target
}

fetch_protoc() {
  [[ -z ${PROTOC:-} ]] || die "PROTOC is $PROTOC, which cannot compile google/protobuf/empty.proto"
  local folder=$target_dir/protoc paths
  [[ -d $folder ]] || say "found no working protoc: fetching the one in the crate protoc-bin-vendored"
  paths=$(CARGO_TARGET_DIR=$folder cargo_in_fuzz run --quiet --locked \
    --manifest-path scripts/protoc/Cargo.toml) || paths=
  export PROTOC=${paths%$'\n'*} PROTOC_INCLUDE=${paths#*$'\n'}
  has_working_protoc || lacks protoc "protobuf-compiler libprotobuf-dev"
}

install_build_tools() {
  has c++ || lacks "a C++ compiler" build-essential
  has_working_protoc || fetch_protoc
  if ! cargo_in_fuzz fuzz --version >/dev/null 2>&1; then
    say "installing cargo-fuzz $CARGO_FUZZ_VERSION with cargo install, which takes a minute or two"
    cargo_in_fuzz install cargo-fuzz --version "$CARGO_FUZZ_VERSION" --locked >&2 ||
      die "could not install cargo-fuzz"
  fi
}
