// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The options of an op, on their way into generated code.
//!
//! An op's code marks those that it handles itself, and has the rest spelled from the list, under
//! their own names. An option that is left over makes the export fail.

use std::cell::RefCell;
use std::fmt::Display;

use lance_fuzz_model::base::options::Options;
use lance_fuzz_model::base::settings::FileVersion;
use lance_fuzz_model::eval::tokens::{StopWords, TextOptions};

use crate::prelude::*;

/// The options of `AutoCleanup`, which are written as entries of the config.
pub const AUTO_CLEANUP: &str = "interval retain_versions older_than_days referenced_branch";

/// The options that are set and not yet spelled, with their values as a case writes them.
/// Methods take several names as one string, with spaces between them.
pub struct OptionList(RefCell<Vec<(&'static str, String)>>);

impl OptionList {
    pub fn of(fields: &dyn Options) -> Self {
        Self(fields.options().into())
    }

    /// Moves these options into a list of their own.
    pub fn split_off(&self, names: &str) -> Self {
        let is_named = |(name, _): &(&str, _)| names.split(' ').contains(name);
        let (named, rest): (Vec<_>, _) = self.0.take().into_iter().partition(is_named);
        self.0.replace(rest);
        Self(named.into())
    }

    /// Drops the options that the caller handles itself.
    pub fn handled(&self, names: &str) -> &Self {
        self.split_off(names);
        self
    }

    /// Adds an option, or replaces it.
    pub fn set(&self, name: &'static str, value: impl Display) {
        let mut options = self.handled(name).0.borrow_mut();
        options.push((name, value.to_string()));
    }

    pub fn set_file_version(&self, version: FileVersion) {
        self.set("data_storage_version", format!("{version:?}"));
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.0.borrow().iter().map(|(name, _)| *name).collect()
    }

    /// Spells and drops every option. Each must be a number, a boolean or a variant without
    /// fields, since any other value may hold text from the case.
    pub fn spell(&self, spell: impl Fn(&str, &str) -> String) -> Result<Vec<String>> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
        try_map(self.0.take(), |(name, value)| {
            let is_plain = value.chars().all(is_plain);
            let spelled = is_plain.then(|| spell(name, &value));
            spelled.ok_or_else(|| unspelled(name))
        })
    }

    pub fn ensure_empty(&self) -> Result<()> {
        let names = self.names();
        names.first().map_or(Ok(()), |name| Err(unspelled(name)))
    }

    /// Drops the options of a new index that its kind's parameters hold, or that choose the calls.
    pub fn handled_by_index(&self, op: &CreateIndex) -> &Self {
        let grouped = op.text.options().into_iter().chain(op.vector.options());
        self.handled(&grouped.map(|(name, _)| name).join(" "))
            .handled("zone_size rows_per_zone number_of_items num_segments shingle_size page_size")
            .handled("num_partitions metric use_seeds json target_index_type infer_type")
            .handled("replace segments")
    }

    /// The plain options of a text index. Where Lance's default is not the model's, they are always
    /// set. The caller spells the tokenizer's name, the longest token and any custom stop words.
    pub fn of_text_index(text: &TextOptions) -> Self {
        let options = Self::of(text);
        options.handled("base_tokenizer max_token_length stop_words");
        if let Some((least, most, is_prefix_only)) = text.base_tokenizer.grams() {
            options.set("ngram_min_length", least);
            options.set("ngram_max_length", most);
            if is_prefix_only {
                options.set("ngram_prefix_only", true);
            }
        }
        options.set("lower_case", text.lower_case);
        options.set("stem", text.stem);
        options.set("remove_stop_words", text.stop_words != StopWords::Kept);
        options.set("ascii_folding", text.ascii_folding);
        options
    }

    /// The plain options of a vector index. The caller spells the centroids and the codebook.
    pub fn of_vector_index(op: &CreateIndex) -> Self {
        let options = Self::of(&op.vector);
        options.handled("centroids codebook num_sub_vectors streaming");
        match op.vector.centroids.len() {
            _ if op.vector.target_partition_size.is_some() => {}
            0 => options.set("num_partitions", op.size().unwrap_or(1)),
            given => options.set("num_partitions", given),
        }
        if let Some(streaming) = op.vector.streaming {
            options.set("streaming_sample_rate", streaming.sample_rate);
            if let Some(rate) = streaming.coreset_rate {
                options.set("streaming_coreset_rate", rate);
            }
            if streaming.refine_passes > 0 {
                options.set("streaming_refine_passes", streaming.refine_passes);
            }
        }
        options
    }
}

fn unspelled(name: &str) -> InvalidOp {
    InvalidOp(format!("the exporter cannot spell the option {name}"))
}

#[cfg(test)]
mod tests {
    use lance_fuzz_model::ops::index::OptimizeIndices;

    use super::*;

    #[test]
    fn an_option_that_is_left_over_or_holds_text_is_refused() {
        let options = OptionList::of(&OptimizeIndices {
            index_names: vec!["a".into()],
            max_rows_per_task: Some(3),
            ..OptimizeIndices::default()
        });
        let (names, pair) = ("index_names", |a: &str, b: &str| format!("{a}={b}"));
        assert_eq!(options.ensure_empty(), Err(unspelled(names)));
        assert_eq!(options.split_off(names).spell(pair), Err(unspelled(names)));
        assert_eq!(options.spell(pair).unwrap(), ["max_rows_per_task=3"]);
        assert_eq!(options.ensure_empty(), Ok(()));
    }
}
