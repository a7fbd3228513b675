// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A directory namespace, against a map of what it holds.

use strum::IntoStaticStr;

use crate::ops::prelude::*;

/// Every namespace takes these names.
const PLAIN: [&str; 3] = ["a", "b", "ab"];
/// These may be refused. None can name a file outside the namespace's folder.
const ODD: [&str; 9] = [
    "A",
    "a$b",
    "a'b",
    "a%",
    "a_",
    "é",
    "a b",
    "a.lance",
    "__manifest",
];
const MOST_CALLS: usize = 64;

/// Makes calls on a `DirectoryNamespace` in a folder of its own, and lists all of it after each.
#[options]
pub struct Namespace {
    #[field(required, hole)]
    pub calls: Vec<Call>,
    /// Without it, there are only tables in the root.
    #[field(on, draw = unless_one_in(4))]
    pub manifest_enabled: bool,
    #[field(on, draw = unless_one_in(3))]
    pub dir_listing_enabled: bool,
}

/// The names from the root down.
pub type Id = Vec<String>;

/// A call on a namespace. Each id lists names from the root down.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Call {
    CreateNamespace(Vec<String>),
    DropNamespace(Vec<String>),
    /// The table's one row is the number of this call, counted from 0.
    CreateTable(Vec<String>),
    DropTable(Vec<String>),
    /// With the table's new name.
    RenameTable(Vec<String>, String),
}

impl Call {
    pub fn id(&self) -> &Id {
        let (Self::CreateNamespace(id)
        | Self::DropNamespace(id)
        | Self::CreateTable(id)
        | Self::DropTable(id)
        | Self::RenameTable(id, _)) = self;
        id
    }

    pub fn method(&self) -> &'static str {
        self.into()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let new = if let Self::RenameTable(_, name) = self {
            Some(name)
        } else {
            None
        };
        self.id().iter().chain(new).map(String::as_str)
    }
}

/// What a namespace holds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Contents {
    pub namespaces: BTreeSet<Id>,
    /// Each with the number in its row.
    pub tables: BTreeMap<Id, i32>,
}

/// How a call may end.
pub struct Allowed {
    /// The contents if it succeeds, or else why it must not.
    pub success: Result<Contents, &'static str>,
    pub may_refuse: bool,
}

impl Contents {
    /// One line for each namespace and table.
    pub fn lines(&self) -> Vec<String> {
        let namespaces = self
            .namespaces
            .iter()
            .map(|id| format!("{}/", id.join("/")));
        let tables = self
            .tables
            .iter()
            .map(|(id, row)| format!("{} = {row}", id.join("/")));
        namespaces.chain(tables).sorted().collect()
    }

    pub fn check(&self, listed: &[String]) -> Checked {
        let rows = |lines: &[String]| {
            lines
                .iter()
                .map(|line| vec![Value::Text(line.clone())])
                .collect_vec()
        };
        let actual = Answer {
            schema: vec![Field::new("entry", Type::Utf8)],
            rows: rows(listed),
        };
        compare::same_multiset(
            Check::Namespace,
            &actual.schema,
            &rows(&self.lines()),
            &actual,
        )
    }

    fn after(&self, number: usize, call: &Call) -> Result<Self, &'static str> {
        let (mut next, id) = (self.clone(), call.id());
        let parent = &id[..id.len() - 1];
        let has_parent = parent.is_empty() || self.namespaces.contains(parent);
        let mut all = self.namespaces.iter().chain(self.tables.keys());
        let (is_allowed, reason) = match call {
            Call::CreateNamespace(_) | Call::CreateTable(_) if !has_parent => {
                (false, "there is no such namespace")
            }
            Call::CreateNamespace(_) => {
                (next.namespaces.insert(id.clone()), "the namespace exists")
            }
            Call::CreateTable(_) => (
                next.tables.insert(id.clone(), number as i32).is_none(),
                "the table exists",
            ),
            Call::DropNamespace(_)
                if all.any(|other| other.len() > id.len() && other.starts_with(id)) =>
            {
                (false, "the namespace is not empty")
            }
            Call::DropNamespace(_) => (next.namespaces.remove(id), "there is no such namespace"),
            Call::DropTable(_) => (next.tables.remove(id).is_some(), "there is no such table"),
            Call::RenameTable(_, name) => {
                let row = next.tables.remove(id).ok_or("there is no such table")?;
                (
                    next.tables
                        .insert([parent, std::slice::from_ref(name)].concat(), row)
                        .is_none(),
                    "the table exists",
                )
            }
        };
        if is_allowed { Ok(next) } else { Err(reason) }
    }
}

impl Namespace {
    /// `rename_table` is not implemented yet, and without a manifest neither are child namespaces.
    /// A table and a namespace need not be able to share a name.
    pub fn allowed(&self, contents: &Contents, number: usize) -> Allowed {
        let call = &self.calls[number];
        let (success, id) = (contents.after(number, call), call.id());
        let is_flat = id.len() == 1 && matches!(call, Call::CreateTable(_) | Call::DropTable(_));
        let is_shared =
            |next: &Contents| next.namespaces.contains(id) && next.tables.contains_key(id);
        let may_refuse = success.as_ref().map_or(true, is_shared)
            || matches!(call, Call::RenameTable(..))
            || !(self.manifest_enabled || is_flat)
            || call.names().any(|name| ODD.contains(&name));
        Allowed {
            success,
            may_refuse,
        }
    }
}

impl Operation for Namespace {
    const PROPERTIES: Properties = Properties::apart(0);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        self.dir_listing_enabled |= !self.manifest_enabled;
        let mut names = PLAIN.to_vec();
        names.extend(binder.chance(0.6).then(|| one_of(binder.rng, &ODD)));
        let mut contents = Contents::default();
        self.calls.clear();
        for number in 0..binder.rng.random_range(3..=10) {
            let name = one_of(binder.rng, &names).to_owned();
            let mut new = contents
                .namespaces
                .iter()
                .choose(binder.rng)
                .cloned()
                .unwrap_or_default();
            match binder.rng.random_range(0..10) {
                0..3 => new.clear(),
                3 => new.push(one_of(binder.rng, &names).to_owned()),
                _ => {}
            }
            new.push(name.clone());
            let old = contents
                .namespaces
                .iter()
                .chain(contents.tables.keys())
                .choose(binder.rng);
            let old = old.filter(|_| binder.chance(0.9)).unwrap_or(&new).clone();
            let call = match binder.rng.random_range(0..10) {
                0..3 => Call::CreateNamespace(new),
                3..7 => Call::CreateTable(new),
                7 => Call::RenameTable(old, name),
                _ if contents.tables.contains_key(&old) == binder.chance(0.9) => {
                    Call::DropTable(old)
                }
                _ => Call::DropNamespace(old),
            };
            if !matches!(call, Call::RenameTable(..)) {
                contents = contents.after(number, &call).unwrap_or(contents);
            }
            self.calls.push(call);
        }
        self.into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        ensure!(
            (1..=MOST_CALLS).contains(&self.calls.len()),
            "there are 1 to {MOST_CALLS} calls"
        );
        ensure!(
            self.manifest_enabled || self.dir_listing_enabled,
            "a namespace has a manifest, or lists its folder"
        );
        for call in &self.calls {
            let is_known = call
                .names()
                .all(|name| PLAIN.contains(&name) || ODD.contains(&name));
            ensure!(
                is_known && !call.id().is_empty(),
                "an id has one or more of the names {PLAIN:?} and {ODD:?}"
            );
        }
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let calls = self
            .calls
            .iter()
            .map(|call| format!("{}({})", call.method(), call.names().join(", ")));
        Ok(format!(
            "in a new directory namespace: {}",
            calls.format(", ")
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.options(self);
        for call in &self.calls {
            facts.note(Fact::Calls(call.method().to_owned()), true);
            for name in call.names() {
                facts.note(Fact::OddPath(name.to_owned()), ODD.contains(&name));
            }
        }
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let mut lists = thinned(&self.calls).collect_vec();
        let text = ron_text(&self.calls, 0);
        for (odd, plain) in ODD.iter().cartesian_product(PLAIN) {
            lists.extend(RON.from_str(&text.replace(&format!("{odd:?}"), &format!("{plain:?}"))));
        }
        vary!(self, calls = lists)
    }
}
