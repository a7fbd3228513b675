// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tests the checks: spoils what Lance returns or stores, but only when asked to by name.
//!
//! Every check has a test in which one of these makes it fire. The pipeline's tests and the
//! nightly canary use them too, so that none of them rests on a Lance bug staying unfixed.

use std::hash::{BuildHasher, RandomState};
use std::hint::black_box;
use std::sync::OnceLock;
use std::time::Duration;

use lance_fuzz_model::base::types::Metadata;
use lance_fuzz_model::ops::OpKind;
use lance_fuzz_model::ops::read::lineage::System;
use lance_fuzz_model::ops::refs::check::{Numbers, Paths, Refs};
use object_store::ObjectStoreExt;
use strum::{EnumString, VariantNames};

use crate::prelude::*;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Sabotage {
    #[default]
    None,
    LoseRow,
    ExtraRow,
    StaleValue,
    Misorder,
    Miscount,
    WrongDistance,
    /// The scores are reversed, and their rows are not.
    ReverseScores,
    RenameColumn,
    LoseMetadata,
    /// No index is listed, and nothing in a namespace.
    LoseIndex,
    /// The op's commit is undone behind the harness's back.
    DropCommit,
    /// The op fails with an error that the model never expects.
    Error,
    /// The op is refused as invalid input.
    Refuse,
    /// Lance's error is hidden, so the op seems to succeed.
    Accept,
    /// `validate()` fails.
    Invalid,
    /// A file that a kept version needs is removed.
    LoseFile,
    /// A tag or a branch is not listed.
    LoseRef,
    /// The oldest version is not listed.
    LoseVersion,
    /// The versions that a cleanup removed are still listed.
    KeepVersion,
    /// A cleanup seems to remove no file.
    KeepFiles,
    /// A cleanup seems to remove every file.
    RemoveAllFiles,
    /// The dry run of a cleanup seems to remove every file.
    DryRunRemovesFiles,

    /// The first row's id is too high.
    WrongRowId,
    /// The same for the version that created it, and for the one that last updated it.
    WrongCreated,
    WrongUpdated,
    /// A schema's fields are numbered from zero, whichever ids were used before.
    ReuseFieldId,

    /// A manifest seems to have no feature flag.
    LoseFlag,
    /// Every blob seems to have a file of its own.
    DedicateBlobs,
    /// A staged transaction is refused as a conflict.
    Conflict,
    /// An index reports an option that is too large.
    WrongOption,

    /// A read puts a file.
    StrayWrite,
    /// A cache reports more than its budget.
    OverfullCache,
    /// A cache of bytes serves any entry of the right type.
    MixUpCache,

    /// An error of Lance's becomes one that says that there is no table.
    DenyTable,
    /// A plan seems to use no index.
    SkipIndex,
    /// A compaction is not run, and reports nothing done.
    SkipCompaction,
    /// Most of the rows, from the first on, are replaced by copies of the last.
    LoseNeighbours,
    /// The second path to an answer seems to choose another first hit.
    BreakTies,
    /// An acknowledged write to the MemWAL is never made.
    DropPut,

    /// A row is missing from the version that an older release wrote with the op.
    LoseOldRow,
    /// If we run the op after an older release, all rows are deleted before that one reads again.
    LoseRowsForOld,

    /// A thread panics, and the op still succeeds.
    Panic,
    Hang,
    Abort,
    StackOverflow,
    Memory,
    Harness,
}

struct Order {
    sabotage: Sabotage,
    op: OpKind,
    percent: u64,
}

static ORDERS: OnceLock<Vec<Order>> = OnceLock::new();

/// Takes comma-separated `NAME@OP` or `NAME@OP%PERCENT`.
pub fn ask_for(orders: &str) -> Result<(), String> {
    let parse = |order: &str| {
        let (name, rest) = order.split_once('@')?;
        let (op, percent) = rest.split_once('%').unwrap_or((rest, "100"));
        Some(Order {
            sabotage: name.parse().ok()?,
            op: op.parse().ok()?,
            percent: percent.parse().ok().filter(|percent| *percent <= 100)?,
        })
    };
    let complain = |order: &str| {
        let names = Sabotage::VARIANTS.join(", ");
        format!(
            "{order:?} is not NAME@OP[%PERCENT], with an op such as write.delete and one of {names}"
        )
    };
    let orders = orders.split(',');
    let orders = orders.map(|order| parse(order.trim()).ok_or_else(|| complain(order)));
    let orders = orders.collect::<Result<_, _>>()?;
    ORDERS.get_or_init(|| orders);
    Ok(())
}

impl Sabotage {
    /// What happens in one step of this kind.
    pub fn of(op: OpKind) -> Self {
        let roll = || RandomState::new().hash_one(()) % 100;
        let mut orders = ORDERS.get().into_iter().flatten();
        let order = orders.find(|order| order.op == op && roll() < order.percent);
        order.map_or(Self::None, |order| order.sabotage)
    }

    /// Carries an op out.
    pub fn around(
        self,
        harness: &mut Harness,
        perform: impl FnOnce(&mut Harness) -> Result<Reported>,
    ) -> Result<Reported> {
        match self {
            Self::Error => return Err(Failure::Lance(ErrorKind::Other, "a planted error".into())),
            Self::Refuse => {
                let message = "Invalid user input: a planted refusal".to_owned();
                return Err(Failure::Lance(ErrorKind::InvalidInput, message));
            }
            Self::Harness => return Err(Mismatch::harness("a planted fault").into()),
            Self::Panic => drop(std::thread::spawn(|| panic!("a planted panic")).join()),
            Self::Hang => std::thread::sleep(Duration::MAX),
            Self::Abort => std::process::abort(),
            Self::StackOverflow => _ = recurse(0),
            Self::Memory => hoard(),
            Self::StrayWrite => {
                let (store, path) = (harness.store.layer.clone(), "table/stray".into());
                harness.call(async { Ok(store.put(&path, "".into()).await?) })?;
            }
            _ => {}
        }
        let before = harness.dataset.clone().filter(|_| self == Self::DropCommit);
        let result = perform(harness);
        if let Some(mut before) = before {
            harness.call(before.restore())?;
            harness.dataset = Some(before);
        }
        let miscount = |(name, rows)| (name, self.count(rows));
        match result {
            Err(Failure::Lance(..)) if self == Self::Accept => Ok(Reported::new()),
            Err(Failure::Lance(_, message)) if self == Self::DenyTable => {
                Err(Failure::Lance(ErrorKind::DatasetNotFound, message))
            }
            result => Ok(result?.into_iter().map(miscount).collect()),
        }
    }

    pub fn second_choice(self, mut hits: Ranking) -> Ranking {
        if let (Self::BreakTies, Some(row)) = (self, hits.answer.rows.first_mut()) {
            row.fill(Value::Null);
        }
        hits
    }

    pub fn answer(self, mut answer: Answer) -> Answer {
        let rows = &mut answer.rows;
        match self {
            Self::LoseRow => drop(rows.pop()),
            Self::ExtraRow => rows.extend(rows.first().cloned()),
            Self::Misorder => rows.reverse(),
            Self::LoseNeighbours => {
                let (half, last) = (rows.len() * 3 / 5, rows.last().cloned());
                rows[..half].fill(last.unwrap_or_default());
            }
            Self::StaleValue => {
                if let Some(cell) = rows.iter_mut().flatten().find(|cell| !cell.is_null()) {
                    *cell = Value::Null;
                }
            }
            _ => {}
        }
        answer
    }

    pub fn lineage(self, mut answer: Answer) -> Answer {
        let column = match self {
            Self::WrongRowId => System::RowId,
            Self::WrongCreated => System::Created,
            Self::WrongUpdated => System::Updated,
            _ => return answer,
        };
        let mut names = answer.schema.iter().map(|field| &field.name.0);
        let at = names.position(|name| *name == column.to_string());
        if let Some((row, at)) = answer.rows.first_mut().zip(at) {
            row[at] = Value::Int(u32::MAX.into());
        }
        answer
    }

    pub fn field_ids(self, ids: Vec<i32>) -> Vec<i32> {
        match self {
            Self::ReuseFieldId => (0..).take(ids.len()).collect(),
            _ => ids,
        }
    }

    pub fn count(self, count: u64) -> u64 {
        count + u64::from(self == Self::Miscount)
    }

    /// Bytes that are added to the size of a cache with this budget.
    pub fn excess(self, budget: usize) -> usize {
        budget.saturating_add(1) * usize::from(self == Self::OverfullCache)
    }

    pub fn distances(self, mut distances: Vec<f64>) -> Vec<f64> {
        if self == Self::WrongDistance {
            distances.iter_mut().for_each(|distance| *distance += 0.25);
        }
        if self == Self::ReverseScores {
            distances.reverse();
        }
        distances
    }

    pub fn schema(self, fields: &mut [Field]) {
        if let (Self::RenameColumn, Some(field)) = (self, fields.last_mut()) {
            field.name.0.push('x');
        }
    }

    pub fn metadata(self, metadata: &mut Metadata) {
        if self == Self::LoseMetadata {
            metadata.clear();
        }
    }

    pub fn indices<T>(self, listed: Vec<T>) -> Vec<T> {
        match self {
            Self::LoseIndex => Vec::new(),
            _ => listed,
        }
    }

    pub fn validation(self, result: Result<()>) -> Result<()> {
        let planted = "a planted corruption";
        match self {
            Self::Invalid => Err(Failure::Lance(ErrorKind::Other, planted.into())),
            _ => result,
        }
    }

    pub fn refs(self, mut refs: Refs) -> Refs {
        if self == Self::LoseRef && refs.tags.pop_last().is_none() {
            refs.branches.pop_last();
        }
        refs
    }

    pub fn versions(self, mut listed: Numbers, before: &Numbers) -> Numbers {
        match self {
            Self::LoseVersion => _ = listed.pop_first(),
            Self::KeepVersion => listed.extend(before),
            _ => {}
        }
        listed
    }

    /// What a dry run has removed.
    pub fn dry_run(self, gone: Paths, before: &Paths) -> Paths {
        match self {
            Self::DryRunRemovesFiles => before.clone(),
            _ => gone,
        }
    }

    /// What a cleanup has removed.
    pub fn files_gone(self, gone: Paths, before: &Paths) -> Paths {
        match self {
            Self::KeepFiles => Paths::new(),
            Self::RemoveAllFiles => before.clone(),
            _ => gone,
        }
    }
}

fn recurse(depth: u64) -> u64 {
    let frame = black_box([depth; 512]);
    match depth {
        u64::MAX => 0,
        _ => black_box(recurse(depth + 1)) ^ frame[0],
    }
}

/// Takes ever more memory, slowly enough for the watchdog to stop it near the limit.
fn hoard() {
    loop {
        black_box(vec![1_u8; 32 << 20]).leak();
        std::thread::sleep(Duration::from_millis(10));
    }
}
