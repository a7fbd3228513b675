#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
#
# Sourced after setup.sh, by the builds that compile Lance's crates another way and share the rest.
# shellcheck disable=SC2154 # setup.sh sets fuzz_dir and host.

forget_lance() {
  local linked
  linked=$(cargo_in_fuzz tree --edges normal --prefix none --color never) ||
    die "cargo cannot resolve fuzz/Cargo.toml"
  clean_crates "$(awk '$1 ~ /^(lance|fsst)(-|$)/ { print $1 }' <<<"$linked" | sort -u)" \
    --release --target "$host"
}

# Cargo notices neither another wrapper nor that its folder has moved. So it takes a copy of the
# fuzzing build for fresh, and compiles only the crates that are cleaned out of it.
copy_dependencies() {
  local fuzzing=$1 part
  say "copying Lance's dependencies from $fuzzing"
  rm -rf "$target_dir.part"
  for part in release "$host/release"; do
    [[ -d $fuzzing/$part ]] || continue
    mkdir -p "$target_dir.part/$part"
    cp -Rp "$fuzzing/$part/." "$target_dir.part/$part" || die "cannot copy $fuzzing/$part"
  done
  [[ ! -f $fuzzing/lance-fuzz-wrapper.stamp ]] || cp "$fuzzing/lance-fuzz-wrapper.stamp" "$target_dir.part"
  target_dir=$target_dir.part forget_lance
  mv "$target_dir.part" "$target_dir"
}

# enter_side_build NAME: moves target_dir to that folder inside the fuzzing build's.
enter_side_build() {
  ensure_checkout_is_linked
  install_build_tools
  local fuzzing=$target_dir
  target_dir=$fuzzing/$1
  [[ -d $target_dir || ! -d $fuzzing/$host/release ]] || copy_dependencies "$fuzzing"
  mkdir -p "$target_dir" || die "cannot create $target_dir"
  when_changed checkout "$fuzz_dir" forget_own_crates
  when_changed wrapper "$(cksum <"$fuzz_dir/scripts/rustc-wrapper")" forget_target
}
