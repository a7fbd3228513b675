// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `adopt`: installs `fuzz/` and the workflows into a Lance checkout, to fuzz the code there.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::Exit;
use crate::adopt::changes::{self, Action, Change};
use crate::adopt::checkout::Checkout;
use crate::adopt::dependencies::Followed;
use crate::adopt::{self, LOCK};
use crate::console::{Console, counted, note, shell_word};
use crate::files;
use crate::home::Home;
use crate::sources::{self, Sources, carried};

#[derive(clap::Args)]
pub struct Args {
    /// The root of a Lance checkout
    #[arg(value_name = "LANCE_CHECKOUT")]
    checkout: PathBuf,
    /// List the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// Replace files that were edited there. Crash files are kept even so
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let lance = Checkout::read(&args.checkout)?;
    // Not a checkout around the current folder, which may be the one to update.
    let home = Home::of_command()?;
    let mut sources = sources_of(&home)?;
    let followed = adopt::fit(&mut sources, &lance)?;
    let is_own =
        matches!(&home, Home::Checkout(fuzz) if files::is_same(fuzz, &lance.root.join("fuzz")));
    let changes = changes::plan(sources, &lance.root, is_own).context("nothing was changed")?;
    if !args.force {
        ensure_nothing_is_replaced(&changes)?;
    }
    if !args.dry_run {
        changes::apply(&changes, &lance.root)?;
        // So that even a first, bare `cargo fuzz` builds Lance's own choice of versions.
        if changes.iter().any(|change| change.path == Path::new(LOCK)) {
            seed_lock(&lance.root)?;
        }
    }
    if lance.has_patches() {
        note("warning: Lance's [patch] does not reach fuzz/: repeat it in fuzz/Cargo.toml");
    }
    let value = json!({ "dry_run": args.dry_run, "changes": changes, "dependencies": followed });
    console.result(&value, &text(args, &changes, &followed)?)?;
    Ok(Exit::Clean)
}

fn sources_of(home: &Home) -> Result<Sources> {
    match home {
        Home::Checkout(fuzz) => sources::of_checkout(fuzz),
        _ if carried::has_any() => Ok(carried::sources()),
        _ => bail!("an archive holds no sources: adopt from a checkout, or after `cargo install`"),
    }
}

fn ensure_nothing_is_replaced(changes: &[Change]) -> Result<()> {
    let differing = changes.iter().filter(|it| it.action == Action::Replace);
    let names: Vec<_> = differing.map(|it| it.path.to_string_lossy()).collect();
    ensure!(
        names.is_empty(),
        "nothing was changed, since these differ in the checkout; --force replaces them:\n  {}",
        names.join("\n  ")
    );
    Ok(())
}

fn seed_lock(root: &Path) -> Result<()> {
    let script = root.join("fuzz/scripts/seed-lock");
    let status = Command::new(&script).status();
    let status = status.with_context(|| format!("cannot run {}", script.display()))?;
    ensure!(status.success(), "{LOCK} could not be made");
    Ok(())
}

fn text(args: &Args, changes: &[Change], followed: &[Followed]) -> Result<String> {
    let mut text = String::new();
    for Change { action, path, .. } in changes {
        writeln!(text, "{action:<8} {}", path.display())?;
    }
    writeln!(text, "\nDependencies:")?;
    for Followed { name, follows } in followed {
        writeln!(text, "  {name:<18} {follows}")?;
    }
    let written = changes.iter().filter(|change| change.action.is_write());
    let root = args.checkout.display();
    let launcher = shell_word(&args.checkout.join("fuzz/lance-fuzz").to_string_lossy());
    match written.count() {
        0 => writeln!(text, "\nNothing to change in {root}")?,
        count if args.dry_run => writeln!(text, "\nWould change {}", counted(count, "file"))?,
        count => {
            let files = counted(count, "file");
            writeln!(text, "\nChanged {files}. To fuzz {root}: {launcher} run")?;
        }
    }
    Ok(text.trim_start().to_owned())
}
