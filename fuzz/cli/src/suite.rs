// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The curated suite on disk, one crash file a bug, and how a finding becomes such a file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, bail};
use lance_fuzz_model::Case;
use lance_fuzz_model::bug::{Bug, Origin, Signature, Status};
use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::pylance::Verdicts;
use lance_fuzz_model::trigger::Trace;

use crate::{files, home};

const NAME_CHARS: usize = 60;
const TITLE_OPS: usize = 4;

pub struct Entry {
    pub name: String,
    pub path: PathBuf,
    pub case: Case,
    pub bug: Bug,
    /// It is open, but its case passes on the build under test, so it mutes nothing.
    pub is_gone: bool,
}

impl Entry {
    pub fn read(path: PathBuf) -> Result<Self> {
        let case = files::read_case(&path)?;
        let bug = case.bug.clone().with_context(|| {
            let path = path.display();
            format!("{path}: a crash file needs a `bug` section, which `add` writes")
        })?;
        Ok(Self {
            name: files::stem(&path),
            path,
            case,
            bug,
            is_gone: false,
        })
    }

    pub fn mutes(&self) -> bool {
        self.bug.status == Status::Open && !self.is_gone
    }
}

#[derive(Default)]
pub struct Suite {
    /// Where `add` writes.
    pub folder: PathBuf,
    /// Outside a checkout, the crash files that came with the command. They are only read, and a
    /// file of the same name in `folder` takes the place of one.
    shipped: Option<PathBuf>,
    pub entries: Vec<Entry>,
}

impl Suite {
    /// Fails if the folder, or any crash file in it, cannot be read.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let suite = Self::load_or_empty(named)?;
        files::entries(suite.shipped.as_ref().unwrap_or(&suite.folder))?;
        Ok(suite)
    }

    /// Like [`Self::load`], but the default folder need not exist.
    pub fn load_or_empty(named: Option<&Path>) -> Result<Self> {
        named.map(files::entries).transpose()?;
        Self::load_or_start(named)
    }

    /// For filing a bug, which makes the folder if need be.
    pub fn load_or_start(named: Option<&Path>) -> Result<Self> {
        let folder = home::folder(named, home::CRASHES, "--crashes")?;
        let shipped = match named {
            Some(_) => None,
            None => home::shipped(home::CRASHES)?,
        };
        let mut paths = BTreeMap::new();
        for folder in shipped.iter().chain([&folder]) {
            paths.extend(crash_files(folder)?);
        }
        let entries = paths
            .into_values()
            .map(Entry::read)
            .collect::<Result<_>>()?;
        Ok(Self {
            folder,
            shipped,
            entries,
        })
    }

    /// The folders that it was read from, for a person.
    pub fn place(&self) -> String {
        let own = self.folder.display();
        match &self.shipped {
            None => own.to_string(),
            Some(shipped) if self.folder.exists() => format!("{} and {own}", shipped.display()),
            Some(shipped) => shipped.display().to_string(),
        }
    }

    /// Writes the bugs that mute into a new `folder`, for the target to read.
    pub fn gather_in(&self, folder: PathBuf) -> Result<PathBuf> {
        files::create_folder(&folder)?;
        for entry in self.entries.iter().filter(|entry| entry.mutes()) {
            let mut case = entry.case.clone();
            case.bug = Some(entry.bug.clone());
            let path = folder.join(format!("{}.ron", entry.name));
            std::fs::write(path, case.to_text()).context("cannot copy a crash file")?;
        }
        Ok(absolute(folder)?)
    }

    /// The bugs that account for a finding, whatever their status.
    pub fn resembling<'a>(
        &'a self,
        trace: &Trace,
        finding: &Finding,
    ) -> impl Iterator<Item = &'a Entry> {
        let entries = self.entries.iter();
        entries.filter(|entry| entry.bug.explains(trace, finding))
    }

    /// The bug of this status that accounts for a finding. An open one that is gone counts as fixed.
    pub fn explaining(&self, status: Status, trace: &Trace, finding: &Finding) -> Option<&Entry> {
        let mut entries = self.resembling(trace, finding);
        entries.find(|entry| entry.mutes() == (status == Status::Open))
    }

    /// An open bug whose trigger the step matches, whatever the symptom.
    pub fn triggered(&self, trace: &Trace, step: usize) -> Option<&Entry> {
        let mut open = self.entries.iter().filter(|entry| entry.mutes());
        open.find(|entry| {
            entry
                .bug
                .signatures()
                .any(|(_, trigger)| trigger.matches(trace, step))
        })
    }

    pub fn named(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }
}

/// The crash files in a folder and below it, by the name of their bug.
fn crash_files(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut paths = BTreeMap::new();
    if !folder.exists() {
        return Ok(paths);
    }
    let found = files::cases_under(folder)?.into_iter();
    for path in found.filter(|path| files::has_extension(path, "ron")) {
        if let Some(twin) = paths.insert(files::stem(&path), path.clone()) {
            let (twin, path) = (twin.display(), path.display());
            bail!("{twin} and {path} have one name: a bug is known by its file's name");
        }
    }
    Ok(paths)
}

/// The `bug` section for a finding in a shrunk case.
pub fn new_bug(case: &Case, finding: &Finding, rate: f64) -> Bug {
    let Signature { symptom, trigger } = Signature::of(case, finding);
    Bug {
        title: default_title(case, finding),
        status: Status::Open,
        origin: Origin::Fuzzer,
        pylance: Verdicts::default(),
        rate: ((rate * 100.0).round() / 100.0).max(0.01),
        builds: None,
        upstream: None,
        note: String::new(),
        symptom,
        trigger,
        also: Vec::new(),
    }
}

/// The last few ops up to the failing one, then the symptom.
pub fn default_title(case: &Case, finding: &Finding) -> String {
    let ops = case.ops.iter().take(finding.step + 1);
    let mut kinds: Vec<_> = ops.map(|op| op.kind().to_string()).collect();
    kinds.dedup();
    // Every case starts by creating the table, so that says nothing unless it is all.
    let first = kinds.len().saturating_sub(TITLE_OPS);
    let first = first.max(usize::from(kinds.len() > 1));
    format!("{}: {}", kinds[first..].join(", "), finding.symptom)
}

/// A file stem made of a title's words.
pub fn slug(title: &str) -> String {
    let words = title.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut slug = String::new();
    for word in words.filter(|word| !word.is_empty()) {
        if slug.len() + word.len() >= NAME_CHARS {
            break;
        }
        slug.extend((!slug.is_empty()).then_some('-'));
        slug.push_str(&word.to_ascii_lowercase());
    }
    match slug.is_empty() {
        true => "bug".to_owned(),
        false => slug,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("write.delete: Missing row", "write-delete-missing-row")]
    #[case("../../x y", "x-y")]
    #[case("???", "bug")]
    fn a_slug_is_a_plain_file_name(#[case] title: &str, #[case] expected: &str) {
        assert_eq!(slug(title), expected);
    }
}
