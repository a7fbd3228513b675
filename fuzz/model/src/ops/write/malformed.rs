// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ways in which staged data differs from the column that it is for.

use super::Via;
use crate::ops::prelude::*;

/// Lance must refuse the write, or else read its values back right. Where one column is malformed,
/// it is the first of the op's columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Malformed {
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

impl Malformed {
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
            column.nullable = true;
            loosen_fields(&mut column.ty);
        }
    }

    /// Makes a loosened column the one that the batches declare.
    pub fn redeclare(&self, column: &mut Field) -> Result<(), InvalidOp> {
        match (self, &mut column.ty) {
            (Self::Type(wider), own) => {
                let is_wider = wider_types(own).contains(wider);
                ensure!(is_wider, "{own} is not staged as {wider}");
                own.clone_from(wider);
            }
            (Self::Required, own) => {
                ensure!(*own != Type::Null, "a column of type Null is nullable");
                column.nullable = false;
            }
            (Self::Metadata(metadata), own) => {
                check_metadata(metadata)?;
                let is_extension = own.is_extension();
                ensure!(!is_extension, "a {own} column has its type in its metadata");
                column.metadata.clone_from(metadata);
            }
            (Self::WideBlob, own) => {
                ensure!(*own == Type::Blob, "{own} has no fields of a blob");
            }
            (Self::Reversed, Type::Struct(fields)) => fields.reverse(),
            (Self::Reversed, _) => return Err(InvalidOp("only a struct is reversed".to_owned())),
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn fact(&self) -> Fact {
        match self {
            Self::Type(_) => Fact::StagedAsAnotherType,
            Self::Nullable => Fact::StagedAsNullable,
            Self::NullableSchema => Fact::NamedAsNullable,
            Self::Required => Fact::StagedAsRequired,
            Self::Metadata(_) => Fact::StagedWithOtherMetadata,
            Self::Reversed => Fact::StagedInReverse,
            Self::WideBlob => Fact::StagedAsWideBlob,
            Self::Short => Fact::StagedShort,
            Self::Long => Fact::StagedLong,
            Self::Falling => Fact::StagedAtFallingAddresses,
        }
    }
}

fn loosen_fields(ty: &mut Type) {
    if let Type::Struct(fields) = ty {
        fields.iter_mut().for_each(|field| field.nullable = true);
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
    wider.retain(|ty| ty.check().is_ok());
    wider
}

impl Binder<'_> {
    pub(super) fn malformed(&mut self, column: &Field, via: Via) -> Option<Malformed> {
        use Malformed::*;
        let mut choices = vec![Short, Long, Falling, Metadata(self.other_layout(column))];
        choices.extend(wider_types(&column.ty).choose(self.rng).cloned().map(Type));
        match column.tree().iter().any(|field| field.is_required()) {
            true => choices.extend([Nullable, Nullable, NullableSchema]),
            false => choices.push(Required),
        }
        if column.ty.class() == Class::Struct {
            choices.extend([Reversed, Reversed, Metadata(self.other_layout(column))]);
        }
        choices.extend(vec![WideBlob; 4]);
        choices.retain(|choice| choice.suits(via) && choice.redeclare(&mut column.clone()).is_ok());
        choices.choose(self.rng).cloned()
    }

    /// The column's metadata, with packing or an option of the page layout turned on or off.
    fn other_layout(&mut self, column: &Field) -> Metadata {
        let fullzip = ("lance-encoding:structural-encoding", "fullzip");
        let zstd = ("lance-encoding:compression", "zstd");
        let (key, value) = match column.ty.class() {
            Class::Struct => (PACKED, "true"),
            _ => one_of(self.rng, &[fullzip, zstd]),
        };
        let mut metadata = column.metadata.clone();
        if metadata.remove(key).is_none() {
            metadata.insert(key.to_owned(), value.to_owned());
        }
        metadata
    }
}
