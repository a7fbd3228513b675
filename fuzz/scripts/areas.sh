#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
#
# Part of setup.sh: builds the driver without the areas that do not compile against this Lance.
# An area is a feature in Cargo.toml. Its code is every file or folder of its name under src/.
# shellcheck disable=SC2154 # setup.sh sets fuzz_dir, root_dir and target_dir.

# The most lines of the compiler's errors that are kept for one area.
ERROR_LINES=40

# A line for each area: its name, then those that it needs.
list_areas() {
  awk '
    /^\[/ { is_inside = $0 == "[features]"; next }
    is_inside && $2 == "=" && $1 != "default" { gsub(/[]["=,]/, ""); print }
  ' "$fuzz_dir/Cargo.toml"
}

# A checksum of all that decides whether an area compiles.
sum_of_sources() {
  local path paths=()
  for path in "$fuzz_dir"/{Cargo.toml,Cargo.lock,build.rs,src,{macros,model,protocol,decode,heap}/src} \
    "$root_dir"/{Cargo.toml,rust,protos}; do
    [[ ! -e $path ]] || paths+=("$path")
  done
  {
    cargo_in_fuzz -vV
    echo "${RUSTFLAGS:-}"
    find "$fuzz_dir/scripts" "${paths[@]}" -type f -exec cksum {} + | sort
  } | cksum
}

# file_errors LOG FOLDER: files each compiler error under its area, without this machine's paths.
file_errors() {
  list_areas | FOLDER=$2 ROOT=$root_dir/ awk -v most="$ERROR_LINES" '
    function keep(line, at) {
      gsub(/[^ ]*\/registry\/src\/[^\/]*\//, "", line)
      if (at = index(line, ENVIRON["ROOT"]))
        line = substr(line, 1, at - 1) substr(line, at + length(ENVIRON["ROOT"]))
      if (++kept[area] <= most) print line >(ENVIRON["FOLDER"] "/" area)
    }
    FILENAME == "-" { is_area[$1]; next }
    { gsub(/\033\[[0-9;]*m/, "") }
    /^(error|warning|Error)/ { area = ""; message = /^error/ ? $0 : ""; next }
    # The first place that an error names is where it is.
    message != "" && $1 == "-->" {
      count = $2 ~ /^src\// ? split($2, parts, /[\/.]/) : 0
      for (at = 2; at <= count && area == ""; at++) if (parts[at] in is_area) area = parts[at]
      if (area != "") keep(message)
      message = ""
    }
    area != "" { keep($0) }
    $0 == "" { area = message = "" }
  ' - "$1"
}

# file_dependants FOLDER: an area goes with any that it needs.
file_dependants() {
  local area needs need
  while read -r area needs; do
    for need in $needs; do
      if [[ -e $1/$need && ! -e $1/$area ]]; then
        echo "it needs the area $need" >"$1/$area"
        file_dependants "$1"
      fi
    done
  done < <(list_areas)
}

# build_without FOLDER ARGUMENT...: leaves out the areas that have a file there.
build_without() {
  local area features=
  # Any other flag would make this a different build from a bare `cargo fuzz run dataset_ops`.
  if [[ -z $(ls "$1") ]]; then
    cargo_in_fuzz fuzz build "${@:2}"
    return
  fi
  while read -r area _; do
    [[ -e $1/$area ]] || features+=${features:+,}lance-fuzz/$area
  done < <(list_areas)
  LANCE_FUZZ_AREA_ERRORS=$1 cargo_in_fuzz fuzz build --no-default-features \
    ${features:+--features "$features"} "${@:2}"
}

# build_what_compiles ARGUMENT...: `cargo fuzz build`, again without each area that fails.
# What failed is remembered until a source changes. With wants_all_areas=true, nothing is left out.
build_what_compiles() {
  local errors=$target_dir/lance-fuzz-missing-areas stamp=$target_dir/lance-fuzz-areas.stamp
  local log=$target_dir/lance-fuzz-build.log missing
  if ${wants_all_areas:-false}; then
    cargo_in_fuzz fuzz build "$@" >&2
    return
  fi
  # Another launch would change the list under this one's build.
  {
    ! has flock || flock 9
    if [[ ! -f $stamp || $(<"$stamp") != "$(sum_of_sources)" ]]; then
      rm -rf "$errors" "$stamp"
    fi
    mkdir -p "$errors" || die "cannot create $errors"
    missing=$(cd "$errors" && echo *)
    until (set -o pipefail && build_without "$errors" "$@" 2>&1 | tee "$log" >&2) 9>&-; do
      file_errors "$log" "$errors"
      file_dependants "$errors"
      [[ $(cd "$errors" && echo *) != "$missing" ]] || return 1
      missing=$(cd "$errors" && echo *)
      sum_of_sources >"$stamp"
      say "building again, without the areas that do not compile against this Lance: $missing"
    done
  } 9>"$target_dir/lance-fuzz-areas.lock"
  [[ ! -f $stamp ]] || say "this build lacks the areas $missing. The errors are in $errors"
}
