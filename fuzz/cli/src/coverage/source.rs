// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Decides which source files are Lance's, and names them the same on every machine.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml_edit::DocumentMut;

/// How often each line with code on it ran, by its number from 1.
pub type Counts = BTreeMap<usize, u64>;

pub struct Source {
    pub path: PathBuf,
    pub package: String,
    /// Such as `lance-io/src/lib.rs`, or `lance-file/generated/lance.file.rs`.
    pub name: String,
    pub text: String,
    pub counts: Counts,
}

impl Source {
    /// `None` for a file of the fuzzer, or of another project.
    pub fn read(path: PathBuf, counts: Counts) -> Result<Option<Self>> {
        let (package, inside) = match generated(&path).or_else(|| written(&path)) {
            Some((package, inside)) if is_lance(&package) => (package, inside),
            // With its manifest gone, a file of Lance would drop out of the total unnoticed.
            _ if !path.exists() && path.iter().filter_map(|it| it.to_str()).any(is_lance) => {
                Default::default()
            }
            _ => return Ok(None),
        };
        let text = fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}, a source of the target", path.display()))?;
        Ok(Some(Self {
            name: format!("{package}/{}", inside.display()),
            path,
            package,
            text,
            counts,
        }))
    }
}

/// `scripts/coverage-wrapper` gives counters to the same crates.
fn is_lance(package: &str) -> bool {
    let mut words = package.split('-');
    match words.next() {
        Some("lance") => words.next() != Some("fuzz"),
        first => first == Some("fsst"),
    }
}

/// Cargo has a build script write into `build/PACKAGE-HASH/out/`.
fn generated(path: &Path) -> Option<(String, PathBuf)> {
    path.ancestors().find_map(|out| {
        let unit = out.parent().filter(|_| out.ends_with("out"))?;
        unit.parent().filter(|it| it.ends_with("build"))?;
        let (package, _) = unit.file_name()?.to_str()?.rsplit_once('-')?;
        let inside = Path::new("generated").join(path.strip_prefix(out).ok()?);
        Some((package.to_owned(), inside))
    })
}

/// The nearest manifest above a file names its package.
fn written(path: &Path) -> Option<(String, PathBuf)> {
    path.ancestors().find_map(|folder| {
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).ok()?;
        let manifest: DocumentMut = manifest.parse().ok()?;
        let package = manifest.get("package")?.get("name")?.as_str()?;
        Some((package.to_owned(), path.strip_prefix(folder).ok()?.into()))
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::files;

    fn name(package: &str, folder: &str, file: &str) -> Option<String> {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join(folder);
        let manifest = format!("[package]\nname = {package:?}");
        files::write(&folder.join("Cargo.toml"), manifest).unwrap();
        files::write(&folder.join(file), "").unwrap();
        let source = Source::read(folder.join(file), Counts::new()).unwrap();
        source.map(|it| it.name)
    }

    #[rstest]
    #[case(
        "lance-io",
        "registry/lance-io-14.0.2",
        "src/a.rs",
        Some("lance-io/src/a.rs")
    )]
    #[case("fsst", "rust/compression/fsst", "src/a.rs", Some("fsst/src/a.rs"))]
    #[case("lance-fuzz", "lance/fuzz", "src/a.rs", None)]
    #[case("lance-fuzz-model", "lance/fuzz/model", "src/a.rs", None)]
    #[case("tokio", "lance/vendor/tokio", "src/a.rs", None)]
    #[case("lancelot", "lancelot", "src/a.rs", None)]
    #[case(
        "lance-fuzz",
        "fuzz",
        "build/lance-file-0f/out/a.rs",
        Some("lance-file/generated/a.rs")
    )]
    #[case("lance", "lance", "build/substrait-0f/out/a.rs", None)]
    fn a_file_goes_by_its_package(
        #[case] package: &str,
        #[case] folder: &str,
        #[case] file: &str,
        #[case] expected: Option<&str>,
    ) {
        assert_eq!(name(package, folder, file).as_deref(), expected);
    }

    #[test]
    fn a_missing_file_is_an_error_only_if_it_is_lances() {
        let read = |path: &str| Source::read(path.into(), Counts::new());
        assert!(read("/rustc/0f/library/core/src/a.rs").unwrap().is_none());
        let error = read("/gone/lance-io-14.0.2/src/a.rs").err().unwrap();
        assert!(error.to_string().contains("a source of the target"));
    }
}
