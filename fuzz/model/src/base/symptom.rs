// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How a bug shows, stripped of all that varies between two cases of the same bug.

use regex::Captures;

use crate::base::prelude::*;

/// The kinds of finding, mildest first. The gate fails when an open bug moves down this list.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    AcceptedBadRequest,
    UnexpectedError,
    Panic,
    Hang,
    Memory,
    Abort,
    InvalidStructure,
    WrongResult,
    /// The fuzzer's own failure. Never reported as a bug in Lance.
    HarnessFault,
}

impl Kind {
    /// Whether it ends the process.
    pub fn is_fatal(self) -> bool {
        matches!(self, Self::Abort | Self::Hang | Self::Memory)
    }
}

const MESSAGE_CHARS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
pub enum Symptom {
    #[strum(to_string = "missing row")]
    MissingRow,
    #[strum(to_string = "extra row")]
    ExtraRow,
    #[strum(to_string = "wrong cell")]
    WrongCell,
    #[strum(to_string = "wrong count")]
    WrongCount,
    #[strum(to_string = "wrong order")]
    WrongOrder,
    #[strum(to_string = "wrong schema")]
    WrongSchema,
    #[strum(to_string = "wrong list of indices")]
    WrongIndices,
    /// In the table's config, metadata, features or field ids.
    #[strum(to_string = "wrong metadata")]
    WrongMetadata,
    /// A row has a wrong number in this system column.
    #[strum(to_string = "wrong {0}")]
    WrongLineage(String),
    /// The list of tags, branches, versions or files is wrong, in this way.
    #[strum(to_string = "wrong history: {0}")]
    WrongHistory(String),
    /// Lance carried out a request that it must refuse, for this reason.
    #[strum(to_string = "accepted a bad request: {0}")]
    Accepted(String),
    #[strum(to_string = "error{0}")]
    Error(Site),
    #[strum(to_string = "panic{0}")]
    Panic(Site),
    /// `validate()` or Arrow's own validation failed.
    #[strum(to_string = "invalid structure{0}")]
    Invalid(Site),
    /// The process died, of this cause.
    #[strum(to_string = "abort: {0}")]
    Abort(String),
    #[strum(to_string = "hang")]
    Hang,
    #[strum(to_string = "out of memory")]
    Memory,
    #[strum(to_string = "harness fault: {0}")]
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

regexes! {
    LOCATION = r"(?:, (?:location: )?)?([^\s,()]+\.rs):\d+(?::\d+)?";
    CRATE_FILE = r"^(?:.*/)?([^/]+?)(?:-\d+\.\d+\.\d+[^/]*)?/(src/.*)$";
    /// What each layer puts before an error that it passes on, which depends on the op.
    WRAPPER = r"(?:LanceError\(\w+\)|Invalid user input|(?:External|Arrow|Execution) error"
        r"|(?:Wrapped error: )?failed to decode column '.*?' \(id -?\d+\)"
        r"|Error resolving filter expression .*: Invalid user input"
        r"|Query Execution error|Encountered internal error\. Please file a bug report at \S+\.):? ";
    /// Quoted text, bracketed lists, lists of counts, Arrow types, paths, the generator's names,
    /// and words with digits.
    VARIABLE = r#""(?:[^"\\]|\\.)*"|"[^"]*"|\B'[^']*'|`[^`]*`|\[.*\]|\{.*\}|\b[A-Z]\w+\(.*\)|\([^()]+=\d+(?:, .+=\d+)+\)|\S*/\S*/\S*"#
        r"|-?\b[\w.-]*\d[\w.-]*|\b(?:(?:\w+\.)?id|Boolean|(?:Large)?Binary)\b|\bwith name .+"
        r"|\bBlockInfo\(.*|\bof branch \S+|\bnamed .+ (?:Valid fields|Did you mean) .+|\bLSH index found for column [^;]+";
    /// Which comparison failed rarely tells two bugs apart.
    COMPARISON = r"_ (?:!=|[<>]=?|IS (?:NOT )?DISTINCT FROM) _";
    /// The standard library's panics, which read the same wherever they happen.
    STOCK_PANIC = r"^(?:called _ on|attempt to|assertion left|index out of bounds|range (?:start|end) index"
        r"|slice index|capacity overflow|explicit panic|not (?:yet )?implemented$|internal error: \w+ unreachable code$)";
}

/// An error that a combinator converted names a file of the standard library, and one that the
/// driver converted names the driver's.
fn is_outside_lance(file: &str) -> bool {
    file.starts_with("/rustc/") || file.starts_with("src/")
}

/// The path from the crate's name on, if the file is in one of Lance's crates.
pub fn lance_file(path: &str) -> Option<String> {
    let (_, [name, file]) = CRATE_FILE.captures(path)?.extract();
    let is_lance = name == "lance" || name.starts_with("lance-") || name == "fsst";
    (is_lance && !name.starts_with("lance-fuzz")).then(|| format!("{name}/{file}"))
}

/// An error's text with each place in Lance given from its crate, and no place outside Lance.
pub fn with_short_paths(text: &str) -> String {
    let shorten = |found: &Captures<'_>| match is_outside_lance(&found[1]) {
        true => String::new(),
        false => found[0].replace(&found[1], &CRATE_FILE.replace(&found[1], "$1/$2")),
    };
    LOCATION.replace_all(text, shorten).into_owned()
}

impl Site {
    /// From an error's text, in which Lance puts the source location. The first is the innermost.
    pub fn of_error(text: &str) -> Self {
        let mut files = LOCATION.captures_iter(text).map(|found| found.extract());
        let file = files.find_map(|(_, [file])| (!is_outside_lance(file)).then_some(file));
        Self::new(file.unwrap_or_default(), &LOCATION.replace_all(text, ""))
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

    /// Whether both are one symptom. The file may differ, since code moves, unless the message is
    /// one of the standard library's.
    pub fn is_like(&self, other: &Self) -> bool {
        let Some((ours, theirs)) = self.site().zip(other.site()) else {
            return self == other;
        };
        self.kind() == other.kind()
            && ours.message == theirs.message
            && (ours.file == theirs.file || !STOCK_PANIC.is_match(&ours.message))
    }

    /// Whether it has words of its own, as an error does and a missing row does not.
    pub fn has_words(&self) -> bool {
        self.site().is_some()
            || matches!(
                self,
                Self::Accepted(_) | Self::WrongHistory(_) | Self::WrongLineage(_)
            )
    }

    pub fn is_at_site_of(&self, other: &Self) -> bool {
        self == other && self.has_words()
    }

    pub fn kind(&self) -> Kind {
        use Symptom::*;
        match self {
            MissingRow | ExtraRow | WrongCell | WrongCount | WrongOrder | WrongSchema
            | WrongMetadata | WrongLineage(_) | WrongHistory(_) | WrongIndices => Kind::WrongResult,
            Accepted(_) => Kind::AcceptedBadRequest,
            Error(_) => Kind::UnexpectedError,
            Panic(_) => Kind::Panic,
            Invalid(_) => Kind::InvalidStructure,
            Abort(_) => Kind::Abort,
            Hang => Kind::Hang,
            Memory => Kind::Memory,
            Harness(_) => Kind::HarnessFault,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_error_is_one_site_wherever_lance_comes_from() {
        let published =
            "no fragment 12 for 'a', /r/src/index/lance-14.0.2/src/dataset/take.rs:90:1";
        let checkout = "no fragment 7 for 'b c', /w/rust/lance/src/dataset/take.rs:104:17";
        for site in [published, checkout].map(Site::of_error) {
            assert_eq!(site.file, "lance/src/dataset/take.rs");
            assert_eq!(site.message, "no fragment _ for _");
        }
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

    #[rstest::rstest]
    #[case::column_of_15("corrupt: failed to decode column 'c4' (id 0): bad", "corrupt: bad")]
    #[case::wrapper_of_15("Wrapped error: failed to decode column 'c' (id 1): bad", "bad")]
    #[case::fields_of_15("No field named a.b.\nValid fields are c.", "No field _")]
    #[case::fields_of_14("No field named a.b. Valid fields are c.", "No field _")]
    #[case::driver("LanceError(Arrow): no thing, src/ops/read.rs:12:5", "no thing")]
    #[case::block("info: BlockInfo(RwLock { data: {MaxLength: Array\n[]", "info: _")]
    #[case::other_block("info: BlockInfo(RwLock { data: {DataSize: Array\n[]", "info: _")]
    #[case::escaped_quote(r#"field "a\"b", not "c""#, "field _, not _")]
    #[case::last_backslash(r#"field "a\" is bad"#, "field _ is bad")]
    #[case::operator("invalid: Int32 <= Int64", "invalid: _ == _")]
    fn what_varies_is_no_part_of_a_site(#[case] error: &str, #[case] message: &str) {
        let site = Site::of_error(error);
        assert_eq!((&*site.file, &*site.message), ("", message));
    }

    #[test]
    fn other_words_are_another_site() {
        let site = |message| Site::new("lance-io-15.0.0-beta.7/src/lib.rs", message);
        assert_ne!(site("index out of bounds: 3"), site("overflow: 3"));
        assert_eq!(site("").file, "lance-io/src/lib.rs");
    }
}
