// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Changes of columns, config and metadata.

use lance_fuzz_model::ops::schema::Source;

use super::prelude::*;
use super::write::{each_fragment, transaction};

const UDF: &str = "let transform = NewColumnTransform::BatchUDF(BatchUDF {
    mapper: Box::new(compute),
    output_schema: schema,
    result_checkpoint: None,
});";

/// Binds `transform`.
fn transform(step: &Step, op: &AddColumn) -> Code {
    let schema = &step.before.schema;
    let transform = if let Some(expr) = &op.sql {
        let sql = owned(&sql::typed_expr(expr, &op.ty, schema)?);
        format!("SqlExpressions(vec![({}, {sql})])", owned(&op.name))
    } else {
        let fields = arrow::fields(&[op.declared(schema)?]);
        format!("AllNulls(Arc::new(Schema::new({fields})))")
    };
    Ok(format!("let transform = NewColumnTransform::{transform};"))
}

/// A call that applies `transform`, which reads these columns.
fn add_columns(step: &Context, inputs: &str, batch_size: Option<u32>) -> String {
    step.options.handled("batch_size");
    format!("add_columns(transform, {inputs}, {batch_size:?}).await?;")
}

impl ToRust for AddColumn {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let request = add_columns(step, "None", self.batch_size);
        Ok(format!("{}\ndataset.{request}", transform(step, self)?))
    }
}

impl ToRust for FragmentAddColumn {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("renumber_fields");
        let request = add_columns(step, "None", self.batch_size);
        let body = lines![
            transform(step, &self.whole())?,
            format!("let (fragment, wider) = fragment.{request}"),
            "fragments.push(fragment);\nschema = wider;",
        ];
        let renumber =
            "// Arrow keeps no field ids.\nschema = (&Schema::from(&schema)).try_into()?;";
        let preserves = format!("preserves_nullability: {}", self.preserves_nullability());
        Ok(lines![
            "let (mut fragments, mut schema) = (Vec::new(), dataset.schema().clone());",
            each_fragment(&body),
            only_if(self.renumber_fields, renumber),
            transaction(step, &format!("Merge {{ fragments, schema, {preserves} }}")),
        ])
    }
}

impl ToRust for DropColumn {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, _: &Context) -> Code {
        let name = text(&self.name);
        Ok(format!("dataset.drop_columns(&[{name}]).await?;"))
    }
}

impl ToRust for AddData {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("nullable");
        let lookup = arrow::batch(&self.lookup(&step.before.schema)?, &self.rows)?;
        let add = |inputs: &str| format!("dataset.{}", add_columns(step, inputs, self.batch_size));
        let request = match self.from {
            Source::Join => lines![
                format!("let values = lookup;\n{}", reader(self, "values.schema()")),
                format!("dataset.merge(reader, {0}, {0}).await?;", text(&self.on)),
            ],
            Source::Udf => {
                let inputs = format!("let inputs = {};", strings(&self.inputs()));
                lines![compute(step, self)?, UDF, inputs, add("Some(inputs)")]
            }
            Source::Stream | Source::ShortStream | Source::LongStream => lines![
                compute(step, self)?,
                "let values = compute(&dataset.scan().try_into_batch().await?)?;",
                reader(self, "schema"),
                "let transform = NewColumnTransform::Reader(Box::new(reader));",
                add("None"),
            ],
        };
        Ok(format!("let lookup = {lookup};\n{request}"))
    }
}

/// Binds `schema` to that of the new column, and `compute` to what gives it for some rows.
fn compute(step: &Step, op: &AddData) -> Code {
    let (on, root) = (text(&op.on), text(&op.name.root()));
    let into_struct = lines![
        "let fields = lookup.schema().fields()[1..].into();",
        format!("let nulls = batch[{root}].nulls().cloned();"),
        "let values = Arc::new(StructArray::new(fields, vec![values], nulls));",
    ];
    let body = lines![
        format!("let found = positions_in(&batch[{on}], lookup.column(0));"),
        "let values = arrow::compute::take(lookup.column(1), &found, None)?;",
        only_if(op.name.is_nested(), into_struct),
        "Ok(RecordBatch::try_new(output.clone(), vec![values])?)",
    ];
    let fields = arrow::fields(&[op.declared(&step.before.schema)?]);
    let head = "move |batch: &RecordBatch| -> lance::Result<RecordBatch>";
    Ok(lines![
        format!("let schema = Arc::new(Schema::new({fields}));\nlet output = schema.clone();"),
        format!("let compute = {};", block(head, &body)),
    ])
}

/// Binds `reader` to `values` in batches, none of them empty.
fn reader(op: &AddData, schema: &str) -> String {
    let first = u8::from(op.from == Source::ShortStream);
    let is_long = op.from == Source::LongStream;
    let size = op.source_batch_size.unwrap_or(1 << 20);
    let starts = format!("({first}..values.num_rows()).step_by({size})");
    let mutable = only_if(is_long, "mut ");
    lines![
        format!("let cut = |at| values.slice(at, (values.num_rows() - at).min({size}));"),
        format!("let {mutable}batches: Vec<_> = {starts}.map(cut).collect();"),
        only_if(is_long, "batches.push(values.slice(0, 1));"),
        format!("let reader = RecordBatchIterator::new(batches.into_iter().map(Ok), {schema});"),
    ]
}

impl ToRust for AlterColumn {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, _: &Context) -> Code {
        let alteration = chained!(
            format!("ColumnAlteration::new({})", owned(&self.path)),
            (self.rename.as_ref()).map(|name| format!(".rename({})", owned(name))),
            self.nullable.map(|flag| format!(".set_nullable({flag})")),
            (self.data_type.as_ref()).map(|ty| format!(".cast_to({})", arrow::data_type(ty))),
        );
        let request = "dataset.alter_columns(&[alteration]).await?;";
        Ok(format!("let alteration = {alteration};\n{request}"))
    }
}

impl ToRust for SetMetadata {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("replace");
        let entries = (self.entries.iter()).map(|(key, value)| {
            format!("({}, {})", text(key), optional(value.as_deref().map(text)))
        });
        let replace = only_if(self.replace, ".replace()");
        let update = |map| format!("dataset.update_{map}(entries){replace}.await?;");
        let request = match &self.of {
            Holder::Config => update("config"),
            Holder::Table => update("metadata"),
            Holder::Schema => update("schema_metadata"),
            Holder::Field(name) => {
                let (name, method) = (text(name), if self.replace { "replace" } else { "update" });
                let call = format!("update_field_metadata().{method}({name}, entries.clone())?");
                format!("dataset.{call}.await?;\nassert_field_metadata(&dataset, {name}, entries);")
            }
        };
        let (ty, entries) = ("Vec<(&str, Option<&str>)>", group("vec![", entries, "]"));
        Ok(format!("let entries: {ty} = {entries};\n{request}"))
    }
}

impl ToRust for EnableFeature {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, _: &Context) -> Code {
        let feature = match self.feature {
            Feature::StableRowIds => "stable_row_ids",
            Feature::NonReusableFieldIds => "non_reusable_field_ids",
        };
        Ok(format!("dataset.migrate_to_{feature}().await?;"))
    }
}
