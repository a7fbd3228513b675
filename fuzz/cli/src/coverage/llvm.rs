// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Has LLVM's tools turn raw counters into a count for each line.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::files;

/// The folder of `llvm-profdata` and `llvm-cov`.
pub struct Llvm(PathBuf);

impl Llvm {
    pub fn in_folder(folder: PathBuf) -> Result<Self> {
        for tool in ["llvm-profdata", "llvm-cov"] {
            let is_there = folder.join(tool).is_file();
            ensure!(is_there, "there is no {tool} in {}", folder.display());
        }
        Ok(Self(folder))
    }

    /// Every line that `program` counts, as LCOV. `counters` is the folder that it wrote to.
    pub fn export(&self, program: &Path, counters: &Path) -> Result<String> {
        let merged = counters.with_extension("profdata");
        run(Command::new(self.0.join("llvm-profdata"))
            .args(["merge", "-sparse", "-o"])
            .arg(&merged)
            .args(files::entries(counters)?))?;
        run(Command::new(self.0.join("llvm-cov"))
            .args([
                "export",
                "-format=lcov",
                "-skip-functions",
                "-instr-profile",
            ])
            .args([&merged, program]))
    }
}

fn run(command: &mut Command) -> Result<String> {
    let tool = command.get_program().display().to_string();
    let output = command.output();
    let output = output.with_context(|| format!("cannot run {tool}"))?;
    ensure!(
        output.status.success(),
        "{tool} failed ({}); it must be of the LLVM version that `rustc -vV` names:\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).with_context(|| format!("cannot read the output of {tool}"))
}
