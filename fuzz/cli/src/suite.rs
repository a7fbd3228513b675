// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The crash suite: one crash file for each known bug, open or fixed.

use lance_fuzz_model::format::bug::{Bug, Status};
use lance_fuzz_model::triage::trigger::Trace;

use crate::crash_file;
use crate::prelude::*;

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub path: PathBuf,
    pub case: Case,
    pub bug: Bug,
    /// It is open, but its case passes on the build under test, so it mutes nothing.
    pub is_gone: bool,
}

impl Entry {
    fn read((name, path): (String, PathBuf)) -> Result<Self> {
        let case = files::read_case(&path)?;
        let missing = || {
            format!(
                "{} needs a `bug` section, which `add` writes",
                path.display()
            )
        };
        Ok(Self {
            bug: case.bug.clone().with_context(missing)?,
            name,
            path,
            case,
            is_gone: false,
        })
    }

    pub fn mutes(&self) -> bool {
        self.bug.status == Status::Open && !self.is_gone
    }
}

#[derive(Clone, Default)]
pub struct Suite {
    /// Where `add` writes.
    pub folder: PathBuf,
    pub entries: Vec<Entry>,
}

impl Suite {
    /// Fails if a crash file cannot be read, or if the user has named a folder that does not exist.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        named.map(files::entries).transpose()?;
        Self::load_or_start(named)
    }

    /// Outside a checkout, the default suite also has the crash files that came with the command.
    /// A file of the user's takes the place of one with the same name.
    pub fn load_or_start(named: Option<&Path>) -> Result<Self> {
        let (folder, paths) = (home::folder(named, home::CRASHES)?, paths_by_name(named)?);
        let entries = paths.into_iter().map(Entry::read).collect::<Result<_>>()?;
        Ok(Self { folder, entries })
    }

    pub fn open_bugs(&self) -> impl Iterator<Item = &Entry> {
        let entries = self.entries.iter();
        entries.filter(|entry| entry.bug.status == Status::Open)
    }

    pub fn muting(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.mutes())
    }

    /// Writes the bugs that mute into a temporary folder for the target to read, and returns it.
    pub fn copy_for(&self, target: &Target) -> Result<PathBuf> {
        let folder = target.scratch.subfolder()?.keep();
        for entry in self.muting() {
            let mut case = entry.case.clone();
            case.bug = Some(entry.bug.clone());
            fs_err::write(folder.join(format!("{}.ron", entry.name)), case.to_text())?;
        }
        Ok(folder)
    }

    /// The bugs whose symptom and trigger match a finding, whatever their status.
    pub fn matching(&self, case: &Case, finding: &Finding) -> impl Iterator<Item = &Entry> {
        let (trace, entries) = (Trace::of_finding(case, finding), self.entries.iter());
        entries.filter(move |entry| entry.bug.explains(&trace, finding))
    }

    /// The open bug that explains a finding.
    pub fn known(&self, case: &Case, finding: &Finding) -> Option<&Entry> {
        self.matching(case, finding).find(|entry| entry.mutes())
    }

    /// The bug that explains a finding, and is marked fixed or is gone from this build.
    pub fn fixed(&self, case: &Case, finding: &Finding) -> Option<&Entry> {
        self.matching(case, finding).find(|entry| !entry.mutes())
    }

    /// An open bug whose trigger the step matches, whatever the symptom.
    pub fn triggered(&self, case: &Case, step: usize) -> Option<&Entry> {
        let trace = Trace::of(case);
        self.muting().find(|entry| {
            let mut signatures = entry.bug.signatures();
            signatures.any(|(_, trigger)| trigger.matches(&trace, step))
        })
    }

    /// The bug that the user has named, perhaps by its path.
    pub fn get(&self, name: &str) -> Result<&Entry> {
        let entry = self.named(&files::stem(Path::new(name)));
        entry.with_context(|| format!("the crash suite has no bug named {name}"))
    }

    /// Gives a crash file another `bug` section, and returns its path. A bug that came with the
    /// command gets a copy in the user's folder, which takes its place.
    pub fn rewrite(&self, entry: &Entry, bug: Bug) -> Result<PathBuf> {
        let folder = self.folder_for(&entry.case);
        let path = match entry.path.starts_with(&self.folder) || entry.path.starts_with(&folder) {
            true => entry.path.clone(),
            false => folder.join(format!("{}.ron", entry.name)),
        };
        files::write(
            &path,
            crash_file::text(&entry.case, bug, Some(&entry.path))?,
        )?;
        Ok(path)
    }

    /// Where the crash file of this case belongs.
    pub fn folder_for(&self, case: &Case) -> PathBuf {
        let has_damage = case.ops.iter().any(|op| matches!(op, Op::Damage(_)));
        damage_folder(&self.folder)
            .filter(|_| has_damage)
            .unwrap_or_else(|| self.folder.clone())
    }

    pub fn named(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }
}

pub fn paths_by_name(named: Option<&Path>) -> Result<BTreeMap<String, PathBuf>> {
    let mut paths = BTreeMap::new();
    if named.is_none()
        && let Some(shipped) = home::shipped(home::CRASHES)?
    {
        paths = crash_files(&shipped)?;
    }
    paths.extend(crash_files(&home::folder(named, home::CRASHES)?)?);
    Ok(paths)
}

/// The suite of `dataset_ops` goes on in the folder of the other target.
fn damage_folder(folder: &Path) -> Option<PathBuf> {
    folder
        .ends_with(home::CRASHES)
        .then(|| folder.with_file_name(home::DAMAGE))
}

/// The crash files in a folder and below it, by the name of their bug.
fn crash_files(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut paths = BTreeMap::new();
    let damage = damage_folder(folder).map(|folder| files::ron_files(&folder));
    for path in files::ron_files(folder)?
        .into_iter()
        .chain(damage.transpose()?.into_iter().flatten())
    {
        if let Some(other) = paths.insert(files::stem(&path), path.clone()) {
            let (other, path) = (other.display(), path.display());
            bail!("{other} and {path} have one name: a bug is known by its file's name");
        }
    }
    Ok(paths)
}
