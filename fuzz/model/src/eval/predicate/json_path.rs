// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! JSON paths, in the dialect that `lance-jsonb` documents for its `Path`.
//!
//! A filter here has no negation, and orders only numbers and strings. Then SQL/JSON's unknown and
//! the false of RFC 9535 select the same items, so either reading of the standards is allowed.
//! A comparison holds of an array if it holds of an item, as in SQL/JSON's lax mode.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use serde_json::Value as Json;

use crate::base::prelude::*;

/// Longer paths could nest their filters too deep for the stack.
const MAX_BYTES: usize = 128;

#[derive(Debug, Clone, PartialEq)]
pub struct JsonPath(Vec<Step>);

#[derive(Debug, Clone, PartialEq)]
enum Step {
    /// `.a`, `."a"`, `:a` or `["a"]`.
    Key(String),
    /// `.*`
    Values,
    /// `[*]`. What is no array stands for itself.
    Items,
    /// `.**`, or at some depths only: `.**{1}`, `.**{1 to last}`.
    Descendants(RangeInclusive<usize>),
    /// `[0, last-1 to last]`
    Positions(Vec<(Position, Position)>),
    /// `?(A && B || C)`, as the alternatives, each with all that it asks for.
    Filter(Vec<Vec<Test>>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Position {
    FromFirst(i64),
    FromLast(i64),
}

#[derive(Debug, Clone, PartialEq)]
enum Test {
    /// `exists(@.a)`
    Exists(JsonPath),
    /// `@.a <= 1`, with the orders that satisfy it.
    Compare(JsonPath, &'static [Ordering], Json),
    /// `@.a starts with "b"`
    StartsWith(JsonPath, String),
}

impl JsonPath {
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = Rest(text.strip_prefix('$').filter(|_| text.len() <= MAX_BYTES)?);
        rest.path(true).filter(|_| rest.0.is_empty())
    }

    /// In document order, where an object's keys are sorted.
    pub fn select<'a>(&self, document: &'a Json) -> Vec<&'a Json> {
        self.0.iter().fold(vec![document], |found, step| {
            found.iter().flat_map(|json| step.select(json)).collect()
        })
    }

    /// What it has beyond keys and single positions, as the facts of a trigger.
    pub fn forms(&self) -> Vec<&'static str> {
        let mut forms = Vec::new();
        for step in &self.0 {
            match step {
                Step::Key(_) => {}
                Step::Values | Step::Items | Step::Descendants(_) => forms.push("wildcard"),
                Step::Positions(spans) => {
                    forms.extend(spans.iter().any(|(a, b)| a != b).then_some("slice"))
                }
                Step::Filter(alternatives) => {
                    let is_fraction =
                        |test: &Test| matches!(test, Test::Compare(.., json) if json.is_f64());
                    let has_fraction = alternatives.iter().flatten().any(is_fraction);
                    forms.push("filter");
                    forms.extend((alternatives.len() > 1).then_some("alternatives"));
                    forms.extend(has_fraction.then_some("fraction"));
                }
            }
        }
        forms
    }
}

impl Step {
    fn select<'a>(&self, item: &'a Json) -> Vec<&'a Json> {
        match self {
            Self::Key(key) => item.get(key).into_iter().collect(),
            Self::Values if item.is_object() => children(item),
            Self::Values => Vec::new(),
            Self::Items if item.is_array() => children(item),
            Self::Items => vec![item],
            Self::Descendants(depths) => descendants(item, 0, depths),
            Self::Positions(spans) => {
                let items = item.as_array().map_or(&[][..], Vec::as_slice);
                let place = |position| match position {
                    Position::FromFirst(count) => count,
                    Position::FromLast(count) => items.len() as i64 - 1 - count,
                };
                let within = |&(first, last)| {
                    let span = place(first)..=place(last);
                    (0..).zip(items).filter(move |(at, _)| span.contains(at))
                };
                let found = spans.iter().flat_map(within);
                found.map(|(_, json)| json).collect()
            }
            Self::Filter(alternatives) => {
                let holds = |all: &Vec<Test>| all.iter().all(|test| test.holds(item));
                Vec::from_iter(alternatives.iter().any(holds).then_some(item))
            }
        }
    }
}

fn children(item: &Json) -> Vec<&Json> {
    match item {
        Json::Array(items) => items.iter().collect(),
        Json::Object(members) => {
            let sorted = members.iter().sorted_by_key(|(key, _)| *key);
            sorted.map(|(_, value)| value).collect()
        }
        _ => Vec::new(),
    }
}

fn descendants<'a>(item: &'a Json, depth: usize, depths: &RangeInclusive<usize>) -> Vec<&'a Json> {
    let below = children(item).into_iter();
    let below = below.flat_map(|child| descendants(child, depth + 1, depths));
    let own = depths.contains(&depth).then_some(item);
    own.into_iter().chain(below).collect()
}

impl Test {
    fn holds(&self, item: &Json) -> bool {
        let operands = |path: &JsonPath| {
            let found = path.select(item).into_iter();
            found.flat_map(|json| Step::Items.select(json))
        };
        match self {
            Self::Exists(path) => !path.select(item).is_empty(),
            Self::Compare(path, orders, literal) => operands(path)
                .filter_map(|json| order(json, literal))
                .any(|order| orders.contains(&order)),
            Self::StartsWith(path, start) => {
                (operands(path).filter_map(Json::as_str)).any(|text| text.starts_with(start))
            }
        }
    }
}

fn order(value: &Json, literal: &Json) -> Option<Ordering> {
    match (value, literal) {
        // A literal has too few digits for rounding to matter.
        (Json::Number(a), Json::Number(b)) => a.as_f64().partial_cmp(&b.as_f64()),
        (Json::String(a), Json::String(b)) => Some(a.cmp(b)),
        _ => (value == literal).then_some(Ordering::Equal),
    }
}

/// The text that is still to be parsed.
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    fn take(&mut self, start: &str) -> bool {
        let rest = self.0.strip_prefix(start);
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    fn then<T>(&mut self, end: &str, value: T) -> Option<T> {
        self.take(end).then_some(value)
    }

    fn run(&mut self, is_inside: impl Fn(char) -> bool) -> Option<&'a str> {
        let rest = self.0.trim_start_matches(is_inside);
        let run = &self.0[..self.0.len() - rest.len()];
        self.0 = rest;
        (!run.is_empty()).then_some(run)
    }

    fn list<T>(&mut self, between: &str, one: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut all = vec![one(self)?];
        while self.take(between) {
            all.push(one(self)?);
        }
        Some(all)
    }

    fn count(&mut self) -> Option<u8> {
        self.run(|letter| letter.is_ascii_digit())?.parse().ok()
    }

    fn word(&mut self) -> Option<String> {
        self.run(char::is_alphanumeric).map(str::to_owned)
    }

    fn quoted(&mut self) -> Option<String> {
        self.then("\"", ())?;
        let word = self.word()?;
        self.then("\"", word)
    }

    /// Lance takes no filter inside the operand of a comparison.
    fn path(&mut self, has_filters: bool) -> Option<JsonPath> {
        let mut steps = Vec::new();
        while self.0.starts_with(['.', ':', '[']) || (has_filters && self.0.starts_with('?')) {
            steps.push(self.step()?);
        }
        Some(JsonPath(steps))
    }

    fn step(&mut self) -> Option<Step> {
        if self.take(".**") {
            self.depths().map(Step::Descendants)
        } else if self.take(".*") {
            Some(Step::Values)
        } else if self.take("[*]") {
            Some(Step::Items)
        } else if self.take(".") || self.take(":") {
            self.word().or_else(|| self.quoted()).map(Step::Key)
        } else if self.take("[") {
            let step = match self.0.starts_with('"') {
                true => Step::Key(self.quoted()?),
                false => Step::Positions(self.list(", ", Self::span)?),
            };
            self.then("]", step)
        } else {
            self.then("?(", ())?;
            let alternatives = self.list(" || ", |rest| rest.list(" && ", Self::test))?;
            self.then(")", Step::Filter(alternatives))
        }
    }

    fn depths(&mut self) -> Option<RangeInclusive<usize>> {
        if !self.take("{") {
            return Some(0..=usize::MAX);
        }
        let first = self.count()?.into();
        let last = match self.take(" to ") {
            false => first,
            true if self.take("last") => usize::MAX,
            true => self.count()?.into(),
        };
        self.then("}", first..=last)
    }

    fn span(&mut self) -> Option<(Position, Position)> {
        let first = self.position()?;
        match self.take(" to ") {
            true => Some((first, self.position()?)),
            false => Some((first, first)),
        }
    }

    fn position(&mut self) -> Option<Position> {
        Some(match self.take("last") {
            false => Position::FromFirst(self.count()?.into()),
            true if self.take("-") => Position::FromLast(self.count()?.into()),
            true => Position::FromLast(0),
        })
    }

    fn test(&mut self) -> Option<Test> {
        use Ordering::*;
        const COMPARISONS: [(&str, &[Ordering]); 5] = [
            (" == ", &[Equal]),
            (" < ", &[Less]),
            (" <= ", &[Less, Equal]),
            (" > ", &[Greater]),
            (" >= ", &[Greater, Equal]),
        ];
        if self.take("exists(@") {
            let path = self.path(true)?;
            return self.then(")", Test::Exists(path));
        }
        self.then("@", ())?;
        let path = self.path(false)?;
        if self.take(" starts with ") {
            return Some(Test::StartsWith(path, self.quoted()?));
        }
        let (_, orders) = COMPARISONS.into_iter().find(|(sign, _)| self.take(sign))?;
        let literal = self.run(|letter| letter.is_alphanumeric() || "\"-.".contains(letter))?;
        let is_short = literal.len() <= 9;
        let literal: Json = serde_json::from_str(literal).ok()?;
        let is_plain = orders == [Equal] || literal.is_number() || literal.is_string();
        (is_short && is_plain && literal != "").then_some(Test::Compare(path, orders, literal))
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[rstest::rstest]
    #[case("$.o.s", r#""cat""#)]
    #[case(r#"$["o"]:"s""#, r#""cat""#)]
    #[case("$.o.*", r#"1.5 "cat""#)]
    #[case("$.l.*", "")]
    #[case("$.l[*]", "null 1 2")]
    #[case("$.o.f[*]", "1.5")]
    #[case("$.l[last, 0 to 1]", "2 null 1")]
    #[case("$.l[last-7 to 0, 2 to 1, 3]", "null")]
    #[case("$.e[0 to last]", "")]
    #[case("$.l.**", "[null,1,2] null 1 2")]
    #[case("$.**{2}", r#"null 1 2 1.5 "cat""#)]
    #[case("$.o.**{1 to last}", r#"1.5 "cat""#)]
    #[case("$.l[*]?(@ >= 1 && @ < 2)", "1")]
    #[case("$.l[*]?(@ == null || @ > 1)", "null 2")]
    #[case("$?(@.l == 2).e", "[]")]
    #[case(r#"$.*?(@.s starts with "c").f"#, "1.5")]
    #[case("$.*?(exists(@.f?(@ == 1.5))).f", "1.5")]
    fn a_path_selects(#[case] path: &str, #[case] expected: &str) {
        let document = r#"{"o": {"s": "cat", "f": 1.5}, "l": [null, 1, 2], "e": []}"#;
        let document: Json = serde_json::from_str(document).unwrap();
        let found = JsonPath::parse(path).unwrap().select(&document);
        assert_eq!(found.iter().join(" "), expected);
    }

    #[test]
    fn a_path_with_no_agreed_meaning_is_no_path() {
        let unclear = ["$[-1]", "$?(@ != 1)", "$?(@ < true)"];
        for path in itertools::chain(["a", "$.", "$[", "$.a b", "$?(@ == 1"], unclear) {
            assert_eq!(JsonPath::parse(path), None, "{path}");
        }
    }
}
