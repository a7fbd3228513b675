// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The `dataset_ops` binary, which is the only program that links Lance.

pub mod libfuzzer;
pub mod lines;
pub mod locate;
mod runner;
mod s3;

use std::env;
use std::ffi::OsString;
use std::sync::Arc;

use lance_fuzz_protocol as protocol;
use lance_fuzz_protocol::{Build, DEADLINE_VAR, SABOTAGE_VAR};
use parking_lot::Mutex;

pub use self::runner::Runner;
use crate::prelude::*;
use crate::scratch::Scratch;
use crate::wheel;

/// Enough to finish the running cases and to write the report.
pub const MIN_FREE_MIB: u64 = 64;
/// The deadline for an op that is expected to hang.
const SHORT_OP_DEADLINE: Duration = Duration::from_secs(3);
/// Lance, DataFusion and tokio read dozens of variables. None in the user's shell may change a
/// verdict, so a target inherits only these, and the fuzzer's own.
const INHERITED: [&str; 8] = [
    "PATH",
    "HOME",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "RUST_BACKTRACE",
    "LLVM_PROFILE_FILE",
    "ASAN_SYMBOLIZER_PATH",
    "LSAN_OPTIONS",
];
/// cargo-fuzz sets the first too. With the second, a huge allocation fails as it does without the
/// sanitizer. The last names a stack's functions where `llvm-symbolizer` is missing.
const ASAN_DEFAULTS: &str =
    "detect_odr_violation=0:allocator_may_return_null=1:detect_leaks=0:allow_addr2line=1:";

#[derive(Clone)]
pub struct Target {
    pub path: PathBuf,
    environment: BTreeMap<OsString, OsString>,
    pub op_deadline: Duration,
    pub min_free_mib: u64,
    /// Started for the first case that needs it.
    s3: Arc<Mutex<Option<s3::S3Server>>>,
    pub scratch: Arc<Scratch>,
    /// Empty until [`Self::identified`] has asked the target.
    pub build: Build,
}

impl Target {
    /// Finds or builds the target, or installs the pylance release if one is named.
    pub fn under_test(pylance: Option<&str>) -> Result<Self> {
        let Some(release) = pylance else {
            return Self::at(&locate::target()?)?.announced();
        };
        let target = wheel::target(release)?.announced()?;
        home::WHEEL.get_or_init(|| target.build.lance_version.clone());
        Ok(target)
    }

    pub fn at(path: &Path) -> Result<Self> {
        Ok(Self {
            path: std::path::absolute(path)?,
            environment: inherited_environment(),
            op_deadline: op_deadline(protocol::DEFAULT_DEADLINE_SECONDS)?,
            min_free_mib: MIN_FREE_MIB,
            s3: Arc::default(),
            scratch: Arc::new(Scratch::create()?),
            build: Build::default(),
        })
    }

    /// Asks the target what it is made of.
    pub fn identified(mut self) -> Result<Self> {
        self.build = runner::handshake(&self)?;
        Ok(self)
    }

    /// Tells the user and the model which Lance is under test.
    pub fn announced(self) -> Result<Self> {
        let target = self.identified()?;
        files::declare_release(&target.build.lance_version);
        note(render("build.txt", &target.build)?);
        Ok(target)
    }

    pub fn with_env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.environment.insert(name.into(), value.into());
        self
    }

    /// The target whose runners step over the suite's open bugs, as a worker does.
    pub fn muting(&self, suite: &Suite) -> Result<Self> {
        Ok(self
            .clone()
            .with_env(protocol::MUTE_VAR, suite.copy_for(self)?))
    }

    pub fn s3_port(&self) -> Result<u16> {
        Ok(match &mut *self.s3.lock() {
            Some(server) => server.port(),
            none => none
                .insert(s3::S3Server::start(self.scratch.subfolder()?)?)
                .port(),
        })
    }

    pub fn without_sabotage(mut self) -> Self {
        self.environment.remove(&OsString::from(SABOTAGE_VAR));
        self
    }

    /// The target on which to look for this symptom. Each run of a hang takes the whole deadline,
    /// so that is made short.
    pub fn expecting(&self, symptom: &Symptom) -> Self {
        let mut target = self.clone();
        if *symptom == Symptom::Hang {
            target.op_deadline = self.op_deadline.min(SHORT_OP_DEADLINE);
        }
        target
    }

    /// On a disk that is nearly full, Lance fails through no fault of its own.
    pub fn ensure_room_in(&self, folder: &Path) -> Result<()> {
        let (shown, needed) = (folder.display(), self.min_free_mib);
        let disk = rustix::fs::statvfs(folder).with_context(|| format!("cannot find {shown}"))?;
        let free = disk.f_bavail.saturating_mul(disk.f_frsize) >> 20;
        if free < needed {
            bail!("the disk of {shown} is full: {free} MiB are free, and {needed} are needed");
        }
        Ok(())
    }

    pub fn ensure_room(&self) -> Result<()> {
        self.ensure_room_in(self.scratch.path())
    }

    /// A step that takes this long has stalled the target's own watchdog too.
    pub fn step_timeout(&self) -> Duration {
        self.op_deadline * 2 + Duration::from_secs(30)
    }

    /// The longest that a worker may spend on one case.
    pub fn case_timeout(&self) -> Duration {
        self.step_timeout() * 4
    }

    pub fn command(&self, temp: &Path) -> Command {
        let mut command = Command::new(&self.path);
        command.env_clear().envs(&self.environment);
        command.env(DEADLINE_VAR, self.op_deadline.as_secs_f64().to_string());
        // A core dump, if the system writes one, is removed with the temporary folder.
        command.env("TMPDIR", temp).current_dir(temp);
        command
    }
}

fn inherited_environment() -> BTreeMap<OsString, OsString> {
    use lance_fuzz_protocol::{DEBUG_VAR, MUTE_VAR, SAMPLE_VAR, SERVE_VAR, WORKER_VAR, lines};
    let is_inherited = |name: &str| {
        let selects_mode = [
            SERVE_VAR,
            WORKER_VAR,
            MUTE_VAR,
            DEBUG_VAR,
            SAMPLE_VAR,
            lines::VAR,
        ]
        .contains(&name);
        INHERITED.contains(&name) || name.starts_with("LANCE_FUZZ_") && !selects_mode
    };
    let inherited = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_inherited));
    let mut asan = OsString::from(ASAN_DEFAULTS);
    asan.push(env::var_os("ASAN_OPTIONS").unwrap_or_default());
    inherited.chain([("ASAN_OPTIONS".into(), asan)]).collect()
}

/// The time after which an op is a hang, which the user may set.
pub fn op_deadline(default_seconds: f64) -> Result<Duration> {
    let text = env::var(DEADLINE_VAR).unwrap_or_else(|_| default_seconds.to_string());
    let seconds = text.parse().unwrap_or(0.0);
    ensure!(
        seconds > 0.0 && seconds <= 86_400.0,
        "{DEADLINE_VAR} must be seconds, above 0 and up to 86400, not {text:?}"
    );
    Ok(Duration::from_secs_f64(seconds))
}
