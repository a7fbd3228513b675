// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Fits the fuzzer's sources to the Lance monorepo.
//!
//! Whatever the monorepo needs is settled inside `fuzz/`. No file of Lance's is edited, so its own
//! builds stay as they were. Fitting sources that already fit changes nothing.

pub mod changes;
pub mod checkout;
pub mod dependencies;
pub mod record;

use std::path::Path;

use anyhow::{Context, Result};

use self::checkout::Checkout;
use self::dependencies::Followed;
use crate::sources::{Source, Sources, listing};

/// In the monorepo, `scripts/seed-lock` makes it and git ignores it.
pub const LOCK: &str = "fuzz/Cargo.lock";
/// Our lock file under the name that `scripts/seed-lock` reads, for the crates that Lance lacks.
pub const PINNED: &str = "fuzz/pinned.lock";

const IGNORE_LOCK: &str = "\
# scripts/seed-lock makes it from Lance's own, so a release never leaves it stale.
/Cargo.lock
";

/// Not in the file from the start, since Cargo rebuilds all when a default is spelled out.
const UNDO_ROOT_PROFILE: &str = "
# Cargo's defaults. Lance's ../.cargo/config.toml asks for fat LTO and one codegen unit.
[profile.release]
lto = false
codegen-units = 16
";

pub fn fit(sources: &mut Sources, lance: &Checkout) -> Result<Vec<Followed>> {
    for name in listing::WORKFLOWS {
        text_of(sources, name)?;
    }
    // The sources may be those of another checkout, whose record says nothing about this one.
    sources.remove(Path::new(record::RECORD));
    if let Some(lock) = sources.remove(Path::new(LOCK)) {
        sources.insert(PINNED.into(), lock);
        append(sources, "fuzz/.gitignore", IGNORE_LOCK)?;
        append(sources, "fuzz/.cargo/config.toml", UNDO_ROOT_PROFILE)?;
    }
    dependencies::follow(sources, lance)
}

fn append(sources: &mut Sources, name: &str, more: &str) -> Result<()> {
    let text = format!("{}{more}", text_of(sources, name)?);
    sources.insert(name.into(), Source::text(text));
    Ok(())
}

fn text_of(sources: &Sources, name: impl AsRef<Path>) -> Result<&str> {
    let name = name.as_ref();
    let source = sources.get(name);
    let source = source.with_context(|| format!("the fuzzer's sources lack {}", name.display()))?;
    str::from_utf8(&source.bytes).with_context(|| format!("cannot read {}", name.display()))
}
