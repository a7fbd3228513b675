// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Files of format 1 open, and mean what they did.

pub mod common;

use common::*;
use flate2::read::GzDecoder;
use lance_fuzz_model::base::random::fingerprint;
use lance_fuzz_model::ops::facts::Fact;

const CRASH_FILE: &str = include_str!("fixtures/format-1/crash-file.ron");
const BY_HAND: &str = include_str!("fixtures/format-1/by-hand.ron");

#[test]
fn every_released_file_opens_whole() {
    let archive = include_bytes!("fixtures/format-1/released.txt.gz");
    let released = std::io::read_to_string(GzDecoder::new(&archive[..])).unwrap();
    let mut texts = Vec::new();
    for old in released.split_terminator('\x0c') {
        let case: Case = (old.parse()).unwrap_or_else(|error| panic!("{error}\n{old}"));
        let new = case.to_text();
        assert_eq!(new.parse().as_ref(), Ok(&case), "{old}");
        assert!(!format!("{:?}", case.bug).contains("Unknown(\""), "{new}");
        assert!(!misses_its_trigger(&case), "{new}");
        texts.push(new);
    }
    assert_eq!(texts.len(), 271 + 499 + 31);
    insta::assert_snapshot!(format!("{:016x}", fingerprint(texts.concat().as_bytes())));
}

#[rstest]
#[case::crash_file(CRASH_FILE, include_str!("fixtures/format-2/crash-file.ron"))]
#[case::by_hand(BY_HAND, include_str!("fixtures/by-hand-in-format-2.ron"))]
fn a_file_is_its_twin_in_format_2(#[case] old: &str, #[case] new: &str) {
    let from_windows = format!("\u{feff}{}", old.replace('\n', "\r\n"));
    for old in [old, &from_windows] {
        assert_eq!(old.parse(), Ok(new.parse::<Case>().unwrap()));
    }
}

#[rstest]
#[case::syntax("ignore_stats: false", "ignore_statistics: false")]
#[case::invalid_op("Paging(rows: 2)", "Paging(rows: 0)")]
fn an_error_has_the_line_of_the_old_text(#[case] right: &str, #[case] wrong: &str) {
    let line = BY_HAND.lines().position(|line| line.contains(right));
    let error = BY_HAND.replace(right, wrong).parse::<Case>().unwrap_err();
    assert_eq!(Some(error.line - 1), line, "{error}");
}

#[test]
fn every_fact_of_format_1_has_its_own_in_format_2() {
    for (old, new) in pairs(include_str!("fixtures/format-1/facts.txt")) {
        let case: Case = CRASH_FILE.replace("index.create", old).parse().unwrap();
        let facts = &case.bug.unwrap().trigger.steps[0].has;
        assert_eq!(facts.first(), Some(&ron::from_str::<Fact>(new).unwrap()));
    }
}
