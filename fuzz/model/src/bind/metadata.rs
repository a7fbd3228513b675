// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds config and metadata updates.

use rand::seq::IteratorRandom;

use super::Binder;
use super::encodings::NOTES;
use crate::op::Op;
use crate::op::metadata::{Holder, LINEAGE_CONFIG, SetMetadata};
use crate::swarm::one_of;
use crate::table::paths;
use crate::types::{Field, Metadata, PRIMARY_KEY};

impl Binder<'_> {
    pub(super) fn set_metadata(&mut self, mut op: SetMetadata) -> Op {
        let table = self.table();
        let (key, value) = one_of(self.rng, &NOTES);
        let mut new = Metadata::from([(key.to_owned(), value.to_owned())]);
        let old = match &mut op.of {
            Holder::Config => {
                new.extend(self.lineage_config());
                table.config.clone()
            }
            Holder::Table => table.table_meta.clone(),
            Holder::Schema => table.meta.clone(),
            Holder::Field(name) => {
                let field = self.column(&paths(&table.schema), |_| true);
                let field = field.unwrap_or_default();
                new.extend(self.field_options(&field));
                *name = field.name;
                field.meta
            }
        };
        op.entries = new.into_iter().map(|(key, it)| (key, Some(it))).collect();
        let removed = old.into_keys().choose(self.rng);
        let removed = removed.filter(|_| self.chance(0.4));
        op.entries.extend(removed.map(|key| (key, None)));
        Op::SetMetadata(op)
    }

    /// Mostly the first value of each key, with which the smallest table spills its lineage.
    fn lineage_config(&mut self) -> Metadata {
        let mut config = Metadata::new();
        for (key, values) in LINEAGE_CONFIG {
            let value = match self.chance(0.7) {
                true => values[0],
                false => one_of(self.rng, values),
            };
            config.insert(key.to_owned(), value.to_owned());
        }
        config
    }

    /// Encodings for the files to come, and at times a primary key.
    fn field_options(&mut self, field: &Field) -> Metadata {
        let mut drawn = Field::new(&field.name, field.ty.clone());
        self.draw_metadata(&mut drawn);
        let can_be_key = field.required && self.model.table.primary_key().is_empty();
        if self.wants_bad_request() {
            let value = one_of(self.rng, &["true", "false"]);
            drawn.meta.insert(PRIMARY_KEY.to_owned(), value.to_owned());
        } else if can_be_key && self.chance(0.5) {
            drawn.meta.insert(PRIMARY_KEY.to_owned(), "true".to_owned());
        }
        drawn.meta
    }
}
