// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that change what a table says about itself, and no row.

use crate::ops::bind::NOTES;
use crate::ops::prelude::*;

/// The config keys that a case may set, with their values. They choose how lineage is stored.
const LINEAGE_CONFIG: [(&str, &[&str]); 3] = [
    ("lance.row_lineage.spill", &["true", "false"]),
    ("lance.row_lineage.inline_max_bytes", &["0", "8", "24"]),
    ("lance.row_ids.range_segments", &["true", "false"]),
];

/// Updates the table's config, or the metadata of the table, its schema or a field.
#[options]
pub struct SetMetadata {
    /// Whose metadata or config is updated.
    #[field(required)]
    pub of: Holder,
    /// The keys to set. `None` removes a key.
    #[field(operand, draw = entries)]
    pub entries: BTreeMap<String, Option<String>>,
    /// All keys that are not in `entries` are removed.
    #[field(draw = seldom)]
    pub replace: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize, Display)]
pub enum Holder {
    #[default]
    #[strum(serialize = "table config")]
    Config,
    #[strum(serialize = "table metadata")]
    Table,
    #[strum(serialize = "schema metadata")]
    Schema,
    /// A column, or a field in structs.
    #[strum(serialize = "field metadata")]
    Field(Name),
}

impl Operation for SetMetadata {
    const PROPERTIES: Properties = Properties::write(2, Some(Staging::Handle));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let table = binder.table();
        let (key, value) = one_of(binder.rng, &NOTES);
        let mut new = Metadata::from([(key.to_owned(), value.to_owned())]);
        let old = match &mut self.of {
            Holder::Config => {
                new.extend(binder.lineage_config());
                table.config.clone()
            }
            Holder::Table => table.table_metadata.clone(),
            Holder::Schema => table.metadata.clone(),
            Holder::Field(name) => {
                let field = binder.column(&paths(&table.schema), |_| true);
                let field = field.unwrap_or_default();
                new.extend(binder.field_options(&field));
                *name = field.name;
                field.metadata
            }
        };
        self.entries = new.into_iter().map(|(key, new)| (key, Some(new))).collect();
        let removed = old.into_keys().choose(binder.rng);
        let removed = removed.filter(|_| binder.chance(0.4));
        self.entries.extend(removed.map(|key| (key, None)));
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        for (key, value) in &self.entries {
            check_entry(&self.of, key, value.as_deref())?;
        }
        let mut next = table.clone();
        self.apply(match &self.of {
            Holder::Config => &mut next.config,
            Holder::Table => &mut next.table_metadata,
            Holder::Schema => &mut next.metadata,
            Holder::Field(name) => return of_field(table, self, name),
        });
        Ok(Expectation::becomes(next))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let entry = |(key, value): (_, &Option<_>)| match value {
            Some(value) => format!("{key:?} = {value:?}"),
            None => format!("no {key:?}"),
        };
        let entries = self.entries.iter().map(entry).join(", ");
        Ok(match &self.of {
            Holder::Field(name) => format!("UPDATE the {} of {name}: {{{entries}}}", self.of),
            of => format!("UPDATE the {of}: {{{entries}}}"),
        })
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        let holder = match self.of {
            Holder::Config => Fact::SetsTableConfig,
            Holder::Table => Fact::SetsTableMetadata,
            Holder::Schema => Fact::SetsSchemaMetadata,
            Holder::Field(_) => Fact::SetsFieldMetadata,
        };
        facts.note(holder, true);
        facts.note(Fact::ReplacesMap, self.replace);
        facts.note(Fact::RemovesKey, self.entries.values().any(Option::is_none));
        for key in self.entries.keys().filter(|key| key.starts_with("lance")) {
            facts.note(Fact::SetsKey(key.clone()), true);
        }
        if let Holder::Field(name) = &self.of {
            facts.on(name, [Fact::GetsMetadata]);
        }
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let entries = self.entries.clone().into_iter().collect_vec();
        let fewer = thinned(&entries).map(BTreeMap::from_iter);
        vary!(self, of = [Holder::Config], entries = fewer)
    }
}

impl SetMetadata {
    /// An update of the config, for bind to fill in.
    pub fn config_hole() -> Self {
        Self {
            entries: [Default::default()].into(),
            ..Self::default()
        }
    }

    pub fn apply(&self, map: &mut Metadata) {
        map.retain(|key, _| !self.replace && !self.entries.contains_key(key));
        let entries = self.entries.clone().into_iter();
        map.extend(entries.filter_map(|(key, value)| Some((key, value?))));
    }
}

/// Mostly a hole, which is the empty key.
fn entries(u: &mut Unstructured<'_>) -> arbitrary::Result<BTreeMap<String, Option<String>>> {
    Ok(BTreeMap::from_iter(u.ratio(7, 8)?.then(Default::default)))
}

/// Lance acts on keys of its own, so a case sets only those whose effect the model knows.
fn check_entry(of: &Holder, key: &str, value: Option<&str>) -> Result<(), InvalidOp> {
    ensure!(!key.is_empty(), "a key is not empty");
    let is_known = match of {
        Holder::Config => LINEAGE_CONFIG.iter().any(|(config, values)| {
            *config == key && value.is_none_or(|value| values.contains(&value))
        }),
        Holder::Field(_) if key == PRIMARY_KEY => matches!(value, None | Some("true" | "false")),
        Holder::Field(_) => key.starts_with("lance-encoding:") && key != PACKED,
        Holder::Table | Holder::Schema => false,
    };
    ensure!(
        is_known || !key.starts_with("lance"),
        "the model does not know what {key:?} does with this value in the {of}"
    );
    check_metadata(&[(key.to_owned(), value.unwrap_or_default().to_owned())].into())
}

fn of_field(table: &Table, op: &SetMetadata, name: &Name) -> Result<Expectation, InvalidOp> {
    let (field, owner) = (table.field(name)?, Owner::of(&table.schema, name)?);
    let is_extension = field.ty.is_extension();
    ensure!(
        !(op.replace && (is_extension || field.metadata.contains_key(PACKED))),
        "the metadata of {name} says how its files are read, so it cannot be replaced"
    );
    let mut next = table.clone();
    let (position, _) = locate(owner.fields, &field.name)?;
    op.apply(&mut owner.fields_in(&mut next.schema)[position].metadata);

    let (old_key, new_key) = (table.primary_key(), next.primary_key());
    let names_key = op.entries.contains_key(PRIMARY_KEY);
    let is_declared = old_key.is_empty() && !new_key.is_empty();
    let is_required = !field.nullable && owner.ancestors.iter().all(|outer| !outer.nullable);
    let is_flat = field.ty.is_comparable();
    ensure!(!is_declared || is_flat, "a primary key has a flat type");
    let is_not_true = names_key && old_key.is_empty() && !is_declared;
    let is_changed = !old_key.is_empty() && (names_key || old_key != new_key);
    Ok(Expectation::becomes(next)
        .must_refuse(is_declared && !is_required, errors::KEY_UNSOUND)
        .must_refuse(is_not_true, errors::KEY_NOT_TRUE)
        .must_refuse(is_changed, errors::KEY_IS_SET))
}

impl Binder<'_> {
    /// Mostly the first value of each key, with which even the smallest table spills its lineage.
    fn lineage_config(&mut self) -> [(String, String); 3] {
        LINEAGE_CONFIG.map(|(key, values)| match self.chance(0.7) {
            true => (key.into(), values[0].into()),
            false => (key.into(), one_of(self.rng, values).into()),
        })
    }

    /// Encodings for the files to come, and at times a primary key.
    fn field_options(&mut self, field: &Field) -> Metadata {
        let mut drawn = Field::new(&field.name, field.ty.clone());
        self.draw_metadata(&mut drawn);
        let can_be_key = field.is_required() && self.model.table.primary_key().is_empty();
        let is_key = match self.wants_bad_request() {
            true => Some(one_of(self.rng, &["true", "false"])),
            false => (can_be_key && self.chance(0.5)).then_some("true"),
        };
        (drawn.metadata).extend(is_key.map(|value| (PRIMARY_KEY.into(), value.into())));
        drawn.metadata
    }
}

/// Migrates the table to stable row ids or non-reusable field ids.
/// Where it is on already, nothing is committed.
#[options]
pub struct EnableFeature {
    #[field(required)]
    pub feature: Feature,
}

#[derive(Arbitrary, Serialize, Deserialize, Display)]
#[serde(deny_unknown_fields)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    #[default]
    #[strum(serialize = "stable row ids")]
    StableRowIds,
    #[strum(serialize = "non-reusable field ids")]
    NonReusableFieldIds,
}

impl Operation for EnableFeature {
    const PROPERTIES: Properties = Properties::write(1, None);

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        let mut next = table.clone();
        Ok(match self.feature {
            Feature::StableRowIds if !table.has_stable_row_ids => {
                next.has_stable_row_ids = true;
                // The record of deferred remaps goes, since there is no index to need it.
                next.has_deferred_remap = false;
                let is_indexed = table.has_mem_wal || !table.indices.is_empty();
                Expectation::becomes(next).must_refuse(is_indexed, errors::UPGRADE_INDEXED)
            }
            Feature::NonReusableFieldIds if !table.has_fixed_field_ids => {
                next.has_fixed_field_ids = true;
                Expectation::becomes(next)
            }
            _ => Expectation::unchanged(),
        })
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("MIGRATE to {}", self.feature))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Enables(self.feature), true);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}
