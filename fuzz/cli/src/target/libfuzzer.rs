// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs the target as a libFuzzer worker, for `run`, `corpus merge` and `bench`.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;

use lance_fuzz_model::base::limits::MAX_FILE_BYTES;
use lance_fuzz_model::generate::feedback::Ledger;
use lance_fuzz_protocol as protocol;
use lance_fuzz_protocol::{Stats, Task};
use tempfile::TempDir;

use super::Target;
use crate::prelude::*;
use crate::process::Process;

const FLAGS: &[&str] = &[
    // Lance's threads make hit counts differ from run to run, which would pass for new coverage.
    "-use_counters=0",
    // That schedule takes time quadratic in the edges: over half of a short run.
    "-entropic=0",
    // The target watches its own memory, and leaks are not looked for.
    "-rss_limit_mb=0",
    "-malloc_limit_mb=0",
    "-detect_leaks=0",
    // Die of the signal itself, as a serving process does, so that both give one symptom.
    "-handle_segv=0",
    "-handle_bus=0",
    "-handle_abrt=0",
    "-handle_ill=0",
    "-handle_fpe=0",
    "-print_funcs=0",
    "-reload=0",
];

/// The settings for workers that step over the open bugs of `suite`.
pub fn settings(target: &Target, suite: &Suite, task: Task) -> Result<protocol::Worker> {
    Ok(protocol::Worker {
        folder: PathBuf::new(),
        crashes: Some(suite.copy_for(target)?),
        focus: None,
        s3_port: None,
        ledger: None,
        lines: None,
        aim: None,
        task,
    })
}

/// Makes numbered links to `paths` in `folder`, and returns them.
pub fn link_all(folder: &Path, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let link = |(number, path): (usize, _)| {
        let link = folder.join(number.to_string());
        fs_err::os::unix::fs::symlink(std::path::absolute(path)?, &link)?;
        Ok(link)
    };
    paths.iter().enumerate().map(link).collect()
}

/// The arguments that make libFuzzer start with these cases, in their order.
pub fn list_of_links(folder: &Path, paths: &[PathBuf]) -> Result<Vec<OsString>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    // Commas part the list, so it has none of the user's paths. It is read from a worker's own
    // temporary folder, which is beside this one.
    let own = Path::new("..").join(folder.file_name().unwrap_or_default());
    // libFuzzer reads it from the end.
    let links = (0..link_all(folder, paths)?.len()).rev();
    let list = links
        .map(|number| files::shown(&own.join(number.to_string())))
        .join(",");
    fs_err::write(folder.join("list"), list)?;
    let inputs = format!("-seed_inputs=@{}", own.join("list").display());
    Ok([&inputs, "-shuffle=0", "-prefer_small=0"]
        .map(OsString::from)
        .into())
}

pub struct Worker {
    // Dropped first, so that nothing writes into the folder while it is removed.
    pub process: Process,
    _datasets: TempDir,
    /// Where it writes its results.
    pub folder: PathBuf,
}

impl Worker {
    /// All paths must be absolute, since the process runs in a temporary folder.
    pub fn start(
        target: &Target,
        mut settings: protocol::Worker,
        folder: &Path,
        args: &[OsString],
    ) -> Result<Self> {
        settings.folder = folder.to_owned();
        let datasets = target.scratch.subfolder()?;
        let mut command = target.command(datasets.path());
        command.env(protocol::WORKER_VAR, serde_json::to_string(&settings)?);
        command.arg(format!("-max_len={MAX_FILE_BYTES}"));
        command.arg(format!("-timeout={}", target.case_timeout().as_secs()));
        Ok(Self {
            process: Process::spawn(command.args(FLAGS).args(args), folder.join("worker.log"))?,
            _datasets: datasets,
            folder: settings.folder,
        })
    }

    /// All zero until the first case has ended.
    pub fn stats(&self) -> Stats {
        files::read_json(&self.folder.join(protocol::STATS_FILE)).unwrap_or_default()
    }

    /// The case that it is running, or died in.
    pub fn running_case(&self) -> Option<Case> {
        files::read_case(&self.folder.join(protocol::JOURNAL_FILE)).ok()
    }

    /// What it has found that no known bug explains.
    pub fn findings(&self) -> Result<Vec<Artifact>> {
        let paths = files::ron_files(&self.folder.join(protocol::FINDINGS_DIR))?;
        paths.iter().map(|path| Artifact::read(path)).collect()
    }
}

/// Follows the file in which workers record the edges and states that they have reached.
pub struct LedgerReader {
    pub ledger: Ledger,
    file: File,
    unread: Vec<u8>,
}

impl LedgerReader {
    /// Makes the file, and names it in `settings`.
    pub fn create(folder: &Path, settings: &mut protocol::Worker) -> Result<Self> {
        let path = settings.ledger.insert(folder.join("ledger"));
        Ok(Self {
            ledger: Ledger::default(),
            file: fs_err::File::create_new(&*path)?.into_file(),
            unread: Vec::new(),
        })
    }

    pub fn catch_up(&mut self) -> Result<()> {
        self.file.read_to_end(&mut self.unread)?;
        self.ledger.absorb(&mut self.unread);
        Ok(())
    }
}
