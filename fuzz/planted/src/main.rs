// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `plant FOLDER` rewrites the copies of Lance's crates in FOLDER, so that each holds bugs that an
//! environment variable switches on singly (mutant schemata), and lists them there.
//!
//! cargo-mutants builds once for each bug, and cargo-gamma runs only `cargo test` and keeps its
//! engine private. So the bugs are placed here.

mod sites;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use lance_fuzz_protocol::planted::{LIST_FILE, PlantedBug};

use self::sites::Site;

const BUGS: usize = 400;

/// A source file, by its path from the crate's name on.
struct Source {
    name: String,
    text: String,
    sites: Vec<Site>,
}

/// Reads a module's file, and the files of the modules that every build of it has.
fn read_module(root: &Path, file: &Path, folder: &Path, sources: &mut Vec<Source>) -> Result<()> {
    let text = fs_err::read_to_string(root.join(file))?;
    let name = file.display().to_string();
    let syntax = syn::parse_file(&text).with_context(|| format!("{name} is not Rust"))?;
    if sites::is_conditional(&syntax.attrs) {
        return Ok(());
    }
    let sites = sites::find(&text, &syntax);
    sources.push(Source { name, text, sites });
    for item in &syntax.items {
        if let syn::Item::Mod(module) = item
            && module.content.is_none()
            && !sites::is_conditional(&module.attrs)
        {
            let folder = folder.join(module.ident.to_string());
            let files = [folder.with_extension("rs"), folder.join("mod.rs")];
            if let Some(file) = files.iter().find(|file| root.join(file).exists()) {
                read_module(root, file, &folder, sources)?;
            }
        }
    }
    Ok(())
}

/// At most one bug a function. They are drawn by a hash of their code and not of their line, so
/// most stay in a new release of Lance.
fn choose(sources: &[Source], count: usize) -> Vec<(&Source, &Site)> {
    let sites = sources.iter();
    sites
        .flat_map(|source| source.sites.iter().map(move |site| (source, site)))
        .sorted_by_cached_key(|(source, site)| {
            let code = &source.text[site.bytes.clone()];
            let key = [&source.name, &site.function, site.change, code].join("\n");
            sha1_smol::Sha1::from(key).digest().bytes()
        })
        .unique_by(|(source, site)| (&source.name, &site.function))
        .take(count)
        .collect()
}

fn plant(root: &Path, count: usize) -> Result<Vec<PlantedBug>> {
    let mut sources = Vec::new();
    for entry in fs_err::read_dir(root)? {
        let folder = Path::new(&entry?.file_name()).join("src");
        read_module(root, &folder.join("lib.rs"), &folder, &mut sources)?;
    }
    let chosen = choose(&sources, count);
    ensure!(chosen.len() == count, "only {} bugs fit", chosen.len());
    for source in &sources {
        let own = chosen.iter().enumerate();
        let own = own.filter(|(_, (of, _))| of.name == source.name);
        let insertions = own.flat_map(|(number, (_, site))| {
            let before = site.before.replace(sites::NUMBER, &number.to_string());
            [
                (site.bytes.start, before),
                (site.bytes.end, site.after.clone()),
            ]
        });
        let mut text = source.text.clone();
        for (at, insertion) in insertions.sorted().rev() {
            text.insert_str(at, &insertion);
        }
        fs_err::write(root.join(&source.name), text)?;
    }
    let bugs = chosen.iter().enumerate();
    let bugs = bugs.map(|(number, (source, site))| PlantedBug {
        number,
        file: source.name.clone(),
        line: site.line,
        function: site.function.clone(),
        function_lines: site.function_lines.clone(),
        change: site.change.to_owned(),
    });
    Ok(bugs.collect())
}

fn main() -> Result<()> {
    let root = std::env::args_os().skip(1).exactly_one().ok();
    let root = PathBuf::from(root.context("usage: plant FOLDER")?);
    let list = serde_json::to_string_pretty(&plant(&root, BUGS)?)?;
    Ok(fs_err::write(root.join(LIST_FILE), list)?)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use lance_fuzz_protocol::planted::{REACHED_VAR, SLOTS, SWITCH_VAR};

    use super::*;

    /// Each function has room for one kind of bug. The rest has room for none.
    const LIB: &str = r#"mod inner;
#[cfg(test)]
mod tests;
const fn constant(a: u8) -> u8 { a + 1 }
fn bound(a: u8) -> bool { a < 3 }
fn both(a: bool, b: bool) -> bool { a && b }
fn either(a: bool, b: bool) -> bool { a || b }
fn next(a: u8) -> u8 { a + 1 }
fn pair() -> [u8; 1 + 1] { [0; 1 + 1] }
fn refuses(a: u8) -> Result<u8, u8> { if a > 9 { return Err(a); } Ok(a) }
fn main() {
    let _ = (constant(0), pair(), refuses(0));
    println!("{:?}", (bound(3), both(true, false), either(false, true), next(1), inner::all()));
}"#;
    const INNER: &str = "pub fn all() -> (u8, Vec<u8>, u8) { (branch(true), pushed(), first()) }
fn branch(a: bool) -> u8 { if a { 1 } else { 2 } }
fn pushed() -> Vec<u8> { let mut all = vec![]; all.push(1); all }
fn first() -> u8 { for at in 0..2 { return at; } 9 }";

    fn succeed(command: &mut Command) -> String {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    fn each_bug_changes_the_result_only_when_it_is_on() {
        let [root, build] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let source = root.path().join("toy/src");
        fs_err::create_dir_all(&source).unwrap();
        for (name, text) in [("lib.rs", LIB), ("inner.rs", INNER), ("tests.rs", INNER)] {
            fs_err::write(source.join(name), text).unwrap();
        }
        assert_eq!(
            plant(root.path(), 8).unwrap_err().to_string(),
            "only 7 bugs fit"
        );
        let bugs = plant(root.path(), 7).unwrap();
        let bound = bugs.iter().find(|bug| bug.function == "bound").unwrap();
        assert_eq!((&*bound.file, bound.line), ("toy/src/lib.rs", 5));

        let rustc = |file: &Path, args: &str| {
            let mut rustc = Command::new("rustc");
            rustc
                .current_dir(&build)
                .arg(file)
                .args(["--edition=2024", "--cap-lints=allow"]);
            succeed(rustc.args(args.split(' ')))
        };
        rustc(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime.rs"),
            "--crate-type=rlib --crate-name=planted",
        );
        rustc(
            &source.join("lib.rs"),
            "--extern planted=libplanted.rlib -o toy",
        );
        let (toy, reached) = (build.path().join("toy"), build.path().join("reached"));
        fs_err::write(&reached, "").unwrap();
        let right = succeed(Command::new(&toy).env(REACHED_VAR, &reached));
        assert_eq!(right, "(false, false, true, 2, (1, [1], 0))\n");
        assert_eq!(
            fs_err::read(&reached).unwrap(),
            [vec![1; 7], vec![0; 2 * SLOTS - 7]].concat()
        );
        let with =
            |bug: &PlantedBug| succeed(Command::new(&toy).env(SWITCH_VAR, bug.number.to_string()));
        assert!(bugs.iter().map(with).chain([right]).all_unique());

        let mut slots = [0; 2 * SLOTS];
        slots[SLOTS + bound.number] = 1;
        fs_err::write(&reached, slots).unwrap();
        assert_eq!(
            succeed(Command::new(&toy).env(REACHED_VAR, &reached)),
            with(bound)
        );
    }
}
