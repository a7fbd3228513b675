// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! libFuzzer's command line: what it asks for, and the defaults that text cases need.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use lance_fuzz_model::base::limits::MAX_FILE_BYTES;

use super::{give_up, or_give_up};

fn arguments() -> impl Iterator<Item = String> {
    let arguments = std::env::args_os().skip(1);
    arguments.map(|argument| argument.to_string_lossy().into_owned())
}

/// The value of `-name=value`. The last one counts.
pub fn value(name: &str) -> Option<String> {
    let prefix = format!("-{name}=");
    arguments()
        .filter_map(|argument| Some(argument.strip_prefix(&prefix)?.to_owned()))
        .last()
}

/// The inputs that were given by name, and not as a corpus folder.
pub fn named_files() -> Vec<PathBuf> {
    let files =
        arguments().filter(|argument| !argument.starts_with('-') && Path::new(argument).is_file());
    files.map(PathBuf::from).collect()
}

/// libFuzzer has no other way to set defaults. Its own `-max_len` would cut cases short, hit
/// counts are mostly scheduling noise, the entropic schedule takes time quadratic in the edges,
/// the watchdog reports memory with the step that used it, and new functions would be listed by
/// their bare addresses.
pub fn restart_with_defaults() {
    let defaults = [
        ("max_len", MAX_FILE_BYTES),
        ("use_counters", 0),
        ("entropic", 0),
        ("rss_limit_mb", 0),
        ("detect_leaks", 0),
        ("print_funcs", 0),
    ];
    let missing = defaults.iter().filter(|(name, _)| value(name).is_none());
    let missing = Vec::from_iter(missing.map(|(name, value)| format!("-{name}={value}")));
    if missing.is_empty() {
        return;
    }
    let context = "cannot restart with libFuzzer's flags";
    let mut own = Command::new(or_give_up(context, std::env::current_exe()));
    let error = own.args(missing).args(std::env::args_os().skip(1)).exec();
    give_up(format_args!("{context}: {error}"));
}
