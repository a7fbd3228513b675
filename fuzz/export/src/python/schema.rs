// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Changes of columns, config and metadata.

use lance_fuzz_model::ops::schema::Source;

use super::prelude::*;
use super::write::{COMMIT_OPERATION, each_fragment, reader};

fn definition(step: &Step, op: &AddColumn) -> Code {
    let Some(expr) = &op.sql else {
        return arrow::field(&op.declared(&step.before.schema)?);
    };
    let sql = sql::typed_expr(expr, &op.ty, &step.before.schema)?;
    Ok(format!("{{{}}}", entry(&op.name, text(&sql))))
}

impl ToPython for AddColumn {
    fn code(&self, step: &Context) -> Code {
        let options = step.options.keywords()?;
        Ok(call!("ds.add_columns", definition(step, self)?, options))
    }
}

impl ToPython for FragmentAddColumn {
    fn code(&self, step: &Context) -> Code {
        if self.sql.is_none() {
            return refuse("pylance adds no all-NULL column to a fragment");
        }
        let options = step.options.handled("renumber_fields").keywords()?;
        let arguments = pieces![definition(step, &self.whole())?, options];
        let request = call!("new, schema = fragment.merge_columns", arguments);
        let renumber =
            "# Arrow keeps no field ids.\nschema = LanceSchema.from_pyarrow(schema.to_pyarrow())";
        Ok(lines![
            "fragments = []",
            each_fragment(&lines![request, "fragments.append(new)"]),
            only_if(self.renumber_fields, renumber),
            "operation = LanceOperation.Merge(fragments, schema)",
            COMMIT_OPERATION,
        ])
    }
}

impl ToPython for DropColumn {
    fn code(&self, _: &Context) -> Code {
        Ok(format!("ds.drop_columns([{}])", text(&self.name)))
    }
}

impl ToPython for AddData {
    fn code(&self, step: &Context) -> Code {
        let (schema, size) = (&step.before.schema, self.source_batch_size);
        let mut options = step.options.handled("nullable").keywords()?;
        let lookup = arrow::table(&self.lookup(schema)?, &self.rows)?;
        let stream = |spoil: &str| {
            let values = "values = pa.Table.from_batches(map(compute, ds.to_batches()), schema)";
            (lines![values, spoil], reader("values", size))
        };
        let (set_up, source) = match self.from {
            Source::Join => {
                let request = call!("ds.merge", reader("lookup", size), text(&self.on));
                return Ok(format!("lookup = {lookup}\n{request}"));
            }
            Source::Udf => {
                options.insert(0, format!("read_columns={}", texts(&self.inputs())));
                (
                    "udf = lance.batch_udf(schema)(compute)".into(),
                    "udf".into(),
                )
            }
            Source::Stream => stream(""),
            Source::ShortStream => stream("values = values[1:]"),
            Source::LongStream => stream("values = pa.concat_tables([values, values[:1]])"),
        };
        let root = self.name.is_nested().then(|| text(&self.name.root()));
        let on = pieces![text(&self.on), keyword("struct", root)].join(", ");
        let schema = arrow::schema(&[self.declared(schema)?], &Metadata::new())?;
        Ok(lines![
            format!("lookup = {lookup}\nschema = {schema}\n"),
            format!("def compute(batch):\n    return looked_up(batch, lookup, schema, {on})\n"),
            set_up,
            call!("ds.add_columns", source, options),
        ])
    }
}

impl ToPython for AlterColumn {
    fn code(&self, _: &Context) -> Code {
        let ty = self.data_type.as_ref().map(arrow::data_type).transpose()?;
        let changes = pieces![
            self.rename.as_ref().map(|name| entry("name", text(name))),
            self.nullable.map(|flag| entry("nullable", boolean(flag))),
            ty.map(|ty| entry("data_type", ty)),
        ];
        if changes.is_empty() {
            return refuse("pylance takes no empty alteration");
        }
        let entries = pieces![entry("path", text(&self.path)), changes];
        Ok(group("ds.alter_columns({", entries, "})"))
    }
}

impl ToPython for SetMetadata {
    fn code(&self, step: &Context) -> Code {
        let entries = self.entries.iter();
        let entries = dict(entries.map(|(key, value)| optional_entry(key, value)));
        let (map, entries) = match &self.of {
            Holder::Config => ("config", entries),
            Holder::Table => ("metadata", entries),
            Holder::Schema => ("schema_metadata", entries),
            Holder::Field(name) => ("field_metadata", format!("{{{}}}", entry(name, entries))),
        };
        let options = step.options.keywords()?;
        Ok(call!(format!("ds.update_{map}"), entries, options))
    }
}

unsupported! {
    EnableFeature => "pylance cannot migrate a table to a feature",
}
