// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The options that choose the Lance under test, and the one to compare it with.

use anyhow::Result;
use lance_fuzz_model::protocol::Build;

use crate::baseline::Baseline;
use crate::console::note;
use crate::target::Target;

#[derive(clap::Args)]
pub struct Pylance {
    /// Use this published wheel, such as 15.0.0 or newest, and compile no Lance
    #[arg(long, value_name = "RELEASE")]
    pub pylance: Option<String>,
}

impl Pylance {
    pub fn prepare(&self) -> Result<(Target, Build)> {
        Target::prepare_for(self.pylance.as_deref())
    }
}

#[derive(clap::Args)]
pub struct Builds {
    #[command(flatten)]
    pub under_test: Pylance,
    /// Fail only for what passes on this: a built dataset_ops, an archive or its folder, a git ref
    /// or, with --pylance, another release
    #[arg(long, value_name = "BUILD")]
    pub baseline: Option<String>,
}

pub struct Sides {
    pub target: Target,
    pub build: Build,
    pub baseline: Option<Baseline>,
}

impl Builds {
    /// The baseline comes first, so that a wrong name is refused before Lance is compiled.
    pub fn prepare(&self) -> Result<Sides> {
        let is_wheel = self.under_test.pylance.is_some();
        let baseline = self.baseline.as_deref();
        let baseline = baseline.map(|name| Baseline::prepare(name, is_wheel));
        let baseline = baseline.transpose()?;
        let (target, build) = self.under_test.prepare()?;
        if baseline
            .as_ref()
            .is_some_and(|old| !old.has_fuzzer_of(&build))
        {
            note(
                "The baseline has another fuzzer or sanitizer, so what only this build shows is \
                 backlog. A git ref as the baseline gets today's fuzzer.",
            );
        }
        Ok(Sides {
            target,
            build,
            baseline,
        })
    }
}
