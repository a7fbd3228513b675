// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A `#[tokio::test]` on Lance's public API, which fails where the bug is present.

/// An expression, and any pieces of code as calls on it, each on an indented line of its own.
macro_rules! chained {
    ($start:expr, $($call:expr),+ $(,)?) => {
        lines![$start, indent(&lines![$($call),+])]
    };
}

mod commit;
mod compact;
mod damage;
mod fts;
mod index;
mod mem_wal;
mod namespace;
mod race;
mod read;
mod refs;
mod schema;
mod size;
mod vector;
mod write;

mod arrow;
mod checks;
mod module;
mod syntax;

use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_model::match_op;

use self::prelude::*;
use crate::plan::links::needs_memory;

mod prelude {
    pub(super) use super::checks::*;
    pub(super) use super::syntax::*;
    pub(super) use super::{ToRust, Usage, arrow};
    pub(super) use crate::answer;
    pub use crate::prelude::*;
}

const NAME_WORDS: usize = 10;

/// Every op implements this in its area.
trait ToRust {
    const USAGE: Usage;

    /// The op's calls on the handle `dataset`, which return any error with `?`, and the assertions
    /// of its answer. It spells each of `step.options`, or marks it as handled.
    fn code(&self, step: &Context) -> Code;
}

/// What an op's code needs from the test around it.
#[derive(Clone, Copy)]
struct Usage {
    handle: Handle,
    opens_by_uri: bool,
    retries_itself: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Handle {
    Shared,
    Mutable,
    Declared,
}

impl Usage {
    /// It leaves the variable `dataset` as it is.
    const SHARED: Self = Self::of(Handle::Shared);
    /// It assigns to that variable, or borrows it mutably.
    const MUTABLE: Self = Self::of(Handle::Mutable);
    /// It declares that variable, and so must catch any expected error itself.
    const DECLARED: Self = Self::of(Handle::Declared);

    const fn of(handle: Handle) -> Self {
        Self {
            handle,
            opens_by_uri: false,
            retries_itself: false,
        }
    }

    /// It also opens files by the dataset's URI.
    const fn by_uri(mut self) -> Self {
        self.opens_by_uri = true;
        self
    }

    /// It arms the step's fault and recovers from it in its own way.
    const fn with_own_retry(mut self) -> Self {
        self.retries_itself = true;
        self
    }
}

fn usage(step: &Step) -> Usage {
    fn of<T: ToRust>(_: &T) -> Usage {
        T::USAGE
    }
    match_op!(&step.op, op => of(op))
}

pub fn test(plan: &Plan) -> Code {
    let mut steps = try_map(&plan.steps, |step| checked(plan, step))?;
    let note = |commit| format!("let {} = dataset.version().version;", version(commit));
    plan.note_versions(&mut steps, note);
    let steps = pieces![steps].join("\n\n");
    let mut body = lines![environment(plan), variables(&steps), uri(plan), steps];
    if plan
        .steps
        .iter()
        .any(|step| step.fault().is_some_and(|fault| fault.sweep))
    {
        body = lines![
            "// Each request fails in turn.",
            block(&format!("for nth in 0..{MOST_SWEPT}"), &body)
        ];
    }
    if plan.attempts > 1 {
        let repeated = block(&format!("for _ in 0..{}", plan.attempts), &body);
        body = lines!["// The bug shows only in some runs.", repeated];
    }
    let about = plan.title.iter().chain(&plan.upstream);
    let about = about.map(|line| format!("// {}\n", escape(line))).join("");
    let head = format!("async fn {}() -> lance::Result<()>", name(plan));
    let function = block(&head, &lines![body, "Ok(())"]);
    let test = format!("{about}#[tokio::test]\n{function}\n");
    Ok(module::around(plan, test))
}

/// The name of the test's function.
pub fn name(plan: &Plan) -> String {
    let title = plan.title.as_deref().unwrap_or("fuzz case").to_lowercase();
    let words = title.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty()).take(NAME_WORDS);
    ["test"].into_iter().chain(words).join("_")
}

fn environment(plan: &Plan) -> String {
    let mut code = plan.settings.env.iter().map(|(name, value)| {
        let (name, value) = (text(name), text(value));
        format!("unsafe {{ std::env::set_var({name}, {value}) }};")
    });
    let comment = "// Lance reads these once, so run this test in a process of its own.";
    only_if(code.len() > 0, lines![comment, code.join("\n")])
}

/// Declares those variables that last for the whole test, if the steps use them.
fn variables(steps: &str) -> Vec<String> {
    let (words, map) = (words(steps), "HashMap::<u128, ShardWriter>::new()");
    let writers = |name| only_if(words.contains(name), format!("let mut {name} = {map};"));
    let folder = "let blob_folder = TempStrDir::default();";
    let folder = only_if(words.contains("blob_folder"), folder);
    let handler = only_if(
        words.contains("handler"),
        "let handler = external_handler();",
    );
    pieces![folder, handler, writers("writers"), writers("fenced")]
}

/// Each `memory://` that Lance opens is new and empty, so a test that reopens needs a folder.
fn uri(plan: &Plan) -> String {
    let reopens = |step: &Step| usage(step).opens_by_uri || !step.audit.readings.is_empty();
    let shared = "let uri: &str = &format!(\"shared-memory://{}/table\", Uuid::new_v4());";
    let in_folder = |uri| lines!["let folder = TempStrDir::default();", uri];
    match plan.storage() {
        Storage::S3 => lines![
            only_if(
                plan.needs_faulty_store(),
                "let store = FaultyStore::default();"
            ),
            "// Set BUCKET, and AWS_ENDPOINT and the other variables for your server.",
            "let bucket = std::env::var(\"BUCKET\").expect(\"BUCKET names a bucket\");",
            format!(
                "let uri: &str = &format!(\"s3://{{bucket}}/{{}}/{}/table\", Uuid::new_v4());",
                plan.settings.s3_prefix
            ),
        ],
        // Local files would bypass the faulty store.
        Storage::Memory if plan.needs_faulty_store() => {
            lines!["let store = FaultyStore::default();", shared]
        }
        _ if needs_memory(&plan.settings, &plan.ops()) => shared.into(),
        Storage::Memory if !plan.steps.iter().any(reopens) => "let uri = \"memory://\";".into(),
        Storage::FileUri => in_folder("let uri: &str = &format!(\"file://{}\", folder.as_str());"),
        Storage::Memory | Storage::Path => in_folder("let uri = folder.as_str();"),
    }
}

/// The step's call, with all that is asserted around it.
fn checked(plan: &Plan, step: &Step) -> Code {
    let code = if let Some(staging) = step.staging() {
        commit::stage(plan, step, staging)?
    } else {
        let mut code = op_code(plan, step, Phase::Whole)?;
        if !usage(step).retries_itself {
            code = commit::retrying(step, code, "");
        }
        if usage(step).handle != Handle::Declared {
            code = guarded(code, &step.outcome);
        }
        lines![code, commit::afterwards(step)?]
    };
    let checks = try_map(&step.checks, |check| table_check(step, *check))?;
    let blocks = pieces![code, checks, mem_wal::assertions(plan, step)?];
    refs::audited(plan, step, blocks.join("\n\n"))
}

fn op_code(plan: &Plan, step: &Step, phase: Phase) -> Code {
    let write = |step: &Context| match_op!(&step.op, op => ToRust::code(op, step));
    plan.spell(step, phase, write)
}

/// Declares the handle, mutable only if it changes before another is declared.
fn declaration(step: &Context, value: &str) -> String {
    let mut later = step.plan.steps[step.number..].iter().map(usage);
    let next = later.find(|usage| usage.handle != Handle::Shared);
    let changes = next.is_some_and(|usage| usage.handle == Handle::Mutable);
    let mutable = only_if(changes || step.plan.needs_faulty_store(), "mut ");
    format!("let {mutable}dataset = {value};")
}
