// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Filters as Substrait's `ExtendedExpression`. The numbers are those of its `.proto` files.

use prost::encoding::{WireType, encode_key, encode_varint};

use crate::base::prelude::*;
use crate::eval::predicate::Predicate;

/// Whose habits a Substrait filter has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Arbitrary, Serialize, Deserialize)]
pub enum Producer {
    /// Bare function names, the deprecated timestamp literal, and no names inside a list.
    Pyarrow,
    /// Function names with a signature, as substrait-java writes them.
    Spark,
}

/// An encoded protobuf message.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn number(mut self, tag: u32, number: i128) -> Self {
        encode_key(tag, WireType::Varint, &mut self.0);
        encode_varint(number as u64, &mut self.0);
        self
    }

    fn fixed(mut self, tag: u32, width: WireType, bytes: &[u8]) -> Self {
        encode_key(tag, width, &mut self.0);
        self.0.extend(bytes);
        self
    }

    fn bytes(mut self, tag: u32, bytes: &[u8]) -> Self {
        encode_key(tag, WireType::LengthDelimited, &mut self.0);
        encode_varint(bytes.len() as u64, &mut self.0);
        self.0.extend(bytes);
        self
    }

    fn with(self, tag: u32, inner: impl IntoIterator<Item = Self>) -> Self {
        inner
            .into_iter()
            .fold(self, |outer, inner| outer.bytes(tag, &inner.0))
    }
}

fn empty() -> Message {
    Message::default()
}

fn holding(tag: u32, inner: Message) -> Message {
    empty().with(tag, [inner])
}

const NULLABLE: i128 = 1;
const MICROSECONDS: i128 = 6;

/// The tag of a type with no parameters, which is also that of its literals.
fn tag_of(ty: &Type) -> Option<u32> {
    use Type::*;
    let tags = [
        (Boolean, 1),
        (Int8, 2),
        (Int16, 3),
        (Int32, 5),
        (Int64, 7),
        (Float32, 10),
        (Float64, 11),
        (Utf8, 12),
        (Binary, 13),
        (Date32, 16),
    ];
    tags.into_iter()
        .find_map(|(own, tag)| (own == *ty).then_some(tag))
}

struct Writer<'a> {
    producer: Producer,
    schema: &'a [Field],
    functions: Vec<&'static str>,
}

impl Writer<'_> {
    /// Adds the names of the fields inside the type.
    fn ty(&self, ty: &Type, names: &mut Vec<String>) -> Option<Message> {
        let (tag, own, nullability) = match ty {
            Type::Decimal128(digits, scale) => (
                24,
                empty()
                    .number(1, (*scale).into())
                    .number(2, (*digits).into()),
                4,
            ),
            Type::Timestamp(Unit::Microsecond) => (33, empty().number(1, MICROSECONDS), 3),
            Type::List(item) if self.producer == Producer::Pyarrow => {
                (27, holding(1, self.ty(item, &mut Vec::new())?), 3)
            }
            Type::List(item) => (27, holding(1, self.ty(item, names)?), 3),
            Type::Struct(fields) => {
                let field = |field: &Field| {
                    names.push(field.name.0.clone());
                    self.ty(&field.ty, names)
                };
                (
                    25,
                    empty().with(1, fields.iter().map(field).collect::<Option<Vec<_>>>()?),
                    3,
                )
            }
            _ => (tag_of(ty)?, empty(), 2),
        };
        Some(holding(tag, own.number(nullability, NULLABLE)))
    }

    /// A column that Substrait cannot describe keeps its place, under the name that pylance gives it.
    fn base_schema(&self) -> Message {
        let (mut named, mut types) = (empty(), Vec::new());
        for (at, field) in self.schema.iter().enumerate() {
            let mut names = vec![field.name.0.clone()];
            types.push(self.ty(&field.ty, &mut names).unwrap_or_else(|| {
                names = vec![format!("__unlikely_name_placeholder_{at}")];
                holding(2, empty().number(2, NULLABLE))
            }));
            named = names
                .iter()
                .fold(named, |named, name| named.bytes(1, name.as_bytes()));
        }
        named.with(2, [empty().with(1, types)])
    }

    fn literal(&self, value: &Value, ty: &Type) -> Option<Message> {
        Some(holding(
            1,
            match (ty.admit(value).ok()?, ty) {
                (Value::Int(digits), Type::Decimal128(precision, scale)) => {
                    let decimal = empty().bytes(1, &digits.to_le_bytes());
                    holding(
                        24,
                        decimal
                            .number(2, (*precision).into())
                            .number(3, (*scale).into()),
                    )
                }
                (Value::Int(ticks), Type::Timestamp(Unit::Microsecond)) => match self.producer {
                    Producer::Pyarrow => empty().number(14, ticks),
                    Producer::Spark => {
                        holding(34, empty().number(1, MICROSECONDS).number(2, ticks))
                    }
                },
                (Value::Int(number), _) => empty().number(tag_of(ty)?, number),
                (Value::Bool(flag), _) => empty().number(tag_of(ty)?, flag.into()),
                (Value::Float(number), Type::Float32) => {
                    empty().fixed(10, WireType::ThirtyTwoBit, &(number.0 as f32).to_le_bytes())
                }
                (Value::Float(number), _) => {
                    empty().fixed(tag_of(ty)?, WireType::SixtyFourBit, &number.0.to_le_bytes())
                }
                (Value::Text(text), _) => empty().bytes(tag_of(ty)?, text.as_bytes()),
                (Value::Bytes(bytes), _) => empty().bytes(tag_of(ty)?, &bytes),
                (Value::Null | Value::List(_), _) => return None,
            },
        ))
    }

    fn call(&mut self, function: &'static str, arguments: Vec<Message>) -> Message {
        self.functions.push(function);
        let call = empty().number(1, self.functions.len() as i128);
        let arguments = arguments.into_iter().map(|argument| holding(3, argument));
        holding(
            3,
            call.with(3, self.ty(&Type::Boolean, &mut Vec::new()))
                .with(4, arguments),
        )
    }

    fn expression(&mut self, tree: &Predicate) -> Option<Message> {
        use Predicate::*;
        let branches = tree
            .branches()
            .into_iter()
            .map(|branch| self.expression(branch));
        let mut arguments: Vec<_> = branches.collect::<Option<_>>()?;
        if let Some((column, values)) = tree.leaf() {
            let (at, field) = locate(self.schema, column)
                .ok()
                .filter(|(_, field)| field.ty.is_comparable())?;
            self.ty(&field.ty, &mut Vec::new())?;
            let segment = holding(2, empty().number(1, at as i128));
            arguments.push(holding(2, holding(1, segment).with(4, [empty()])));
            for value in values {
                arguments.push(self.literal(value, &field.ty)?);
            }
        }
        let function = match tree {
            In(..) if self.producer == Producer::Spark => {
                return Some(holding(
                    8,
                    holding(1, arguments.remove(0)).with(2, arguments),
                ));
            }
            Eq(..) => "equal:any_any",
            Ne(..) => "not_equal:any_any",
            Lt(..) => "lt:any_any",
            Le(..) => "lte:any_any",
            Gt(..) => "gt:any_any",
            Ge(..) => "gte:any_any",
            IsNull(_) => "is_null:any",
            And(..) => "and:bool",
            Or(..) => "or:bool",
            Not(_) => "not:bool",
            _ => return None,
        };
        Some(self.call(function, arguments))
    }
}

/// The filter's bytes, if it has only comparisons of flat columns, joined by AND, OR and NOT.
pub fn encode(
    tree: &Predicate,
    schema: &[Field],
    producer: Producer,
) -> Result<Vec<u8>, InvalidOp> {
    let mut writer = Writer {
        producer,
        schema,
        functions: Vec::new(),
    };
    let expression = writer.expression(tree);
    let expression = expression
        .ok_or_else(|| invalid!("{producer:?} does not send this filter as Substrait"))?;
    let declarations = (1..).zip(&writer.functions).map(|(anchor, function)| {
        let name = match function.split_once(':') {
            Some((bare, _)) if producer == Producer::Pyarrow => bare,
            _ => function,
        };
        holding(3, empty().number(2, anchor).bytes(3, name.as_bytes()))
    });
    let referred = holding(1, expression).bytes(3, b"filter");
    Ok(empty()
        .with(2, declarations)
        .with(3, [referred])
        .with(4, [writer.base_schema()])
        .0)
}
