// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The analyzers that the model does not have, on texts whose tokens are known.

use serde_json::{Value as Json, json};

use super::Needs;
use crate::ops::prelude::*;

/// Indexes a few texts in a table of their own, appends them again, and searches both copies.
#[options]
pub struct Analyze {
    #[field(required)]
    pub analyzer: Analyzer,
    /// These two are for the languages.
    pub stem: bool,
    pub remove_stop_words: bool,
    /// These are for `Code`.
    pub split_identifiers: bool,
    pub split_on_numerics: bool,
    pub preserve_original: bool,
    pub index_operators: bool,
    /// The index catches up with the second copy.
    #[field(draw = seldom)]
    pub optimize: bool,
    /// The texts go into an `FtsMemIndex` instead. With `optimize`, its tail freezes after the first copy.
    #[field(draw = among(&[None, None, Some(Needs::Any), Some(Needs::All), Some(Needs::Phrase)]))]
    pub memtable: Option<Needs>,
}

/// What the texts are: source code, JSON documents, or words of a language.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Analyzer {
    #[default]
    Code,
    Json,
    Dutch,
    French,
    German,
    Italian,
    Russian,
    Spanish,
    Swedish,
}

/// A query, and the text that it must find, if any.
type Probe = (&'static str, Option<usize>);

impl Operation for Analyze {
    const PROPERTIES: Properties = Properties::apart(0);

    fn bind(self, _: &mut Binder<'_>) -> Op {
        Self {
            memtable: None,
            ..self
        }
        .into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        ensure!(
            self.analyzer != Analyzer::Json || self.memtable.is_none(),
            "a memtable indexes no JSON"
        );
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!(
            "in a new table, INDEX and SEARCH texts as {:?}",
            self.analyzer
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Calls(format!("{:?}", self.analyzer)), true);
        facts.options(self);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

impl Analyze {
    /// Of the index, as `InvertedIndexParams` reads them.
    pub fn params(&self) -> Json {
        match self.analyzer {
            Analyzer::Code => json!({
                "base_tokenizer": "code",
                "split_identifiers": self.split_identifiers,
                "split_on_numerics": self.split_on_numerics,
                "preserve_original": self.preserve_original,
                "index_operators": self.index_operators,
            }),
            Analyzer::Json => json!({ "base_tokenizer": "simple", "stem": false }),
            language => json!({
                "language": format!("{language:?}"),
                "stem": self.stem,
                "remove_stop_words": self.remove_stop_words,
                "ascii_folding": false,
            }),
        }
    }

    /// The texts, and what is searched for in them.
    pub fn texts(&self) -> (Vec<&'static str>, Vec<Probe>) {
        use Analyzer::*;
        let only_if = |condition: bool, text| condition.then_some(text);
        // An inflected word, another form of it, and a stop word that is its own stem: Lance stems first.
        let [word, form, stop] = match self.analyzer {
            Code => {
                let texts = vec!["parseHTTPResponse(user_id)", "let utf8Len", "left != right"];
                let probes = vec![
                    ("parseHTTPResponse", Some(0)),
                    ("http", only_if(self.split_identifiers, 0)),
                    ("user", only_if(self.split_identifiers, 0)),
                    (
                        "utf",
                        only_if(self.split_identifiers && self.split_on_numerics, 1),
                    ),
                    ("right", Some(2)),
                    ("!=", only_if(self.index_operators, 2)),
                ];
                return (texts, probes);
            }
            Json => {
                let texts = vec![
                    r#"{"a":"red fox","n":1}"#,
                    r#"{"b":{"c":["red hen",true]},"n":2}"#,
                    r#"{"a":null}"#,
                ];
                let probes = vec![
                    ("a,str,red", Some(0)),
                    ("b.c,str,red", Some(1)),
                    ("b.c,bool,true", Some(1)),
                    ("n,number,1", Some(0)),
                    ("a,null,null", Some(2)),
                    ("a,str,hen;n,number,3", None),
                ];
                return (texts, probes);
            }
            Dutch => ["katten", "kat", "het"],
            French => ["chevaux", "cheval", "avec"],
            German => ["katzen", "katze", "und"],
            Italian => ["gatti", "gatto", "con"],
            Russian => ["книги", "книга", "на"],
            Spanish => ["gatos", "gato", "del"],
            Swedish => ["hundar", "hund", "och"],
        };
        let probes = vec![
            (word, Some(0)),
            (form, only_if(self.stem, 0)),
            (stop, only_if(!self.remove_stop_words, 1)),
        ];
        (vec![word, stop], probes)
    }

    /// For each query, the ids of its hits. The second copy of a text follows all first ones.
    pub fn hits(&self) -> Vec<Vec<u64>> {
        let (texts, probes) = self.texts();
        let both = |text: usize| [text, text + texts.len()].map(|id| id as u64);
        probes
            .iter()
            .map(|(_, text)| text.iter().copied().flat_map(both).collect())
            .collect()
    }

    pub fn queries(&self) -> Vec<&'static str> {
        self.texts().1.into_iter().map(|(query, _)| query).collect()
    }
}
