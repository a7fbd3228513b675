// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A table's rows, which versions share until one of them changes any.

use std::iter::FlatMap;
use std::ops::{Deref, DerefMut};
use std::slice;
use std::sync::OnceLock;

use crate::base::prelude::*;

pub type Rows = Shared<Row>;

/// A list that is cheap to clone and to append to, so that a version costs only what it adds.
#[derive(Debug, Clone, Default)]
pub struct Shared<T> {
    /// What each append added. A change in place joins them into one.
    parts: Vec<Part<T>>,
    /// The parts as one slice, made on first use.
    joined: Arc<OnceLock<Vec<T>>>,
}

type Part<T> = Arc<Vec<T>>;

pub type Iter<'a, T> =
    FlatMap<slice::Iter<'a, Part<T>>, slice::Iter<'a, T>, fn(&Part<T>) -> slice::Iter<'_, T>>;

impl<T> Shared<T> {
    pub fn len(&self) -> usize {
        self.parts.iter().map(|part| part.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> Iter<'_, T> {
        self.parts.iter().flat_map(|part| part.iter())
    }

    pub fn append(&mut self, items: Vec<T>) {
        if !items.is_empty() {
            self.parts.push(Arc::new(items));
            self.joined = Arc::default();
        }
    }

    /// The items after those that are shared with `earlier`.
    pub(crate) fn added_since(&self, earlier: &Self) -> impl Iterator<Item = &T> {
        let added = &self.parts[self.parts_shared_with(earlier)..];
        added.iter().flat_map(|part| part.iter())
    }

    pub(crate) fn is_shared_with(&self, other: &Self) -> bool {
        self.parts_shared_with(other) == self.parts.len().max(other.parts.len())
    }

    fn parts_shared_with(&self, other: &Self) -> usize {
        let pairs = self.parts.iter().zip(&other.parts);
        pairs.take_while(|(a, b)| Arc::ptr_eq(a, b)).count()
    }
}

impl<T: Clone> Shared<T> {
    /// Removes the last parts, for as long as each has an item that passes the test.
    pub(crate) fn take_last_parts(&mut self, test: impl Fn(&T) -> bool) -> Vec<T> {
        let kept = self.parts.iter().rposition(|part| !part.iter().any(&test));
        let parts = self.parts.split_off(kept.map_or(0, |at| at + 1));
        if !parts.is_empty() {
            self.joined = Arc::default();
        }
        parts.into_iter().flat_map(Arc::unwrap_or_clone).collect()
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other)
    }
}

impl<T: Eq> Eq for Shared<T> {}

impl<T: Clone> Deref for Shared<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        match &self.parts[..] {
            [only] => only,
            _ => self.joined.get_or_init(|| self.iter().cloned().collect()),
        }
    }
}

impl<T: Clone + Default> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        if self.parts.len() != 1 {
            *self = Vec::from(std::mem::take(self)).into();
        }
        Arc::make_mut(&mut self.parts[0])
    }
}

impl<T> From<Vec<T>> for Shared<T> {
    fn from(items: Vec<T>) -> Self {
        Self {
            parts: vec![Arc::new(items)],
            joined: Arc::default(),
        }
    }
}

impl<T: Clone> From<Shared<T>> for Vec<T> {
    fn from(shared: Shared<T>) -> Self {
        let parts = shared.parts.into_iter();
        parts.flat_map(Arc::unwrap_or_clone).collect()
    }
}

impl<T> FromIterator<T> for Shared<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T: Clone> IntoIterator for Shared<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from(self).into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Shared<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Clone + Default> IntoIterator for &'a mut Shared<T> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_to_one_version_leaves_the_others() {
        let first = Shared::from(vec![1, 2]);
        let mut second = first.clone();
        second.append(vec![3]);
        assert_eq!(*second, [1, 2, 3]);
        let mut third = second.clone();
        third.append(vec![4]);
        assert_eq!(*third, [1, 2, 3, 4]);
        assert_eq!(Vec::from_iter(third.added_since(&first)), [&3, &4]);

        third[0] = 9;
        assert_eq!(third.added_since(&first).count(), 4);
        third.append(vec![5]);
        assert_eq!(*third, [9, 2, 3, 4, 5]);
        assert_eq!((&first[..], &second[..]), (&[1, 2][..], &[1, 2, 3][..]));
    }
}
