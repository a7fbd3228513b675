// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The fields of an op as one table, which `show`, the shrinker and the exporters read.

use std::any::Any;
use std::sync::LazyLock;

pub use lance_fuzz_macros::options;
use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use serde::Serialize;

/// Implemented by [`macro@options`], which says what makes a field an option.
pub trait Options {
    /// Each option that is not at its default: its name, and its value as a case writes it.
    fn options(&self) -> Vec<(&'static str, String)>;

    /// Copies, each with one more field at its default.
    fn resets(&self) -> Vec<Self>
    where
        Self: Sized;

    /// The field of this name, here or in a group.
    fn field(&self, name: &str) -> Option<&dyn Any>;

    /// Every field, those of groups too.
    fn fields_mut(&mut self) -> Vec<(&'static str, &mut dyn Any)>;

    /// Takes the value of another's field, if both have one of this name and type.
    fn copy_field(&mut self, name: &str, from: &dyn Options);
}

pub fn copy<T: Clone + 'static>(field: &mut T, from: Option<&dyn Any>) {
    if let Some(value) = from.and_then(<dyn Any>::downcast_ref) {
        field.clone_from(value);
    }
}

/// Declares the enum of an option that has two values. The first is the default, and stands for
/// `false`.
macro_rules! two_way {
    ($(#[$doc:meta])* $name:ident { $default:ident, $other:ident }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
        #[derive(serde::Serialize, serde::Deserialize, strum::EnumIs)]
        pub enum $name {
            #[default]
            $default,
            $other,
        }

        impl From<bool> for $name {
            fn from(is_other: bool) -> Self {
                if is_other { Self::$other } else { Self::$default }
            }
        }

        impl arbitrary::Arbitrary<'_> for $name {
            fn arbitrary(u: &mut arbitrary::Unstructured<'_>) -> arbitrary::Result<Self> {
                u.arbitrary::<bool>().map(Self::from)
            }
        }
    };
}
pub(crate) use two_way;

/// The dialect of RON in which cases are written.
pub static RON: LazyLock<ron::Options> = LazyLock::new(|| {
    ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
});

/// RON on one line, or with the outermost `levels` spread over lines.
pub fn ron_text(value: &impl Serialize, levels: usize) -> String {
    let style = PrettyConfig::new().depth_limit(levels).new_line("\n");
    let text = RON.to_string_pretty(value, style);
    text.expect("a case nests far less deeply than RON allows")
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The default of a `#[field(on)]`.
pub fn yes() -> bool {
    true
}
