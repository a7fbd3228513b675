// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ways in which staged data differs from the column that it is for.

use serde::{Deserialize, Serialize};

use super::Via;
use crate::expect::{Misfit, fits};
use crate::types::{Class, Field, Metadata, Type, check_metadata};

/// Lance must refuse the write, or else read its values back right. A flaw of a column is in the
/// first of the op's columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Flaw {
    /// The batches have this type, which holds all values of the column's.
    Type(Type),
    /// The batches declare the column and all fields in it nullable.
    Nullable,
    /// As `Nullable`, and the schema that names the columns to write has a nullable one too.
    NullableSchema,
    /// The batches declare the column not nullable.
    Required,
    /// The batches and that schema give the column this metadata, in place of its own.
    Metadata(Metadata),
    /// The batches have a struct's fields last to first.
    Reversed,
    /// A join's blobs have the optional fields `position` and `size` too, as pylance's do.
    WideBlob,
    /// A replacement lacks its last row.
    Short,
    /// A replacement has a row too many, or an overlay an address past the fragment's end.
    Long,
    /// An overlay's addresses fall.
    Falling,
}

impl Flaw {
    pub fn suits(&self, via: Via) -> bool {
        match self {
            Self::NullableSchema | Self::Long => via != Via::Join,
            Self::Short => via == Via::Replacement,
            Self::WideBlob => via == Via::Join,
            Self::Falling => via == Via::Overlay,
            _ => true,
        }
    }

    /// Makes the column one that admits the op's values.
    pub fn loosen(&self, column: &mut Field) {
        if matches!(self, Self::Nullable | Self::NullableSchema) {
            column.required = false;
            loosen_fields(&mut column.ty);
        }
    }

    /// Makes a loosened column the one that the batches declare.
    pub fn redeclare(&self, column: &mut Field) -> Result<(), Misfit> {
        match (self, &mut column.ty) {
            (Self::Type(wider), own) => {
                fits!(
                    wider_types(own).contains(wider),
                    "{own} is not staged as {wider}"
                );
                own.clone_from(wider);
            }
            (Self::Required, own) => {
                fits!(*own != Type::Null, "a column of type Null is nullable");
                column.required = true;
            }
            (Self::Metadata(meta), own) => {
                check_metadata(meta)?;
                fits!(
                    !matches!(own.class(), Class::Json | Class::Blob),
                    "the metadata of a {own} column says what its type is"
                );
                column.meta.clone_from(meta);
            }
            (Self::WideBlob, own) => {
                fits!(*own == Type::Blob, "{own} has no fields of a blob");
            }
            (Self::Reversed, Type::Struct(fields)) => fields.reverse(),
            (Self::Reversed, _) => return Err(Misfit("only a struct is reversed".to_owned())),
            _ => {}
        }
        Ok(())
    }
}

fn loosen_fields(ty: &mut Type) {
    if let Type::Struct(fields) = ty {
        fields.iter_mut().for_each(|it| it.required = false);
    }
    ty.children_mut().into_iter().for_each(loosen_fields);
}

/// Other types in which each value of this one is spelled the same. Stored cases name them, so
/// none is ever taken out.
pub fn wider_types(ty: &Type) -> Vec<Type> {
    use Type::*;
    let dictionary = || Dictionary(Int32.into(), ty.clone().into());
    let mut wider = match ty {
        Int8 | Int16 | UInt8 | UInt16 => vec![Int32, Int64],
        Int32 | UInt32 => vec![Int64, dictionary()],
        Int64 | UInt64 => vec![Decimal128(20, 0), dictionary()],
        Float16 => vec![Float32],
        Float32 => vec![Float64],
        Decimal128(digits, scale) => vec![Decimal256(*digits, *scale)],
        Utf8 => vec![LargeUtf8, dictionary()],
        LargeUtf8 => vec![Utf8],
        Binary => vec![LargeBinary],
        LargeBinary | FixedSizeBinary(_) => vec![Binary],
        Dictionary(_, values) => return vec![(**values).clone()],
        List(item) => vec![LargeList(item.clone())],
        LargeList(item) | FixedSizeList(item, _) => vec![List(item.clone())],
        _ => vec![],
    };
    for (at, child) in ty.children().into_iter().enumerate() {
        wider.extend(wider_types(child).into_iter().map(|variant| {
            let mut copy = ty.clone();
            *copy.children_mut()[at] = variant;
            copy
        }));
    }
    wider.retain(|it| it.check().is_ok());
    wider
}
