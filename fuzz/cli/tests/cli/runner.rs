// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Just enough of GitHub Actions to play a job: its `run:` steps are run as written, and folders
//! stand in for the cache and for artifacts. Whatever it does not know fails the test.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::sandbox::{Ran, Sandbox, copy, list, names_in};

const NOT_IN_LANCE: &str = "hashFiles('rust/lance/Cargo.toml') == ''";

pub struct Runner<'a> {
    pub sandbox: &'a Sandbox,
    pub workflow: &'a Value,
    pub run_id: u32,
    /// The value of each `${{ }}` expression, by its text.
    pub expressions: BTreeMap<&'static str, String>,
    /// The machine's environment, which the workflow's own overrides.
    pub machine: Vec<(&'static str, String)>,
}

pub struct Job {
    pub workspace: PathBuf,
    /// The names of the steps that failed.
    pub failed: Vec<String>,
    pub log: String,
    /// The ids of the steps that ran.
    steps: Vec<String>,
}

impl Job {
    /// The `name=value` lines that steps wrote to one of GitHub's files.
    pub fn written(&self, file: &str) -> BTreeMap<String, String> {
        let text = fs::read_to_string(self.workspace.join(file)).unwrap_or_default();
        let pairs = text.lines().map(|line| line.split_once('=').unwrap());
        pairs
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect()
    }
}

impl Runner<'_> {
    /// Plays a job in a new workspace, into which the sandbox's `repository` is checked out.
    /// Any other repository is the sandbox's folder `OWNER/NAME/REF`.
    pub fn play(&self, name: &str, instance: u32) -> Job {
        let definition = &self.workflow["jobs"][name];
        let folder = format!("runs/{}/{name}-{instance}", self.run_id);
        let mut job = Job {
            workspace: self.sandbox.path(&folder),
            failed: Vec::new(),
            log: String::new(),
            steps: Vec::new(),
        };
        fs::create_dir_all(&job.workspace).unwrap();
        for step in list(&definition["steps"]) {
            match step["if"].as_str() {
                None if !job.failed.is_empty() => continue,
                None | Some("always()") => {}
                Some(NOT_IN_LANCE) if !job.failed.is_empty() => continue,
                Some(NOT_IN_LANCE) if job.workspace.join("rust/lance/Cargo.toml").exists() => {
                    continue;
                }
                Some(NOT_IN_LANCE) => {}
                Some(other) => panic!("unknown condition {other}"),
            }
            match step["uses"].as_str() {
                Some(action) => self.act(action, &step["with"], &job),
                None => self.run(definition, step, &mut job),
            }
        }
        job
    }

    pub fn artifact(&self, name: &str) -> PathBuf {
        self.sandbox
            .path(&format!("artifacts/{}/{name}", self.run_id))
    }

    fn expand(&self, value: &Value, job: &Job) -> String {
        let mut text = value.as_str().unwrap().to_owned();
        for step in &job.steps {
            for (name, value) in job.written(&format!("{step}.output")) {
                text = text.replace(&format!("${{{{ steps.{step}.outputs.{name} }}}}"), &value);
            }
        }
        for (expression, value) in &self.expressions {
            text = text.replace(&format!("${{{{ {expression} }}}}"), value);
        }
        assert!(!text.contains("${{"), "unknown expression in {text}");
        text
    }

    fn run(&self, definition: &Value, step: &Value, job: &mut Job) {
        let script = step["run"].as_str().unwrap();
        assert!(
            !script.contains("${{"),
            "an input could become code in {script}"
        );
        let mut shell = self.sandbox.program("bash");
        shell.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]);
        shell.current_dir(&job.workspace).envs(self.machine.clone());
        shell.env("GITHUB_RUN_ID", self.run_id.to_string());
        let id = step["id"].as_str().unwrap_or_default();
        job.steps.push(id.to_owned());
        shell.env("GITHUB_OUTPUT", job.workspace.join(format!("{id}.output")));
        shell.envs(job.written("GITHUB_ENV"));
        for file in ["GITHUB_ENV", "GITHUB_STEP_SUMMARY"] {
            shell.env(file, job.workspace.join(file));
        }
        for scope in [self.workflow, definition, step] {
            for (name, value) in scope["env"].as_object().into_iter().flatten() {
                shell.env(name, self.expand(value, job));
            }
        }
        let ran = Ran::of(&mut shell);
        job.log.extend([script, "\n", &ran.stdout, &ran.stderr]);
        if ran.status != Some(0) {
            job.failed
                .push(step["name"].as_str().unwrap_or(script).to_owned());
        }
    }

    fn act(&self, action: &str, with: &Value, job: &Job) {
        let input = |name: &str| with.get(name).map(|value| self.expand(value, job));
        let path = job.workspace.join(input("path").unwrap_or_default());
        let cache = self.sandbox.path("cache");
        match action.split_once('@').unwrap().0 {
            "actions/checkout" => {
                let source = match input("repository") {
                    Some(other) => format!("{other}/{}/.", input("ref").unwrap()),
                    None => "repository/.".to_owned(),
                };
                let mut copy = self.sandbox.program("cp");
                Ran::of(copy.args(["-R", &source]).arg(path)).exits(0);
            }
            "actions-rust-lang/setup-rust-toolchain" | "Swatinem/rust-cache" => {}
            "actions/cache/restore" => {
                let prefix = input("restore-keys").unwrap();
                let newest = names_in(&cache)
                    .into_iter()
                    .rfind(|it| it.starts_with(&prefix));
                newest.inspect(|key| copy(&cache.join(key), &path));
            }
            "actions/cache/save" => {
                let entry = cache.join(input("key").unwrap());
                assert!(!entry.exists(), "a cache entry cannot be replaced");
                copy(&path, &entry);
            }
            "actions/upload-artifact" => self.upload(&input("name").unwrap(), &path, job),
            "actions/download-artifact" => match input("pattern") {
                Some(pattern) => self.download_all(pattern.strip_suffix('*').unwrap(), &path),
                None => copy(&self.artifact(&input("name").unwrap()), &path),
            },
            other => panic!("unknown action {other}"),
        }
    }

    fn upload(&self, name: &str, path: &Path, job: &Job) {
        let artifact = self.artifact(name);
        assert!(!artifact.exists(), "two uploads are named {name}");
        match path.is_file() {
            true => copy(path, &artifact.join(path.file_name().unwrap())),
            false => copy(path, &artifact),
        }
        assert!(
            artifact.exists(),
            "nothing to upload as {name}:\n{}",
            job.log
        );
    }

    fn download_all(&self, prefix: &str, path: &Path) {
        for name in names_in(&self.artifact("")) {
            if name.starts_with(prefix) {
                copy(&self.artifact(&name), &path.join(&name));
            }
        }
    }
}
