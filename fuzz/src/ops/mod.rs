// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Each op as calls to Lance's public API. Queries check their own answers.

mod blob;
mod compact;
mod history;
mod index;
mod plans;
pub mod read;
mod schema;
mod text;
mod vector;
mod write;

use lance::Dataset;
use lance_fuzz_model::op::Op;

use crate::trial::{Failure, Trial};
use crate::verify;

/// The numbers of rows that Lance reported, by name.
pub type Reported = Vec<(&'static str, u64)>;

pub fn perform(trial: &mut Trial, op: &Op) -> Result<Reported, Failure> {
    let batches = match op {
        Op::Create(_) | Op::Overwrite(_) | Op::Append(_) | Op::MergeInsert(_) => {
            write::contents(trial, op)?
        }
        _ => Vec::new(),
    };
    match op {
        Op::Delete(op) => return write::delete(trial, op),
        Op::Update(op) => return write::update(trial, op),
        Op::MergeInsert(op) => return write::merge_insert(trial, op, batches),
        Op::Create(op) => write::create(trial, op, batches),
        Op::Overwrite(op) => write::overwrite(trial, op, batches),
        Op::Append(op) => write::append(trial, op, batches),
        Op::AddColumn(op) => schema::add_column(trial, op),
        Op::DropColumn(op) => schema::drop_column(trial, op),
        Op::Scan(op) => read::scan(trial, op),
        Op::Count(op) => read::count(trial, op),
        Op::Take(op) => read::take(trial, op),
        Op::TakeBlobs(op) => blob::take_blobs(trial, op),
        Op::Reopen => verify::reopened(trial).map_err(Failure::from),
        Op::CreateIndex(op) => index::create(trial, op),
        Op::OptimizeIndices(op) => index::optimize(trial, op),
        Op::DropIndex(op) => index::drop(trial, op),
        Op::Nearest(op) => vector::nearest(trial, op),
        Op::Match(op) => text::text_match(trial, op),
        Op::AddData(op) => schema::add_data(trial, op),
        Op::AlterColumn(op) => schema::alter_column(trial, op),
        Op::Sql(op) => read::sql(trial, op),
        Op::Partition(op) => read::partition(trial, op),
        Op::Paging(op) => read::paging(trial, op),
        Op::Prewarm(op) => index::prewarm(trial, op),
        Op::Search(op) => text::search(trial, op),
        Op::Compact(op) => compact::compact(trial, op),
        Op::Tag(op) => history::tag(trial, op),
        Op::Restore(op) => history::restore(trial, op),
        Op::Migrate(op) => history::migrate(trial, op),
    }
    .map(|()| Reported::new())
}

/// Runs a request on the handle, and keeps the handle as the request left it.
fn change<T>(
    trial: &mut Trial,
    request: impl AsyncFnOnce(&mut Dataset) -> lance::Result<T>,
) -> Result<T, Failure> {
    let mut dataset = trial.handle()?;
    let result = trial.call(request(&mut dataset));
    trial.dataset = Some(dataset);
    result
}
