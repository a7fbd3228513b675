// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Code for a caller that runs one step at a time, and so can follow what Lance really did.
//!
//! A reproducer assumes each op's likely outcome, and ends at any other. Here the caller keeps the
//! model: it runs a step's request, judges how that ended, and then asks for the checks of the
//! state that it should have left. All the code of one case runs in one scope.

mod assertion;

use itertools::Itertools;
use lance_fuzz_model::Case;
use lance_fuzz_model::expect::{Expectation, Misfit, Model};
use lance_fuzz_model::finding::Check;
use lance_fuzz_model::mark::Tick;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::index::Coverage;
use lance_fuzz_model::table::Table;
use lance_fuzz_model::types::{Name, Type};

pub use self::assertion::Assertion;
use super::{
    IMPORTS, arrays, arrow, bare_request, has_times, helpers, history, lance_imports, mem_wal,
    on_handle, rows_helper, table_check, text, uri,
};
use crate::history::Audit;
use crate::plan::{Plan, Step, TableCheck, needs_memory, stand_in, version};

/// Every import and helper that a step may need. An older release lacks some of the imports.
pub fn prelude() -> String {
    let imports = IMPORTS.into_iter().chain(lance_imports());
    let parts = imports.chain(helpers()).map(|(_, code)| code);
    parts.chain([arrays::HIDE]).unique().join("\n")
}

/// The code of one op.
pub struct Request {
    /// Runs first, and is no part of the op. It is mostly empty.
    pub set_up: String,
    /// Makes the call, and asserts its answer. A refusal is not caught.
    pub call: String,
    /// Queries through the indices of other versions, which the op must not break.
    pub probes: Vec<String>,
}

/// The steps of a case that Lance has carried out so far.
pub struct Session {
    plan: Plan,
    has_times: bool,
}

impl Session {
    /// Also returns the code that starts the case, whose dataset goes into the folder.
    pub fn start(case: &Case, folder: &str) -> (Self, String) {
        let (settings, ops) = (&case.settings, case.ops.iter());
        let uri = uri(stand_in(settings, ops.clone()), needs_memory(settings, ops));
        let code = format!(
            "folder = {}\nuri = {uri}\n{}\n{}",
            text(folder),
            arrow::EXTERNAL,
            rows_helper(false, true)
        );
        let plan = Plan {
            title: None,
            upstream: None,
            settings: settings.clone(),
            steps: Vec::new(),
            attempts: 1,
            validates_arrays: true,
            error_words: None,
        };
        let has_times = false;
        (Self { plan, has_times }, code)
    }

    /// Adds a step, or says why Python cannot express it. `settled` is `earlier`, settled for the op.
    pub fn request(
        &mut self,
        op: &Op,
        [earlier, settled]: [&Model; 2],
        expectation: &Expectation,
    ) -> Result<Request, Misfit> {
        let mut after = settled.clone();
        if let Some(effect) = &expectation.success {
            after.apply(effect.clone());
        }
        let number = self.plan.steps.len() + 1;
        let step = Step::watched(number, op, [earlier, settled, &after], expectation)?;
        self.plan.steps.push(step.clone());
        let mut call = bare_request(&self.plan, &step).inspect_err(|_| self.forget())?;
        // With caches of its own, a scan binds its result inside a function.
        if matches!(op, Op::Scan(op) if op.tuning.cache_bytes.is_none())
            && step.staging().is_none()
            && let Ok(assertion) = table_check(&step, TableCheck::ResultTypes)
        {
            call = format!("{call}\n{assertion}");
        }
        call.extend(coverage(&step));
        let mut probes = Vec::new();
        for reading in &step.audit.readings {
            let codes = reading.probes.iter();
            let codes = codes.filter_map(|probe| bare_request(&self.plan, probe).ok());
            probes.extend(codes.map(|code| history::from_cold(reading, &code)));
        }
        let mut set_up = history::before_request(&step);
        if !self.has_times && has_times(&step.after) {
            self.has_times = true;
            set_up.push(rows_helper(true, true));
        }
        Ok(Request {
            set_up: set_up.join("\n"),
            call,
            probes,
        })
    }

    /// Takes back the last step, which Lance did not carry out.
    pub fn forget(&mut self) {
        self.plan.steps.pop();
    }

    /// Asks a query that is no op of the case, of the version that an earlier op made.
    pub fn query(&self, op: &Op, model: &Model) -> Result<String, Misfit> {
        let step = Step::watched(0, op, [model; 3], &model.expect(op)?)?;
        let handle = format!("ds.checkout_version({})", version(model.table.tick));
        Ok(on_handle(&handle, &bare_request(&self.plan, &step)?))
    }

    /// Assertions that the last step has left the other versions, the lists of them, and the
    /// MemWAL as they are in `after`.
    pub fn audit(&self, earlier: &Model, after: &Model) -> Result<Vec<(Check, String)>, Misfit> {
        let Some(mut step) = self.plan.steps.last().cloned() else {
            return Ok(Vec::new());
        };
        let audit = Audit::of(&step, (earlier, after), None, false)?;
        step.audit = Audit {
            // The request's set-up has listed the versions only if its likely outcome cleans.
            automatic: step.audit.automatic.and(audit.automatic),
            ..audit
        };
        (step.after, step.wal) = (after.table.clone(), after.wal.clone());
        step.checks = vec![TableCheck::Rows];
        let mut parts = history::list_assertions(&step);
        for reading in &step.audit.readings {
            let rows = table_check(&reading.whole, TableCheck::Rows)?;
            parts.push(history::from_cold(reading, &rows));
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
    let indices = match &step.op {
        _ if step.staging().is_some() => Vec::new(),
        Op::CreateIndex(op) => Vec::from_iter(op.coverage(&step.before).map(|all| (&op.name, all))),
        Op::OptimizeIndices(op) => {
            let names = op.completed(&step.before).into_iter();
            names.map(|name| (name, Coverage::Everything)).collect()
        }
        _ => Vec::new(),
    };
    let assertion = |(name, expected): (&Name, _)| {
        format!(
            "\nlive = {{it.fragment_id for it in ds.get_fragments()}}\n\
             segments = [it for index in ds.describe_indices() if index.name == {} for it in index.segments]\n\
             covered = live & set().union(*(it.fragment_ids for it in segments))\n\
             assert covered == {}",
            text(name),
            if expected == Coverage::Everything {
                "live"
            } else {
                "set()"
            }
        )
    };
    indices.into_iter().map(assertion).collect()
}

/// Notes the handle's version as the one that the commit of this tick made.
pub fn note_version(tick: Tick) -> String {
    format!("{} = ds.version", version(tick))
}

/// The variable that holds that number.
pub fn noted_version(tick: Tick) -> String {
    version(tick)
}

/// Assertions that the handle has the model's table, in the driver's order. `rows` names the last.
pub fn table_checks(model: &Model, rows: Check) -> Result<Vec<(Check, String)>, Misfit> {
    let step = Step::plain(0, Op::Reopen, model);
    let checks = [
        (Check::Schema, TableCheck::Schema),
        (Check::Metadata, TableCheck::Metadata),
        (Check::IndexList, TableCheck::Indices),
        (rows, TableCheck::Rows),
    ];
    let is_checked =
        |(_, check): &(_, _)| *check != TableCheck::Schema || has_firm_schema(&model.table);
    let checks = checks.into_iter().filter(is_checked);
    checks
        .map(|(name, check)| Ok((name, table_check(&step, check)?)))
        .collect()
}

/// A file of 2.2 or later makes Lance declare a legacy blob column as a new one, as it may.
fn has_firm_schema(table: &Table) -> bool {
    let mut fields = table.schema.iter();
    !table.has_mixed_versions || fields.all(|field| field.ty != Type::LegacyBlob)
}
