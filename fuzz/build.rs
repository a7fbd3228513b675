// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tells the driver what it is made of: which Lance, which sources, and which areas it lacks.
//!
//! It has no dependencies, since one could change the features that Lance is compiled with.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The folders whose code decides what a case does and how it is judged.
const SOURCES: [&str; 6] = [
    "src",
    "fuzz_targets",
    "macros/src",
    "model/src",
    "protocol/src",
    "decode/src",
];
/// Names Lance's commit where git cannot, as in an exported tree.
const COMMIT_VAR: &str = "LANCE_FUZZ_COMMIT";
/// A folder with the compiler's error for each area that is left out, in a file of its name.
const ERRORS_VAR: &str = "LANCE_FUZZ_AREA_ERRORS";

fn main() -> Result<(), Box<dyn Error>> {
    let lock = read(Path::new("Cargo.lock"))?;
    let crates = lance_crates(&lock);
    let lance = crates.iter().find(|locked| locked.name == "lance");
    let lance = lance.ok_or("Cargo.lock does not list lance")?;
    let major: u32 = lance.version.split('.').next().unwrap_or("").parse()?;
    let (source, commit) = origin(lance, &crates);
    let commit = variable(COMMIT_VAR).or(commit);
    let missing = missing_areas()?;

    for (name, is_set) in [
        ("lance_from_15", major >= 15),
        ("lacks_areas", !missing.is_empty()),
    ] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if is_set {
            println!("cargo::rustc-cfg={name}");
        }
    }
    // With an address for each of millions of edges, relocating the program would slow each start.
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    let mut code = String::new();
    writeln!(code, "const LANCE_SOURCE: &str = {source:?};")?;
    writeln!(code, "const LANCE_COMMIT: Option<&str> = {commit:?};")?;
    writeln!(code, "const FUZZER: &str = \"{:016x}\";", digest()?)?;
    writeln!(code, "const MISSING: &[(&str, &str)] = &{missing:?};")?;
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    Ok(fs::write(folder.join("build_info.rs"), code)?)
}

fn watch(path: &Path) {
    // Cargo would run this script every time for a path that is not there.
    if path.exists() {
        println!("cargo::rerun-if-changed={}", path.display());
    }
}

fn read(path: &Path) -> Result<String, String> {
    watch(path);
    fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))
}

fn variable(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// An entry of the lock file, which Cargo has brought up to date before this script runs.
struct Locked<'a> {
    name: &'a str,
    version: &'a str,
    /// A crate that is taken by path has none.
    source: Option<&'a str>,
}

fn lance_crates(lock: &str) -> Vec<Locked<'_>> {
    let entries = lock
        .split("\n\n")
        .filter(|text| text.contains("[[package]]"));
    let entries = entries.filter_map(|entry| {
        let value = |key: &str| {
            let mut lines = entry.lines();
            lines.find_map(|line| line.strip_prefix(key)?.split('"').nth(1))
        };
        Some(Locked {
            name: value("name =")?,
            version: value("version =")?,
            source: value("source ="),
        })
    });
    let is_lance = |name: &str| name == "fsst" || name.starts_with("lance");
    entries
        .filter(|locked| is_lance(locked.name) && !locked.name.starts_with("lance-fuzz"))
        .collect()
}

/// Where Lance comes from, in words that hold no path, and its commit if that is known.
fn origin(lance: &Locked<'_>, crates: &[Locked<'_>]) -> (&'static str, Option<String>) {
    let root = Path::new("..");
    let is_patched = crates.iter().any(|locked| locked.source.is_none());
    match lance.source {
        None if root.join("rust/lance/Cargo.toml").is_file() => ("checkout", head(root)),
        Some(source) if !is_patched => match source.strip_prefix("git+") {
            Some(url) => ("git", url.rsplit('#').next().map(str::to_owned)),
            None => ("published crate", published_commit(lance.version)),
        },
        _ => ("patched crates", None),
    }
}

fn head(root: &Path) -> Option<String> {
    // Without this, an exported tree would get the commit of a repository around it.
    fs::metadata(root.join(".git")).ok()?;
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        let output = git.current_dir(root).arg("--no-optional-locks").args(args);
        let output = output.output().ok().filter(|ran| ran.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let branch = git(&["symbolic-ref", "--quiet", "HEAD"]);
    for name in ["HEAD", "logs/HEAD"].into_iter().chain(branch.as_deref()) {
        watch(&root.join(git(&["rev-parse", "--git-path", name])?));
    }
    watch(&root.join("rust"));
    watch(&root.join("protos"));
    let commit = git(&["rev-parse", "--verify", "HEAD"])?;
    match git(&["status", "--porcelain", "--", "rust", "protos"])?.is_empty() {
        true => Some(commit),
        false => Some(format!("{commit}-dirty")),
    }
}

/// `cargo publish` notes the commit in a file of the crate.
fn published_commit(version: &str) -> Option<String> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")))?;
    let mut registries = fs::read_dir(home.join("registry/src")).ok()?.flatten();
    let file = format!("lance-{version}/.cargo_vcs_info.json");
    let info =
        registries.find_map(|registry| fs::read_to_string(registry.path().join(&file)).ok())?;
    let (_, rest) = info.split_once("\"sha1\"")?;
    rest.split('"').nth(1).map(str::to_owned)
}

/// Each feature that is off, with the reason.
fn missing_areas() -> Result<Vec<(String, String)>, String> {
    let manifest = read(Path::new("Cargo.toml"))?;
    let table = manifest.lines().skip_while(|line| *line != "[features]");
    let table = table.skip(1).take_while(|line| !line.starts_with('['));
    let areas = table.filter_map(|line| Some(line.split_once(" = [")?.0));
    let is_on =
        |area: &str| env::var_os(format!("CARGO_FEATURE_{}", area.to_uppercase())).is_some();
    let missing = areas.filter(|area| *area != "default" && !is_on(area));
    let with_reason = missing.map(|area| {
        let file = variable(ERRORS_VAR).map(|folder| Path::new(&folder).join(area));
        let reason = match file {
            Some(file) => read(&file)?,
            None => "its cargo feature was turned off".to_owned(),
        };
        Ok((area.to_owned(), reason.trim_end().to_owned()))
    });
    with_reason.collect()
}

/// FNV-1a over names and contents, which no folder or toolchain changes.
fn digest() -> io::Result<u64> {
    let mut files = Vec::new();
    for folder in SOURCES.map(Path::new) {
        watch(folder);
        list_sources(folder, &mut files)?;
    }
    files.sort();
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for file in files {
        let parts = [file.as_os_str().as_encoded_bytes(), &fs::read(&file)?, &[]].join(&0);
        for byte in parts {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
    }
    Ok(hash)
}

fn list_sources(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            list_sources(&path, files)?;
        } else if path.is_file() && path.extension().is_some_and(|kind| kind == "rs") {
            files.push(path);
        }
    }
    Ok(())
}
