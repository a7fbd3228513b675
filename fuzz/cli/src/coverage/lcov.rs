// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The line records of LCOV's format: read from `llvm-cov`, and written for other tools.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};

use super::report::Lines;
use super::source::{Counts, Source};

/// Lance's files among those of `lcov`, in order of name.
pub fn read(lcov: &str) -> Result<Vec<Source>> {
    let mut files = Vec::new();
    for line in lcov.lines() {
        if let Some(path) = line.strip_prefix("SF:") {
            files.push((path, Counts::new()));
        } else if let Some(record) = line.strip_prefix("DA:") {
            let parse = |(number, count): (&str, &str)| number.parse().ok().zip(count.parse().ok());
            let both = record.split_once(',').and_then(parse).zip(files.last_mut());
            let ((number, count), (_, counts)) =
                both.with_context(|| format!("llvm-cov wrote {line:?}, which is not understood"))?;
            counts.insert(number, count);
        }
    }
    let mut sources = Vec::new();
    for (path, counts) in files.into_iter().filter(|(_, it)| !it.is_empty()) {
        sources.extend(Source::read(path.into(), counts)?);
    }
    ensure!(!sources.is_empty(), "the target counts no line of Lance");
    sources.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(sources)
}

pub fn write(sources: &[Source]) -> Result<String> {
    let mut lcov = String::new();
    for source in sources {
        writeln!(lcov, "SF:{}", source.path.display())?;
        for (number, count) in &source.counts {
            writeln!(lcov, "DA:{number},{count}")?;
        }
        let Lines { covered, total } = Lines::of(source);
        writeln!(lcov, "LF:{total}\nLH:{covered}\nend_of_record")?;
    }
    Ok(lcov)
}
