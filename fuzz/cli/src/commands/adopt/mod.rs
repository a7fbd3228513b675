// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `adopt`: installs `fuzz/` and the workflows into a Lance checkout, to fuzz the code there.
//!
//! Whatever the monorepo needs is settled inside `fuzz/`. No file of Lance's is edited, so its own
//! builds stay as they were. Adopting sources that already fit changes nothing.

mod changes;
pub mod checkout;
mod dependencies;

use self::changes::{Action, Change, RECORD};
use self::checkout::Checkout;
use crate::home::Home;
use crate::prelude::*;
use crate::sources::{self, Source, Sources, listing};
use crate::{bug_list, process};

/// In the monorepo, `scripts/seed-lock` makes it and git ignores it.
const LOCK: &str = "fuzz/Cargo.lock";
/// Our lock file under the name that `scripts/seed-lock` reads, for the crates that Lance lacks.
const PINNED: &str = "fuzz/pinned.lock";

const IGNORE_LOCK: &str = "\
# scripts/seed-lock makes it from Lance's own, so a release never leaves it stale.
/Cargo.lock
";

/// Not in the file from the start, since Cargo rebuilds everything when a default is spelled out.
const UNDO_ROOT_PROFILE: &str = "
# Cargo's defaults. Lance's ../.cargo/config.toml asks for fat LTO and one codegen unit.
[profile.release]
lto = false
codegen-units = 16
";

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

pub fn run(args: &Args) -> Result<ExitCode> {
    let (root, fuzz) = (&args.checkout, args.checkout.join("fuzz"));
    let not_lance = || format!("{} is not the root of a Lance checkout", root.display());
    let lance = Checkout::read(root).with_context(not_lance)?;
    // Not a checkout around the current folder, which may be the one to update.
    let (mut sources, is_own) = match Home::of_command()? {
        Home::Checkout(own) => (sources::of_checkout(&own)?, files::is_same(&own, &fuzz)),
        _ if sources::ARE_EMBEDDED => (sources::embedded(), false),
        _ => bail!("an archive holds no sources: adopt from a checkout, or after `cargo install`"),
    };
    for name in listing::WORKFLOWS {
        text_of(&sources, name)?;
    }
    // The sources may be those of another checkout, whose record says nothing about this one.
    sources.remove(Path::new(RECORD));
    if let Some(lock) = sources.remove(Path::new(LOCK)) {
        sources.insert(PINNED.into(), lock);
        append(&mut sources, "fuzz/.gitignore", IGNORE_LOCK)?;
        append(&mut sources, "fuzz/.cargo/config.toml", UNDO_ROOT_PROFILE)?;
    }
    let dependencies = dependencies::point_at(&lance, &mut sources)?;
    let changes = changes::plan(sources, root, is_own).context("nothing was changed")?;
    let is_edited = |change: &&Change| change.action == Action::Replace;
    let edited = changes.iter().filter(is_edited);
    let edited = edited.map(|change| change.path.display()).join("\n  ");
    if !args.force && !edited.is_empty() {
        bail!("nothing was changed, since these differ there; --force replaces them:\n  {edited}");
    }
    if !args.dry_run {
        changes.iter().try_for_each(|change| change.apply(root))?;
        if let Err(error) = bug_list::refresh(&fuzz.join(home::CRASHES)) {
            note(format!("warning: the list of bugs is stale: {error:#}"));
        }
        // With the lock file, even a first, bare `cargo fuzz` builds Lance's own choice of versions.
        if changes.iter().any(|change| change.path == Path::new(LOCK)) {
            process::output(&mut Command::new(fuzz.join("scripts/seed-lock")))?;
        }
    }
    if lance.workspace.contains_key("patch") {
        note("warning: Lance's [patch] does not reach fuzz/: repeat it in fuzz/Cargo.toml");
    }
    let value = context! { changes, dependencies, dry_run => args.dry_run };
    let (root, launcher) = (files::shown(root), home::quoted(&fuzz.join("lance-fuzz")));
    let text = render("adopt.txt", context! { root, launcher, ..value.clone() })?;
    console::print(value, text.trim_start())?;
    Ok(ExitCode::SUCCESS)
}

fn append(sources: &mut Sources, name: &str, more: &str) -> Result<()> {
    let text = format!("{}{more}", text_of(sources, name)?);
    sources.insert(name.into(), Source::new(text, false));
    Ok(())
}

fn text_of<'a>(sources: &'a Sources, name: &str) -> Result<&'a str> {
    let source = sources.get(Path::new(name));
    let source = source.with_context(|| format!("the fuzzer's sources lack {name}"))?;
    str::from_utf8(&source.bytes).with_context(|| format!("cannot read {name}"))
}
