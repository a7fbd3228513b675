// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A stand-in for the Lance monorepo, assembled from the crates that the fuzzer links.
//!
//! The manifests are written from what `cargo metadata` says of those crates, and the sources are
//! links to theirs. The root has each setting of Lance's that reaches into `fuzz/`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use toml_edit::{Array, DocumentMut, InlineTable, Item, value};

use crate::sandbox::{Ran, Sandbox, checkout, list};

const ROOT_CONFIG: &str = "[profile.release]\nlto = \"fat\"\ncodegen-units = 1\n\n\
    [target.x86_64-unknown-linux-gnu]\nrustflags = [\"-C\", \"target-cpu=haswell\"]\n";
const ROOT_IGNORE: &str = "bin/\nlogs\nbuild/\ndist/\ntarget\n*.lance\n*.out\n*.d\n.cargo/config\n";
const ROOT_MANIFEST: &str = r#"
[workspace]
exclude = ["python", "java/lance-jni", "vendor"]
resolver = "3"

[profile.ci]
inherits = "dev"

[profile.ci.package."*"]
debug-assertions = false
"#;

static LINKED: LazyLock<Value> = LazyLock::new(|| metadata(&checkout(), &[]));

/// Run from `folder`, so that its `.cargo/config.toml` counts.
pub fn metadata(folder: &Path, options: &[&str]) -> Value {
    let mut cargo = Command::new("cargo");
    cargo.args(["metadata", "--format-version=1"]);
    cargo.arg("--filter-platform=host-tuple");
    cargo.args(options).current_dir(folder);
    Ran::of(&mut cargo).exits(0).json()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The packages that live in Lance's repository.
pub fn lance_crates(metadata: &Value) -> Vec<&Value> {
    let is_lances = |package: &&Value| {
        let name = text(&package["name"]);
        let is_elsewhere = name.starts_with("lance-fuzz") || name.ends_with("reqwest-client");
        (name.starts_with("lance") && !is_elsewhere) || name == "fsst"
    };
    let packages = list(&metadata["packages"]).iter();
    packages.filter(is_lances).collect()
}

pub fn linked_version() -> &'static str {
    let mut crates = lance_crates(&LINKED).into_iter();
    text(&crates.find(|package| package["name"] == "lance").unwrap()["version"])
}

pub fn assemble(sandbox: &Sandbox, root: &str) {
    let write = |name: &str, contents: &str| sandbox.write(&format!("{root}/{name}"), contents);
    let mut workspace: DocumentMut = ROOT_MANIFEST.parse().unwrap();
    workspace["workspace"]["package"]["version"] = value(linked_version());
    let mut shared = toml_edit::Table::new();
    let mut members = Array::new();
    let crates = lance_crates(&LINKED);
    for package in &crates {
        let version = format!("={}", text(&package["version"]));
        let path = folder_of(package);
        let mut entry = InlineTable::from_iter([("version", &version), ("path", &path)]);
        entry.insert("default-features", false.into());
        shared[text(&package["name"])] = entry.into();
        members.push(path);
    }
    for (package, folder) in crates.iter().zip(&members) {
        let folder = folder.as_str().unwrap();
        let manifest = manifest(package, &mut shared);
        write(&format!("{folder}/Cargo.toml"), &manifest);
        let link = sandbox.path(root).join(folder).join("src");
        symlink(source_of(package).join("src"), link).unwrap();
    }
    workspace["workspace"]["members"] = value(members);
    workspace["workspace"]["dependencies"] = shared.into();
    write("Cargo.toml", &workspace.to_string());
    write("Cargo.lock", &lock(&crates));
    write("rust-toolchain.toml", "[toolchain]\nchannel = \"stable\"\n");
    write(".cargo/config.toml", ROOT_CONFIG);
    write(".gitignore", ROOT_IGNORE);
}

fn source_of(package: &Value) -> PathBuf {
    Path::new(text(&package["manifest_path"])).with_file_name("")
}

/// A published crate records where it was. Inside the monorepo, it still is there.
fn folder_of(package: &Value) -> String {
    let source = source_of(package);
    if let Ok(record) = fs::read(source.join(".cargo_vcs_info.json")) {
        let record: Value = serde_json::from_slice(&record).unwrap();
        return text(&record["path_in_vcs"]).to_owned();
    }
    let root = checkout().join("..").canonicalize().unwrap();
    source.strip_prefix(root).unwrap().display().to_string()
}

fn manifest(package: &Value, shared: &mut toml_edit::Table) -> String {
    let mut manifest = DocumentMut::new();
    for key in ["name", "version", "edition"] {
        manifest["package"][key] = value(text(&package[key]));
    }
    if package["version"] == linked_version() {
        manifest["package"]["version"] = InlineTable::from_iter([("workspace", true)]).into();
    }
    let is_macro = package["targets"][0]["kind"][0] == "proc-macro";
    manifest["lib"]["proc-macro"] = value(is_macro);
    for (name, parts) in package["features"].as_object().unwrap() {
        manifest["features"][name] = value(strings(parts));
    }
    for dependency in list(&package["dependencies"]) {
        let mut table = manifest.as_item_mut();
        if let Some(target) = dependency["target"].as_str() {
            table = &mut table["target"][target];
        }
        let kind = dependency["kind"].as_str().map(|kind| format!("{kind}-"));
        let renamed = dependency["rename"].as_str();
        let name = renamed.unwrap_or(text(&dependency["name"]));
        table[format!("{}dependencies", kind.unwrap_or_default())][name] =
            entry(dependency, shared);
    }
    manifest.to_string()
}

/// Inherits the version from the root, where the first crate that needs it declares it.
fn entry(dependency: &Value, shared: &mut toml_edit::Table) -> Item {
    let (name, version) = (text(&dependency["name"]), text(&dependency["req"]));
    let declared = shared.entry(name).or_insert_with(|| {
        let mut entry = InlineTable::from_iter([("version", version)]);
        entry.insert("default-features", false.into());
        entry.into()
    });
    let mut entry =
        match declared["version"].as_str() == Some(version) && dependency["rename"].is_null() {
            true => InlineTable::from_iter([("workspace", true)]),
            false => InlineTable::from_iter([("package", name), ("version", version)]),
        };
    entry.insert("features", strings(&dependency["features"]).into());
    let is = |key| (dependency[key] == true).into();
    entry.insert("optional", is("optional"));
    entry.insert("default-features", is("uses_default_features"));
    entry.into()
}

fn strings(values: &Value) -> Array {
    list(values).iter().map(text).collect()
}

/// The fuzzer's lock file, cut down to what Lance's would hold.
fn lock(crates: &[&Value]) -> String {
    let lock = fs::read_to_string(checkout().join("Cargo.lock")).unwrap();
    let mut lock: DocumentMut = lock.parse().unwrap();
    let packages = lock["package"].as_array_of_tables_mut().unwrap();
    let name = |package: &toml_edit::Table| package["name"].as_str().unwrap().to_owned();
    packages.retain(|package| !name(package).contains("fuzz"));
    for package in packages.iter_mut() {
        if crates.iter().any(|linked| linked["name"] == name(package)) {
            package.remove("source");
            package.remove("checksum");
        }
    }
    lock.to_string()
}
