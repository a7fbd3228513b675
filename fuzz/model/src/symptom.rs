// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How a bug shows, stripped of all that varies between two cases of the same bug.

use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use crate::finding::Kind;

const MESSAGE_CHARS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Symptom {
    MissingRow,
    ExtraRow,
    WrongCell,
    WrongCount,
    WrongOrder,
    WrongSchema,
    WrongIndices,
    /// In the table's config, metadata, features or field ids.
    WrongMetadata,
    /// A row has a wrong number in this system column.
    WrongLineage(String),
    /// The list of tags, branches, versions or files is wrong, in this way.
    WrongHistory(String),
    /// Lance carried out a request that it must refuse, for this reason.
    Accepted(String),
    Error(Site),
    Panic(Site),
    /// `validate()` or Arrow's own validation failed.
    Invalid(Site),
    /// The process died, of this cause.
    Abort(String),
    Hang,
    Memory,
    Harness(String),
}

/// Where an error or a panic came from, and what it said.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Site {
    /// Such as `lance/src/dataset/take.rs`, whether Lance comes from a registry or a checkout.
    pub file: String,
    pub message: String,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a valid constant")
}

static LOCATION: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?:, (?:location: )?)?([^\s,()]+\.rs):\d+(?::\d+)?"));
static CRATE_FILE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:.*/)?([^/]+?)(?:-\d+\.\d+\.\d+[^/]*)?/(src/.*)$"));
/// What each layer puts before an error that it passes on, which depends on the op.
static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?:LanceError\(\w+\)|Invalid user input|(?:External|Arrow|Execution) error",
        r"|(?:Wrapped error: )?failed to decode column '.*?' \(id -?\d+\)",
        r"|Query Execution error|Encountered internal error\. Please file a bug report at \S+\.):? ",
    ))
});
/// Quoted text, bracketed lists, lists of counts, Arrow types, paths, the generator's names, and words with digits.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r#""(?:[^"\\]|\\.)*"|"[^"]*"|\B'[^']*'|`[^`]*`|\[.*\]|\{.*\}|\b[A-Z]\w+\(.*\)|\([^()]+=\d+(?:, .+=\d+)+\)|\S*/\S*/\S*"#,
        r"|-?\b[\w.-]*\d[\w.-]*|\b(?:(?:\w+\.)?id|Boolean|(?:Large)?Binary)\b|\bwith name .+",
        r"|\bBlockInfo\(.*|\bof branch \S+|\bnamed .+ (?:Valid fields|Did you mean) .+|\bLSH index found for column [^;]+",
    ))
});

/// Which comparison failed rarely tells two bugs apart.
static COMPARISON: LazyLock<Regex> =
    LazyLock::new(|| regex(r"_ (?:!=|[<>]=?|IS (?:NOT )?DISTINCT FROM) _"));

/// The standard library's panics, which read the same wherever they happen.
static STOCK_PANIC: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^(?:called _ on|attempt to|assertion left|index out of bounds|range (?:start|end) index",
        r"|slice index|capacity overflow|explicit panic|not (?:yet )?implemented$|internal error: \w+ unreachable code$)",
    ))
});

/// An error that a combinator converted names a file of the standard library, and one that the
/// driver converted names the driver's.
fn is_outside_lance(file: &str) -> bool {
    file.starts_with("/rustc/") || file.starts_with("src/")
}

/// An error's text with each place in Lance given from its crate, and no place outside Lance.
pub(crate) fn with_short_paths(text: &str) -> String {
    let shorten = |found: &Captures<'_>| match is_outside_lance(&found[1]) {
        true => String::new(),
        false => found[0].replace(&found[1], &CRATE_FILE.replace(&found[1], "$1/$2")),
    };
    LOCATION.replace_all(text, shorten).into_owned()
}

impl Site {
    /// From an error's text, in which Lance puts the source location. The first is the innermost.
    pub fn of_error(text: &str) -> Self {
        let mut files = LOCATION
            .captures_iter(text)
            .filter_map(|found| found.get(1));
        let file = files.find(|file| !is_outside_lance(file.as_str()));
        let file = file.map_or("", |file| file.as_str());
        Self::new(file, &LOCATION.replace_all(text, ""))
    }

    pub fn new(file: &str, message: &str) -> Self {
        let file = file.replace('\\', "/");
        Self {
            file: CRATE_FILE.replace(&file, "$1/$2").into_owned(),
            message: generalize(&LOCATION.replace_all(message, "")),
        }
    }
}

fn generalize(message: &str) -> String {
    // Newer DataFusion lists the valid fields on a line of their own.
    let message = message.replace("\nValid fields", " Valid fields");
    let line = message.lines().next().unwrap_or_default();
    // The condition of a failed assertion is source code, not a name.
    let line = line.replace("`left == right`", "left == right");
    let line = WRAPPER.replace_all(&line, "");
    let plain = VARIABLE.replace_all(&line, "_");
    let plain = COMPARISON.replace_all(&plain, "_ == _");
    let plain: String = plain.chars().take(MESSAGE_CHARS).collect();
    plain.trim().to_owned()
}

impl Symptom {
    pub fn harness(cause: &str) -> Self {
        Self::Harness(generalize(cause))
    }

    pub fn site(&self) -> Option<&Site> {
        match self {
            Self::Error(site) | Self::Panic(site) | Self::Invalid(site) => Some(site),
            _ => None,
        }
    }

    /// Whether both are one symptom, though the code that has these words may have moved.
    pub fn is_like(&self, other: &Self) -> bool {
        let Some((ours, theirs)) = self.site().zip(other.site()) else {
            return self == other;
        };
        self.kind() == other.kind()
            && ours.message == theirs.message
            && (ours.file == theirs.file || !STOCK_PANIC.is_match(&ours.message))
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::MissingRow
            | Self::ExtraRow
            | Self::WrongCell
            | Self::WrongCount
            | Self::WrongOrder
            | Self::WrongSchema
            | Self::WrongMetadata
            | Self::WrongLineage(_)
            | Self::WrongHistory(_)
            | Self::WrongIndices => Kind::WrongResult,
            Self::Accepted(_) => Kind::AcceptedBadRequest,
            Self::Error(_) => Kind::UnexpectedError,
            Self::Panic(_) => Kind::Panic,
            Self::Invalid(_) => Kind::InvalidStructure,
            Self::Abort(_) => Kind::Abort,
            Self::Hang => Kind::Hang,
            Self::Memory => Kind::Memory,
            Self::Harness(_) => Kind::HarnessFault,
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file.is_empty() {
            true => write!(f, ": {}", self.message),
            false => write!(f, " in {}: {}", self.file, self.message),
        }
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingRow => write!(f, "missing row"),
            Self::ExtraRow => write!(f, "extra row"),
            Self::WrongCell => write!(f, "wrong cell"),
            Self::WrongCount => write!(f, "wrong count"),
            Self::WrongOrder => write!(f, "wrong order"),
            Self::WrongSchema => write!(f, "wrong schema"),
            Self::WrongMetadata => write!(f, "wrong metadata"),
            Self::WrongLineage(column) => write!(f, "wrong {column}"),
            Self::WrongIndices => write!(f, "wrong list of indices"),
            Self::WrongHistory(what) => write!(f, "wrong history: {what}"),
            Self::Accepted(reason) => write!(f, "accepted a bad request: {reason}"),
            Self::Error(site) => write!(f, "error{site}"),
            Self::Panic(site) => write!(f, "panic{site}"),
            Self::Invalid(site) => write!(f, "invalid structure{site}"),
            Self::Abort(cause) => write!(f, "abort: {cause}"),
            Self::Hang => write!(f, "hang"),
            Self::Memory => write!(f, "out of memory"),
            Self::Harness(cause) => write!(f, "harness fault: {cause}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_error_is_one_site_wherever_lance_comes_from() {
        let published = Site::of_error(
            "Internal: no fragment 12 for 'a', /r/src/index/lance-14.0.2/src/dataset/take.rs:90:1",
        );
        let checkout = Site::of_error(
            "Internal: no fragment 7 for 'b c', /w/rust/lance/src/dataset/take.rs:104:17",
        );
        assert_eq!(published, checkout);
        assert_eq!(published.file, "lance/src/dataset/take.rs");
        assert_eq!(published.message, "Internal: no fragment _ for _");
    }

    #[test]
    fn code_that_moves_keeps_its_symptom_if_its_words_are_its_own() {
        let is_like_after_a_move = |symptom: fn(Site) -> Symptom, message| {
            let at = |file| symptom(Site::new(file, message));
            assert!(at("a.rs").is_like(&at("a.rs")));
            at("a.rs").is_like(&at("b.rs"))
        };
        assert!(is_like_after_a_move(Symptom::Error, "no fragment 7"));
        assert!(is_like_after_a_move(Symptom::Panic, "not a string array"));
        for stock in [
            "called `Option::unwrap()` on a `None` value",
            "attempt to subtract with overflow",
            "assertion `left == right` failed",
            "internal error: entered unreachable code",
        ] {
            assert!(!is_like_after_a_move(Symptom::Panic, stock), "{stock}");
        }
        let site = |message| Site::new("a.rs", message);
        assert!(!Symptom::Error(site("a")).is_like(&Symptom::Error(site("b"))));
        assert!(!Symptom::Error(site("a")).is_like(&Symptom::Panic(site("a"))));
    }

    #[test]
    fn an_error_is_shown_without_the_paths_of_the_build() {
        let text = "bad, /r/src/i/lance-index-14.0.2/src/a.rs:9:1, src/ops/read.rs:141:5";
        assert_eq!(with_short_paths(text), "bad, lance-index/src/a.rs:9:1");
    }

    #[test]
    fn what_lance_15_adds_to_an_error_is_no_part_of_its_site() {
        let site = |message| Site::new("", message);
        assert_eq!(
            site("corrupt: failed to decode column 'c4' (id 0): bad"),
            site("corrupt: bad")
        );
        assert_eq!(
            site("Wrapped error: failed to decode column 'c' (id 1): bad"),
            site("bad")
        );
        assert_eq!(
            site("No field named a.b.\nValid fields are c."),
            site("No field named a.b. Valid fields are c.")
        );
    }

    #[test]
    fn a_site_is_never_in_the_driver() {
        let site = Site::of_error("LanceError(Arrow): no such thing, src/ops/read.rs:12:5");
        assert_eq!(site, Site::new("", "no such thing"));
    }

    #[test]
    fn the_statistics_of_a_block_are_no_part_of_its_site() {
        let site = |first: &str| {
            let message = format!("block_info: BlockInfo(RwLock {{ data: {{{first}: Array\n[]");
            Site::new("", &message)
        };
        assert_eq!(site("MaxLength").message, "block_info: _");
        assert_eq!(site("DataSize"), site("MaxLength"));
    }

    #[test]
    fn neither_a_quote_in_a_name_nor_the_operator_is_part_of_a_site() {
        let message = |text| Site::new("", text).message;
        assert_eq!(message(r#"field "a\"b", not "c""#), "field _, not _");
        assert_eq!(message(r#"field "a\" is bad"#), "field _ is bad");
        assert_eq!(message("invalid: Int32 <= Int64"), "invalid: _ == _");
    }

    #[test]
    fn other_words_are_another_site() {
        let site = |message| Site::new("lance-io-15.0.0-beta.7/src/lib.rs", message);
        assert_ne!(site("index out of bounds: 3"), site("overflow: 3"));
        assert_eq!(site("").file, "lance-io/src/lib.rs");
    }
}
