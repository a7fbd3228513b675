// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The options that several commands share.

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use lance_fuzz_model::ops::Family;
use strum::VariantNames;

use crate::baseline::Baseline;
use crate::campaign::mix;
use crate::prelude::*;
use crate::suite;

pub fn parse_time(text: &str) -> Result<Duration> {
    let time = humantime::parse_duration(text)?;
    ensure!(!time.is_zero(), "the time must be above zero");
    ensure!(time.as_secs() <= 365 * 86_400, "the limit is a year");
    Ok(time)
}

pub fn family() -> impl TypedValueParser<Value = Family> {
    PossibleValuesParser::new(Family::VARIANTS).try_map(|name| name.parse::<Family>())
}

/// Takes a path as it is. If nothing is there, it may be the name of a bug in the default suite.
pub fn case_or_bug() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| {
        let mut bugs = if path.exists() {
            None
        } else {
            suite::paths_by_name(None).ok()
        };
        bugs.as_mut()
            .and_then(|bugs| bugs.remove(path.to_str()?))
            .unwrap_or(path)
    })
}

#[derive(clap::Args)]
pub struct SuiteArgs {
    /// The crash suite, which holds the known bugs [default: fuzz/crashes/dataset_ops]
    #[arg(long, value_name = "DIR")]
    pub crashes: Option<PathBuf>,
}

impl SuiteArgs {
    pub fn load(&self) -> Result<Suite> {
        Suite::load(self.crashes.as_deref())
    }
}

#[derive(clap::Args)]
pub struct CorpusArgs {
    /// The corpus to start from and add to [default: fuzz/corpus/grown, or read_from_bytes beside it]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// More cases to start from, only read [default: fuzz/corpus/dataset_ops, unless --corpus]
    #[arg(long, value_name = "DIR")]
    seeds: Vec<PathBuf>,
}

pub struct Corpus {
    /// Read, and added to.
    pub folder: PathBuf,
    /// Only read.
    seeds: Vec<PathBuf>,
}

impl CorpusArgs {
    /// Call it before Lance is compiled, so that a bad folder is refused at once.
    pub fn open(&self, is_damage: bool) -> Result<Corpus> {
        let mut seeds = self.seeds.clone();
        if self.corpus.is_none() && seeds.is_empty() && !is_damage {
            seeds.extend(home::shipped(home::SEEDS)?);
            seeds.push(home::folder(None, home::SEEDS)?);
            seeds.retain(|folder| folder.is_dir());
        }
        for folder in &seeds {
            files::entries(folder)?;
        }
        let own = if is_damage { home::DAMAGE } else { "grown" };
        let folder = home::folder(self.corpus.as_deref(), &format!("corpus/{own}"))?;
        fs_err::create_dir_all(&folder)?;
        Ok(Corpus { folder, seeds })
    }
}

impl Corpus {
    /// The seeds by name, since the committed ones are named by their rank. The corpus is shuffled,
    /// and takes turns with them.
    pub fn entries(&self, seed: u64) -> Result<Vec<PathBuf>> {
        let seeds = self.seeds.iter().map(|folder| files::cases_under(folder));
        let seeds: Vec<_> = seeds.flatten_ok().try_collect()?;
        let mut own = files::cases_under(&self.folder)?;
        own.sort_by_cached_key(|path| mix(seed, path.file_name()));
        Ok(seeds.into_iter().interleave(own).collect())
    }
}

#[derive(clap::Args)]
pub struct TargetArgs {
    /// Use this published wheel, such as 15.0.0 or newest, and compile no Lance
    #[arg(long, value_name = "RELEASE")]
    pub pylance: Option<String>,
}

impl TargetArgs {
    pub fn prepare(&self) -> Result<Target> {
        Target::under_test(self.pylance.as_deref())
    }
}

#[derive(clap::Args)]
pub struct BuildArgs {
    #[command(flatten)]
    pub target: TargetArgs,
    /// Fail only for what passes on this: a built dataset_ops, an archive or its folder, a git ref
    /// or, with --pylance, another release
    #[arg(long, value_name = "BUILD")]
    baseline: Option<String>,
}

impl BuildArgs {
    /// The baseline comes first, so that a wrong name is refused before Lance is compiled.
    pub fn prepare(&self) -> Result<(Target, Option<Baseline>)> {
        let Some(name) = &self.baseline else {
            return Ok((self.target.prepare()?, None));
        };
        let baseline = Baseline::prepare(name, self.target.pylance.is_some())?;
        let target = self.target.prepare()?;
        if !baseline.has_fuzzer_of(&target) {
            note(
                "The baseline has another fuzzer or sanitizer, so what only this build shows is \
                 backlog. A git ref as the baseline gets today's fuzzer.",
            );
        }
        Ok((target, Some(baseline)))
    }
}
