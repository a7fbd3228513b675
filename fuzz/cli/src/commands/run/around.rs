// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `run --around`: the case that all others are made from.

use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_protocol::{SAMPLE_VAR, Sample, Task};

use crate::campaign::Plan;
use crate::prelude::*;
use crate::process;

pub enum Around {
    Case(Box<Case>),
    Dataset(PathBuf),
}

impl Around {
    pub fn open(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Ok(Self::Case(files::read_case(path)?.into()));
        }
        let shown = path.display();
        ensure!(
            path.join("_versions").is_dir(),
            "{shown} is no Lance dataset: it has no folder _versions"
        );
        Ok(Self::Dataset(fs_err::canonicalize(path)?))
    }

    pub fn set_up(self, plan: &mut Plan<'_>, target: &Target) -> Result<()> {
        let is_kept = matches!(self, Self::Dataset(_));
        let mut case = match self {
            Self::Case(case) => *case,
            Self::Dataset(folder) => sample(&folder, target)?,
        };
        case.bug = None;
        let file = target.scratch.path().join("around.ron");
        files::write(&file, case.to_text())?;
        plan.is_on_s3 |= case.settings.storage == Storage::S3;
        plan.entries = vec![file.clone()];
        plan.task = Task::Around {
            case: file,
            is_kept,
        };
        Ok(())
    }
}

fn sample(folder: &Path, target: &Target) -> Result<Case> {
    let json = process::output(
        target
            .command(target.scratch.path())
            .env(SAMPLE_VAR, folder),
    )?;
    let Sample { case, left_out } = serde_json::from_str(&json)?;
    for part in left_out {
        note(format!(
            "warning: a case cannot have {}, so it is left out",
            console::visible(&part)
        ));
    }
    files::parse_text(case)
}
