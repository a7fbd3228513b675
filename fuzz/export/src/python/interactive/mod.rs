// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Code for a caller that runs one step at a time, and so can follow what Lance really did.
//!
//! A reproducer assumes each op's likely outcome, and ends at any other. Here the caller keeps the
//! model: it runs a step's request, judges how that ended, and then asks for the checks of the
//! state that it should have left. All the code of one case runs in one scope.

mod assertion;

use lance_fuzz_model::Case;
use lance_fuzz_model::base::mismatch::Check;
use lance_fuzz_model::ops::model::{Expectation, Model};
use lance_fuzz_model::state::index::Coverage;
use lance_fuzz_model::state::lineage::CommitNumber;

pub use self::assertion::Assertion;
use super::prelude::*;
use super::{mem_wal, module, refs, request, uri};
use crate::plan::audit::Audit;
pub use crate::plan::links::version as noted_version;
use crate::plan::links::{needs_memory, stand_in};

/// The helpers' functions, and their variables, which each case sets anew.
fn definitions() -> (Vec<String>, Vec<String>) {
    let items = module::definitions().into_iter();
    items.partition(|item| item.starts_with("def "))
}

/// Every import and helper that a step may need. An older release lacks some of the imports.
pub fn prelude() -> String {
    let (functions, _) = definitions();
    lines![module::imports(|_| true), functions]
}

/// The code of one op.
pub struct Request {
    /// Runs first, and is no part of the op. It is mostly empty.
    pub set_up: String,
    /// Makes the call, and asserts its answer. An expected error is not caught.
    pub call: String,
    /// Queries through the indices of other versions, which the op must not break.
    pub probes: Vec<String>,
}

/// The steps of a case that Lance has carried out so far.
#[derive(Default)]
pub struct Session {
    plan: Plan,
    has_times: bool,
}

impl Session {
    /// Also returns the code that starts the case, whose dataset goes into the folder.
    pub fn start(case: &Case, folder: &str) -> (Self, String) {
        let (settings, ops) = (&case.settings, case.ops.iter().collect_vec());
        let uri = uri(stand_in(settings, &ops), needs_memory(settings, &ops));
        let (mut session, (_, variables)) = (Self::default(), definitions());
        session.plan.settings = settings.clone();
        let location = format!("folder = {}\nuri = {uri}", text(folder));
        (session, lines![location, variables])
    }

    /// Adds a step, or says why Python cannot express it. `settled` is `earlier`, settled for the op.
    pub fn request(
        &mut self,
        op: &Op,
        [earlier, settled]: [&Model; 2],
        expectation: &Expectation,
    ) -> Result<Request> {
        let mut after = settled.clone();
        if let Some(effect) = &expectation.success {
            after.apply(effect.clone());
        }
        let number = self.plan.steps.len() + 1;
        let step = Step::watched(number, op, [earlier, settled, &after], expectation)?;
        self.plan.steps.push(step.clone());
        let mut call = request(&self.plan, &step).inspect_err(|_| self.forget())?;
        if step.staging().is_none() {
            // With caches of its own, a scan binds its result inside a function.
            let has_result = matches!(op, Op::Scan(op) if op.tuning.cache_size_bytes.is_none());
            let types = has_result.then(|| table_check(&step, TableCheck::ResultTypes).ok());
            call = lines![call, types, coverage(&step)];
        }
        let mut probes = Vec::new();
        for reading in &step.audit.readings {
            let codes = reading.probes.iter();
            let codes = codes.filter_map(|probe| request(&self.plan, probe).ok());
            probes.extend(codes.map(|code| refs::from_cold(reading, &code)));
        }
        let gains_times = !self.has_times && module::has_times(&step.after);
        self.has_times |= gains_times;
        let rows = only_if(gains_times, "rows = rows_with_times");
        Ok(Request {
            set_up: lines![refs::before_request(&step), rows],
            call,
            probes,
        })
    }

    /// Takes back the last step, which Lance did not carry out.
    pub fn forget(&mut self) {
        self.plan.steps.pop();
    }

    /// Asks a query that is no op of the case, of the version that an earlier op made.
    pub fn query(&self, op: &Op, model: &Model) -> Code {
        let step = Step::watched(0, op, [model; 3], &model.expect(op)?)?;
        let handle = format!("ds.checkout_version({})", version(model.table.commit));
        Ok(on_handle(&handle, &request(&self.plan, &step)?))
    }

    /// Assertions that the last step has left the other versions, the lists of them, and the
    /// MemWAL as they are in `after`.
    pub fn audit(&self, earlier: &Model, after: &Model) -> Result<Vec<(Check, String)>> {
        let Some(mut step) = self.plan.steps.last().cloned() else {
            return Ok(Vec::new());
        };
        let mut audit = Audit::of(&step, (earlier, after), None, false)?;
        // The request's set-up has listed the versions only if its likely outcome cleans.
        audit.automatic = step.audit.automatic.and(audit.automatic);
        (step.audit, step.after, step.wal) = (audit, after.table.clone(), after.wal.clone());
        step.checks = vec![TableCheck::Rows];
        let mut parts = refs::list_assertions(&step);
        for reading in &step.audit.readings {
            parts.push(refs::from_cold(reading, &same_table(&reading.table)?));
        }
        let parts = parts.into_iter().map(|code| (Check::History, code));
        // Python reads a MemWAL only through a writer, and there may be none that suits.
        let wal = mem_wal::assertion(&step).ok().flatten();
        Ok(parts.chain(wal.map(|code| (Check::MemWal, code))).collect())
    }
}

/// Assertions on the fragments that an index covers once the step has built it. They read only the
/// manifest, since its statistics would load the index before the first query does.
fn coverage(step: &Step) -> Vec<String> {
    let assertion = |(name, coverage): (&Name, _)| {
        let (name, is_all) = (text(name), boolean(coverage == Coverage::Everything));
        format!("assert_covered(ds, {name}, everything={is_all})")
    };
    step.coverage().into_iter().map(assertion).collect()
}

/// Notes the handle's version as the one that this commit of the model made.
pub fn note_version(commit: CommitNumber) -> String {
    format!("{} = ds.version", version(commit))
}

/// Assertions that the handle has the model's table, in the driver's order. `rows` names the last.
pub fn table_checks(model: &Model, rows: Check) -> Result<Vec<(Check, String)>> {
    let (step, table) = (Step::plain(0, Op::REOPEN, model), &model.table);
    let checks = [
        (Check::Schema, TableCheck::Schema),
        (Check::Metadata, TableCheck::Metadata),
        (Check::IndexList, TableCheck::Indices),
        (rows, TableCheck::Rows),
    ];
    // A file of 2.2 or later makes Lance declare a legacy blob column as a new one, as it may.
    let is_legacy_blob = |field: &Field| field.ty == Type::LegacyBlob;
    let skips_schema = table.has_mixed_versions && table.schema.iter().any(is_legacy_blob);
    let code = |(name, check)| Ok((name, table_check(&step, check)?));
    try_map(checks.into_iter().skip(skips_schema.into()), code)
}
