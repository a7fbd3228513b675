// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Lance's source files with the count of each line, named the same on every machine.

use std::ops::RangeInclusive;

use super::report::Lines;
use crate::commands::adopt::checkout::{manifest, package_name};
use crate::functions;
use crate::prelude::*;

pub struct Source {
    pub path: PathBuf,
    pub package: String,
    /// Such as `lance-io/src/lib.rs`, or `lance-file/generated/lance.file.rs`.
    pub name: String,
    /// How often each line with code on it ran, by its number from 1.
    pub counts: BTreeMap<usize, u64>,
}

#[derive(Serialize)]
pub struct Function<'a> {
    /// With its type or trait, if it has one.
    name: String,
    file: &'a str,
    line: usize,
    pub lines: Lines,
}

/// Lance's files among those of an LCOV report, in order of name.
pub fn from_lcov(lcov: &str) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for record in lcov.split("end_of_record") {
        let values = |key| record.lines().flat_map(move |line| line.strip_prefix(key));
        let counts = values("DA:").map(|line| {
            let (number, count) = line.split_once(',')?;
            number.parse().ok().zip(count.parse().ok())
        });
        let counts: BTreeMap<_, _> =
            (counts.collect::<Option<_>>()).context("LCOV is malformed")?;
        if let Some(path) = values("SF:").next().filter(|_| !counts.is_empty())
            && let Some((package, name)) = package_and_name(Path::new(path))?
        {
            sources.push(Source {
                path: path.into(),
                package,
                name,
                counts,
            });
        }
    }
    ensure!(!sources.is_empty(), "the target counts no line of Lance");
    sources.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(sources)
}

impl Source {
    pub fn to_lcov(&self) -> String {
        let line = |(number, count)| format!("DA:{number},{count}");
        let (path, lines) = (self.path.display(), self.counts.iter().map(line).join("\n"));
        let Lines { covered, total } = Lines::of(self.counts.values());
        format!("SF:{path}\n{lines}\nLF:{total}\nLH:{covered}\nend_of_record\n")
    }

    /// To LLVM, each closure, async body and generic instance is a function of its own, so the
    /// functions come from the source. No total depends on them, so a file may fail to parse.
    pub fn functions(&self) -> Vec<Function<'_>> {
        let text = std::fs::read_to_string(&self.path).unwrap_or_default();
        let function = |(name, span): (String, RangeInclusive<usize>)| Function {
            name,
            file: &self.name,
            line: *span.start(),
            lines: Lines::of(self.counts.range(span).map(|(_, count)| count)),
        };
        functions::of(&text)
            .into_iter()
            .flatten()
            .map(function)
            .collect()
    }
}

/// `None` for a file of the fuzzer, or of another project.
fn package_and_name(path: &Path) -> Result<Option<(String, String)>> {
    // With its manifest gone too, a file of Lance would drop out of the total unnoticed.
    let is_lost = !path.exists() && path.iter().filter_map(|part| part.to_str()).any(is_lance);
    ensure!(!is_lost, "{path:?}, a source of the target, is missing");
    let found = generated(path).or_else(|| written(path));
    let found = found.filter(|(package, _)| is_lance(package));
    Ok(found.map(|(package, inside)| (package.clone(), format!("{package}/{}", inside.display()))))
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
        unit.parent().filter(|folder| folder.ends_with("build"))?;
        let (package, _) = unit.file_name()?.to_str()?.rsplit_once('-')?;
        let inside = Path::new("generated").join(path.strip_prefix(out).ok()?);
        Some((package.to_owned(), inside))
    })
}

/// The nearest manifest above a file names its package.
fn written(path: &Path) -> Option<(String, PathBuf)> {
    path.ancestors().find_map(|folder| {
        let package = package_name(&manifest(&folder.join("Cargo.toml")).ok()?)?.to_owned();
        Some((package, path.strip_prefix(folder).ok()?.into()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files;

    /// Writes a package with one file, whose every line has run, and reads it back.
    fn source(root: &Path, package: &str, file: &str, code: &str) -> Option<Source> {
        let manifest = format!("[package]\nname = {package:?}");
        files::write(&root.join("Cargo.toml"), manifest).unwrap();
        files::write(&root.join(file), code).unwrap();
        let counts = (1..9).map(|line| format!("DA:{line},1\n")).join("");
        let lcov = format!("SF:{}\n{counts}", root.join(file).display());
        from_lcov(&lcov).ok()?.pop()
    }

    #[test]
    fn a_file_goes_by_its_package() {
        let root = tempfile::tempdir().unwrap();
        let name = |package, file| {
            let folder = root.path().join("lance").join(package);
            source(&folder, package, file, "").map(|source| source.name)
        };
        assert_eq!(name("lance-io", "src/a.rs").unwrap(), "lance-io/src/a.rs");
        assert_eq!(name("fsst", "src/a.rs").unwrap(), "fsst/src/a.rs");
        for other in ["lance-fuzz", "lance-fuzz-model", "tokio", "lancelot"] {
            assert_eq!(name(other, "src/a.rs"), None);
        }
        let generated = name("lance-fuzz", "build/lance-file-0f/out/a.rs");
        assert_eq!(generated.unwrap(), "lance-file/generated/a.rs");
        assert_eq!(name("lance", "build/substrait-0f/out/a.rs"), None);

        let read = |path| package_and_name(Path::new(path));
        assert!(read("/rustc/0f/library/core/src/a.rs").unwrap().is_none());
        let error = read("/gone/lance-io-14.0.2/src/a.rs").unwrap_err();
        assert!(error.to_string().contains("a source of the target"));
    }

    #[test]
    fn a_function_has_its_closures_and_its_owner() {
        let code = "impl<T> pb::Plan<T> {\n async fn run() {\n spawn(|| 1);\n }}\n\
                    trait Named { fn name();\n fn short() {} }\n mod inner { fn free() {} }";
        let root = tempfile::tempdir().unwrap();
        let source = source(root.path(), "lance", "a.rs", code).unwrap();
        let found = source.functions().into_iter();
        let mut found =
            found.map(|item| format!("{} {} {}", item.name, item.line, item.lines.total));
        assert_eq!(
            found.join(", "),
            "Plan::run 2 3, Named::short 6 1, free 7 1"
        );
    }
}
