// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Guided search: decides what a worker's next case is made from.
//!
//! A bug falls only to a case that executes its line, and mostly to one of the first few. So a line
//! is worth less with each case that has reached it, and a case earns what its lines were worth.
//! Each line remembers the cheapest way to it. The [`Source`]s of new cases share the time by what
//! they have lately earned for it.

use strum::{EnumCount, IntoEnumIterator};

use super::{Generator, mutate};
use crate::base::prelude::*;
use crate::format::case::Case;
use crate::ops::Family;

/// What is left of a source's record after each case.
const DECAY: f64 = 0.995;
/// A source that earns nothing still gets about this share of the time.
const LEAST_SHARE: f64 = 0.15;
/// Added to the cost of a way, for the ops that will follow it.
const TAIL_SECONDS: f64 = 0.05;
const MOST_REPEATS: f64 = 5.0;

/// What one step of a case did.
#[derive(Debug, Default)]
pub struct StepTrace {
    /// Positions in the table of lines. No earlier step has taken an edge that stands for them.
    pub lines: Vec<u32>,
    pub cpu_seconds: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter, EnumCount)]
enum Source {
    /// A new case.
    Fresh,
    /// A new case with the ops, types and indices of a way to a rare line.
    Imitation,
    /// [`mutate::branch`] of such a way.
    Branch,
}

/// A case, up to the step that reached some lines.
struct Way {
    case: Arc<Case>,
    step: usize,
    cpu_seconds: f64,
    step_seconds: f64,
}

#[derive(Clone, Default)]
struct Line {
    /// The cases that have reached it, and those that were meant to and did not.
    tries: u32,
    /// The number of the last case that reached it.
    last_case: u32,
    interest: f32,
    way: Option<Arc<Way>>,
}

impl Line {
    fn worth(&self) -> f64 {
        f64::from(self.interest) / f64::from(self.tries + 1).powi(2)
    }
}

#[derive(Clone, Copy, Default)]
struct Record {
    earned: f64,
    cpu_seconds: f64,
}

#[derive(Default)]
pub struct Search {
    lines: Vec<Line>,
    /// Only a step of this family is a way.
    focus: Option<Family>,
    records: [Record; Source::COUNT],
    /// What the running case was made from. A corpus entry has none.
    origin: Option<(Source, Option<Arc<Way>>)>,
    cases: u32,
}

impl Search {
    /// Takes how much each line matters.
    pub fn new(interests: impl IntoIterator<Item = f32>, focus: Option<Family>) -> Self {
        let line = |interest| Line {
            interest,
            ..Line::default()
        };
        Self {
            lines: interests.into_iter().map(line).collect(),
            focus,
            ..Self::default()
        }
    }

    pub fn next(&mut self, generator: &mut Generator<'_>) -> Case {
        let source = self.source();
        let way = (source != Source::Fresh)
            .then(|| self.way(generator))
            .flatten();
        let Some(way) = way else {
            self.origin = Some((Source::Fresh, None));
            return generator.case();
        };
        self.origin = Some((source, Some(way.clone())));
        let head = way.case.edited(|case| case.ops.truncate(way.step + 1));
        generator.imitate(&head, way.step);
        if source == Source::Branch {
            let repeats = (way.cpu_seconds / way.step_seconds).clamp(1.0, MOST_REPEATS);
            return mutate::branch(&head, way.step, repeats as usize, generator);
        }
        let (settings, ops) = generator.sketch(&[]);
        let keeps_settings = generator.rng.random_bool(0.5);
        generator.bind(
            if keeps_settings {
                head.settings
            } else {
                settings
            },
            ops,
        )
    }

    /// The one that is furthest behind its share of the time.
    fn source(&self) -> Source {
        let rates = self
            .records
            .map(|record| record.earned / (record.cpu_seconds + TAIL_SECONDS));
        let total = rates.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let used = |source: &Source| {
            let at = *source as usize;
            self.records[at].cpu_seconds / (rates[at] / total).max(LEAST_SHARE)
        };
        let behind = Source::iter().min_by(|a, b| used(a).total_cmp(&used(b)));
        behind.unwrap_or(Source::Fresh)
    }

    fn way(&self, generator: &mut Generator<'_>) -> Option<Arc<Way>> {
        let weight = |line: &Line| {
            let way = line.way.as_ref();
            way.map_or(0.0, |way| line.worth() / (way.cpu_seconds + TAIL_SECONDS))
        };
        let mut left = self.lines.iter().map(weight).sum::<f64>() * generator.rng.random::<f64>();
        let line = self.lines.iter().find(|line| {
            left -= weight(line);
            left < 0.0
        });
        line?.way.clone()
    }

    /// Whether the last run reached one of the lines.
    pub fn has_just_reached(&self, lines: &[u32]) -> bool {
        lines
            .iter()
            .any(|line| self.lines[*line as usize].last_case == self.cases)
    }

    /// Takes in a run, whose steps are those of `passed` if it had no finding.
    pub fn record(&mut self, passed: Option<&Case>, steps: &[StepTrace], cpu_seconds: f64) {
        self.cases += 1;
        let (case, mut earned, mut so_far) = (passed.cloned().map(Arc::new), 0.0, 0.0);
        for (step, trace) in steps.iter().enumerate() {
            so_far += trace.cpu_seconds;
            let way = case.as_ref().and_then(|case| {
                // The closing step reads what the last op left.
                let step = step.min(case.ops.len().checked_sub(1)?);
                let family = case.ops[step].kind().family();
                self.focus.is_none_or(|focus| focus == family).then(|| {
                    Arc::new(Way {
                        case: case.clone(),
                        step,
                        cpu_seconds: so_far,
                        step_seconds: trace.cpu_seconds.max(f64::MIN_POSITIVE),
                    })
                })
            });
            for line in &trace.lines {
                let line = &mut self.lines[*line as usize];
                if line.last_case == self.cases {
                    continue;
                }
                earned += line.worth();
                (line.tries, line.last_case) = (line.tries + 1, self.cases);
                let is_cheaper = line.way.as_ref().is_none_or(|old| so_far < old.cpu_seconds);
                if is_cheaper && way.is_some() && line.interest > 0.0 {
                    line.way.clone_from(&way);
                }
            }
        }
        let Some((source, way)) = self.origin.take() else {
            return;
        };
        // A line that scheduling or luck has reached must not be chased for ever.
        if let Some(way) = way {
            let is_missed = |line: &&mut Line| {
                line.last_case != self.cases
                    && line.way.as_ref().is_some_and(|own| Arc::ptr_eq(own, &way))
            };
            self.lines
                .iter_mut()
                .filter(is_missed)
                .for_each(|line| line.tries += 1);
        }
        for record in &mut self.records {
            record.earned *= DECAY;
            record.cpu_seconds *= DECAY;
        }
        self.records[source as usize].earned += earned;
        self.records[source as usize].cpu_seconds += cpu_seconds;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::OpKind;
    use crate::ops::bind::NoSource;

    const CASES: u64 = 150;

    /// How many cases have the op, where each kind of op is one line, and each step costs the same.
    fn cases_with(wanted: OpKind, mut search: Search) -> usize {
        let has_it = |seed: &u64| {
            let case = search.next(&mut Generator::new(
                *seed,
                None,
                &NoSource,
                Major::default(),
            ));
            assert_eq!(case.to_text().parse::<Case>().as_ref(), Ok(&case));
            let step = |op: &crate::ops::Op| StepTrace {
                lines: vec![op.kind() as u32],
                cpu_seconds: 0.01,
            };
            let steps = case.ops.iter().map(step).collect_vec();
            search.record(Some(&case), &steps, 0.01 * steps.len() as f64);
            case.ops.iter().any(|op| op.kind() == wanted)
        };
        (0..CASES).filter(has_it).count()
    }

    #[rstest::rstest]
    fn an_aimed_search_reaches_its_aim_far_more_often(
        #[values(OpKind::Nearest, OpKind::Race, OpKind::WalLookup)] wanted: OpKind,
    ) {
        let [aimed, blind] = [1.0, 0.0].map(|interest| {
            let of_kind = |kind| if kind == wanted { interest } else { 0.0 };
            cases_with(wanted, Search::new(OpKind::iter().map(of_kind), None))
        });
        assert!(
            aimed > CASES as usize / 3 && aimed > 2 * blind,
            "{aimed}, {blind}"
        );
    }

    #[test]
    fn a_case_with_a_finding_is_no_way_to_its_lines() {
        let mut search = Search::new([1.0], None);
        let mut generator = Generator::new(0, None, &NoSource, Major::default());
        let steps = [StepTrace {
            lines: vec![0],
            cpu_seconds: 0.01,
        }];
        search.record(None, &steps, 0.01);
        assert!(search.way(&mut generator).is_none());
        search.record(Some(&generator.case()), &steps, 0.01);
        assert!(search.way(&mut generator).is_some());
    }
}
