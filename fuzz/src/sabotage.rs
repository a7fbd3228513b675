// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Who checks the checker: spoils what Lance returns or stores, only when asked for by name.
//!
//! Every check has a test in which one of these makes it fire. The pipeline's tests and the
//! nightly canary use them too, so that none of them rests on a Lance bug staying unfixed.

mod history;

use std::hash::{BuildHasher, RandomState};
use std::hint::black_box;
use std::sync::OnceLock;
use std::time::Duration;

use lance_fuzz_model::check::Answer;
use lance_fuzz_model::expect::refusal::ErrorKind;
use lance_fuzz_model::finding::Mismatch;
use lance_fuzz_model::op::OpKind;
use lance_fuzz_model::op::lineage::System;
use lance_fuzz_model::types::{Field, Metadata};
use lance_fuzz_model::value::Value;
use object_store::ObjectStoreExt;
use strum::{EnumString, VariantNames};

use crate::ops::Reported;
use crate::trial::{Failure, Trial};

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
    RenameColumn,
    LoseMetadata,
    LoseIndex,
    /// The op's commit is undone behind the harness's back.
    DropCommit,
    /// The op fails, or a refusal has another kind.
    Error,
    /// The op is refused as invalid input.
    Refuse,
    /// A refusal is hidden.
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
    SweepFiles,
    /// A dry run seems to.
    WetRun,

    /// The first row's id is too high.
    WrongRowId,
    /// The same for the version that created it, and for the one that last updated it.
    WrongCreated,
    WrongUpdated,
    /// A schema's fields are numbered from zero, whichever ids were used before.
    ReuseFieldId,

    /// A read puts a file.
    StrayWrite,
    /// A cache reports more than its budget.
    OverfullCache,
    /// A cache of bytes serves any entry of the right type.
    MixUpCache,

    /// An acknowledged write to the MemWAL is never made.
    DropPut,

    /// A row is missing from the version that an older release wrote with the op.
    LoseOldRow,
    /// If we run the op after an older release, all rows are deleted before that release reads again.
    LoseRowsForOld,

    /// On a thread of its own, which the op outlives.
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
            percent: percent.parse().ok().filter(|it| *it <= 100)?,
        })
    };
    let complain = |order: &str| {
        let names = Sabotage::VARIANTS.join(", ");
        format!(
            "{order:?} is not NAME@OP[%PERCENT], with an op such as write.delete and one of {names}"
        )
    };
    let orders = orders
        .split(',')
        .map(|it| parse(it.trim()).ok_or_else(|| complain(it)));
    let orders = orders.collect::<Result<_, _>>()?;
    ORDERS.get_or_init(|| orders);
    Ok(())
}

impl Sabotage {
    /// What happens in one step of this kind.
    pub fn of(op: OpKind) -> Self {
        let fires = |it: &&Order| it.op == op && RandomState::new().hash_one(()) % 100 < it.percent;
        ORDERS
            .get()
            .into_iter()
            .flatten()
            .find(fires)
            .map_or(Self::None, |it| it.sabotage)
    }

    /// Carries an op out.
    pub fn around(
        self,
        trial: &mut Trial,
        perform: impl FnOnce(&mut Trial) -> Result<Reported, Failure>,
    ) -> Result<Reported, Failure> {
        match self {
            Self::Error => {
                return Err(Failure::Lance(
                    ErrorKind::Other,
                    "a planted error".to_owned(),
                ));
            }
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
                let (store, path) = (trial.store.memory.clone(), "table/stray".into());
                trial.call(async { Ok(store.put(&path, "".into()).await?) })?;
            }
            _ => {}
        }
        let before = trial.dataset.clone().filter(|_| self == Self::DropCommit);
        let result = perform(trial);
        if let Some(mut before) = before {
            trial.call(before.restore())?;
            trial.dataset = Some(before);
        }
        match result {
            Err(Failure::Lance(..)) if self == Self::Accept => Ok(Reported::new()),
            result => Ok(result?
                .into_iter()
                .map(|(name, it)| (name, self.count(it)))
                .collect()),
        }
    }

    pub fn answer(self, mut answer: Answer) -> Answer {
        let rows = &mut answer.rows;
        match self {
            Self::LoseRow => drop(rows.pop()),
            Self::ExtraRow => rows.extend(rows.first().cloned()),
            Self::Misorder => rows.reverse(),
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
        let mut names = answer.schema.iter().map(|it| &it.name.0);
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

    pub fn distances(self, distances: Vec<f64>) -> Vec<f64> {
        let error = if self == Self::WrongDistance {
            0.25
        } else {
            0.0
        };
        distances
            .into_iter()
            .map(|distance| distance + error)
            .collect()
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
        if self == Self::LoseIndex {
            Vec::new()
        } else {
            listed
        }
    }

    pub fn validation(self, result: Result<(), Failure>) -> Result<(), Failure> {
        match self {
            Self::Invalid => Err(Failure::Lance(
                ErrorKind::Other,
                "a planted corruption".to_owned(),
            )),
            _ => result,
        }
    }
}

fn recurse(depth: u64) -> u64 {
    let frame = black_box([depth; 512]);
    if depth == u64::MAX {
        0
    } else {
        black_box(recurse(depth + 1)) ^ frame[0]
    }
}

/// Slowly enough for the watchdog to stop it near the limit.
fn hoard() {
    loop {
        black_box(vec![1_u8; 32 << 20]).leak();
        std::thread::sleep(Duration::from_millis(10));
    }
}
