// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Just enough of GitHub Actions to play a workflow: conditions are evaluated, `run:` steps are run
//! as written, and folders stand in for artifacts. Whatever it does not know fails the test.
//!
//! It has no cache, as if GitHub had evicted every entry.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use minijinja::value::Rest;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, assert_has, list, names_in};

type Variables = BTreeMap<String, String>;

pub struct Run<'a> {
    pub sandbox: &'a Sandbox,
    pub workflow: Value,
    pub id: u32,
    /// What expressions know as `github`, `inputs`, `vars` and `needs`.
    pub context: Value,
    /// The machine's environment, which the workflow's own overrides.
    pub machine: Vec<(&'static str, String)>,
    /// All that has been played, with one entry for each row of a matrix.
    pub jobs: Vec<Job>,
}

#[derive(Default)]
pub struct Job {
    /// It holds the workspace, and the files through which steps talk to GitHub.
    folder: PathBuf,
    /// The steps that failed, each as `JOB: STEP`.
    failed: Vec<String>,
    log: String,
}

impl Job {
    pub fn workspace(&self) -> PathBuf {
        self.folder.join("workspace")
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap_or_default()
    }

    /// The `name=value` lines that steps wrote to one of GitHub's files.
    fn written(&self, file: &str) -> Variables {
        let text = self.read(file);
        let pairs = text.lines().map(|line| line.split_once('=').unwrap());
        BTreeMap::from_iter(pairs.map(|(name, value)| (name.into(), value.into())))
    }
}

pub fn read_yaml(path: &Path) -> Value {
    serde_norway::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

/// What the expressions of a job, or of a composite action, can see.
#[derive(Clone)]
struct Scope {
    context: Value,
    workspace: PathBuf,
    has_failed: bool,
}

impl Scope {
    /// But for the spelling of its operators, an expression of GitHub's is one of Jinja's.
    fn evaluate(&self, expression: &str) -> minijinja::Value {
        let expression = expression.replace("&&", " and ").replace("||", " or ");
        let expression = expression.replace("!cancelled", "not cancelled");
        let workspace = self.workspace.clone();
        let mut jinja = Environment::new();
        jinja.set_undefined_behavior(UndefinedBehavior::Chainable);
        jinja.add_function("always", || true);
        jinja.add_function("cancelled", || false);
        jinja.add_function("fromJSON", |text: &str| {
            serde_json::from_str::<minijinja::Value>(text).unwrap()
        });
        jinja.add_function("hashFiles", move |files: Rest<String>| {
            let is_any = files.iter().any(|file| workspace.join(file).exists());
            if is_any { "hash" } else { "" }
        });
        let compiled = jinja.compile_expression(&expression).unwrap();
        compiled.eval(&self.context).unwrap()
    }

    fn expand(&self, value: &Value) -> String {
        let text = plain(value);
        let mut parts = text.split("${{");
        let mut expanded = parts.next().unwrap().to_owned();
        for part in parts {
            let (expression, rest) = part.split_once("}}").unwrap();
            expanded += &plain(&json!(self.evaluate(expression)));
            expanded += rest;
        }
        expanded
    }

    fn expand_all(&self, values: &Value) -> Variables {
        let values = values.as_object().into_iter().flatten();
        BTreeMap::from_iter(values.map(|(name, value)| (name.clone(), self.expand(value))))
    }

    fn add_to_env(&mut self, variables: Variables) {
        for (name, value) in variables {
            self.context["env"][name] = value.into();
        }
    }

    /// A condition that does not ask about the status implies that nothing has failed.
    fn allows(&self, condition: &Value) -> bool {
        let condition = bare(condition.as_str().unwrap_or("true"));
        let is_about_status = condition.contains("always()") || condition.contains("cancelled()");
        (is_about_status || !self.has_failed) && self.evaluate(condition).is_true()
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn bare(expression: &str) -> &str {
    expression.trim_start_matches("${{").trim_end_matches("}}")
}

fn outcome(is_success: bool) -> &'static str {
    if is_success { "success" } else { "failure" }
}

impl Run<'_> {
    /// Plays these jobs in turn, each if its condition holds.
    pub fn play(mut self, names: &[&str]) -> Self {
        for name in names {
            self.context["needs"][name] = self.play_job(name);
        }
        self
    }

    /// Asserts which steps have failed, each given as `JOB: STEP`.
    #[track_caller]
    pub fn fails_in(self, expected: &[&str]) -> Self {
        let failed = Vec::from_iter(self.jobs.iter().flat_map(|job| job.failed.clone()));
        let log: String = self.jobs.iter().map(|job| job.log.as_str()).collect();
        assert_eq!(failed, expected, "{log}");
        self
    }

    #[track_caller]
    pub fn ends_green(self) -> Self {
        self.fails_in(&[])
    }

    /// Asserts that the run's page has these words.
    #[track_caller]
    pub fn shows(self, words: &str) -> Self {
        let summaries = self.jobs.iter().map(|job| job.read("GITHUB_STEP_SUMMARY"));
        assert_has(&summaries.collect::<String>(), words);
        self
    }

    pub fn artifact(&self, name: &str) -> PathBuf {
        self.sandbox.path(&format!("artifacts/{}/{name}", self.id))
    }

    /// Returns what the jobs that need it learn of it.
    fn play_job(&mut self, name: &str) -> Value {
        let definition = self.workflow["jobs"][name].clone();
        let needs = match &definition["needs"] {
            Value::Null => &[],
            Value::Array(needs) => &needs[..],
            need => std::slice::from_ref(need),
        };
        let result = |need: &Value| &self.context["needs"][plain(need)]["result"];
        assert!(needs.iter().all(|need| result(need).is_string()));
        let scope = Scope {
            context: self.context.clone(),
            workspace: PathBuf::new(),
            has_failed: needs.iter().any(|need| result(need) != "success"),
        };
        if !scope.allows(&definition["if"]) {
            return json!({ "result": "skipped" });
        }
        let (mut is_success, mut outputs) = (true, BTreeMap::new());
        for row in matrix(&definition["strategy"]["matrix"], &scope) {
            let folder = format!("runs/{}/{name}-{}", self.id, self.jobs.len());
            let mut job = Job {
                folder: self.sandbox.path(&folder),
                ..Job::default()
            };
            for folder in [job.workspace(), job.folder.join("temp")] {
                fs::create_dir_all(folder).unwrap();
            }
            let mut scope = scope.clone();
            (scope.workspace, scope.has_failed) = (job.workspace(), false);
            scope.context["matrix"] = row;
            for owner in [&self.workflow, &definition] {
                scope.add_to_env(scope.expand_all(&owner["env"]));
            }
            for step in self.play_steps(&definition["steps"], &mut scope, &mut job) {
                job.failed.push(format!("{name}: {step}"));
            }
            is_success &= job.failed.is_empty();
            outputs = scope.expand_all(&definition["outputs"]);
            self.jobs.push(job);
        }
        json!({ "result": outcome(is_success), "outputs": outputs })
    }

    /// Returns the names of those that failed.
    fn play_steps(&self, steps: &Value, scope: &mut Scope, job: &mut Job) -> Vec<String> {
        let mut failed = Vec::new();
        for step in list(steps) {
            scope.add_to_env(job.written("GITHUB_ENV"));
            let id = plain(&step["id"]);
            if !scope.allows(&step["if"]) {
                scope.context["steps"][id] = json!({ "outcome": "skipped" });
                continue;
            }
            fs::write(job.folder.join("GITHUB_OUTPUT"), "").unwrap();
            let with = scope.expand_all(&step["with"]);
            let is_success = match step["uses"].as_str() {
                Some(action) if action.starts_with("./") => self.compose(action, with, scope, job),
                Some(action) => self.act(action, &with, job),
                None => self.run(step, scope.clone(), job),
            };
            let outputs = job.written("GITHUB_OUTPUT");
            scope.context["steps"][id] =
                json!({ "outcome": outcome(is_success), "outputs": outputs });
            if !is_success && step["continue-on-error"] != true {
                scope.has_failed = true;
                let name = ["name", "uses", "run"].iter().find_map(|key| step.get(key));
                failed.push(plain(name.unwrap()));
            }
        }
        failed
    }

    fn compose(&self, folder: &str, with: Variables, outer: &Scope, job: &mut Job) -> bool {
        let action = read_yaml(&job.workspace().join(folder).join("action.yml"));
        let mut scope = outer.clone();
        scope.has_failed = false;
        scope.context["steps"] = json!({});
        scope.context["inputs"] = json!(with);
        for (name, input) in action["inputs"].as_object().into_iter().flatten() {
            if !with.contains_key(name) {
                scope.context["inputs"][name] = input.get("default").unwrap().clone();
            }
        }
        let failed = self.play_steps(&action["runs"]["steps"], &mut scope, job);
        failed.is_empty()
    }

    fn run(&self, step: &Value, mut scope: Scope, job: &mut Job) -> bool {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "code injection in {script}");
        let mut shell = self.sandbox.program("bash");
        shell.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]);
        shell.current_dir(job.workspace());
        shell.envs(self.machine.clone());
        shell.env("GITHUB_ACTIONS", "true");
        shell.env("GITHUB_RUN_ID", self.id.to_string());
        shell.env("RUNNER_TEMP", job.folder.join("temp"));
        for name in ["event_name", "repository", "server_url"] {
            let value = plain(&self.context["github"][name]);
            shell.env(format!("GITHUB_{}", name.to_uppercase()), value);
        }
        for file in ["GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"] {
            shell.env(file, job.folder.join(file));
        }
        scope.add_to_env(scope.expand_all(&step["env"]));
        for (name, value) in scope.context["env"].as_object().into_iter().flatten() {
            shell.env(name, plain(value));
        }
        let ran = Ran::of(&mut shell);
        job.log.extend([script, "\n", &ran.stdout, &ran.stderr]);
        ran.status == Some(0)
    }

    fn act(&self, action: &str, with: &Variables, job: &mut Job) -> bool {
        job.log += &format!("{action} {with:?}\n");
        let path = with.get("path").map_or("", |path| path);
        let path = job.workspace().join(path);
        match action.split_once('@').unwrap().0 {
            "actions/checkout" => self.check_out(with, &path),
            "actions-rust-lang/setup-rust-toolchain" => {
                return job.workspace().join(&with["rust-src-dir"]).is_dir();
            }
            "Swatinem/rust-cache" => return job.workspace().join(&with["workspaces"]).is_dir(),
            "actions/upload-artifact" => return self.upload(&with["name"], &path),
            "actions/download-artifact" => return self.download(with, &path),
            other => panic!("unknown action {other}"),
        }
        true
    }

    /// The run's own repository is the sandbox's `repository`, and any other is its folder
    /// `OWNER/NAME/REF`.
    fn check_out(&self, with: &Variables, path: &Path) {
        let source = match with.get("repository") {
            Some(other) => self.sandbox.path(other).join(&with["ref"]),
            None => self.sandbox.path("repository"),
        };
        let depth = with.get("fetch-depth").map_or("1", |depth| depth);
        let (source, path) = (source.display(), path.display());
        self.sandbox.sh(&format!(
"if [ -e '{source}/.git' ]; then git clone --no-local --depth {depth} '{source}' '{path}'; \
             else cp -R '{source}/.' '{path}'; fi"
));
    }

    /// Like GitHub, it keeps no empty folder and no executable bit.
    fn upload(&self, name: &str, path: &Path) -> bool {
        let artifact = self.artifact(name);
        assert!(!artifact.exists(), "two uploads are named {name}");
        match path.is_file() {
            true => copy_contents(path, &artifact.join(path.file_name().unwrap())),
            false => copy_contents(path, &artifact),
        }
        artifact.exists()
    }

    fn download(&self, with: &Variables, path: &Path) -> bool {
        let Some(pattern) = with.get("pattern") else {
            let artifact = self.artifact(&with["name"]);
            copy_contents(&artifact, path);
            return artifact.exists();
        };
        for name in names_in(&self.artifact("")) {
            if name.starts_with(pattern.strip_suffix('*').unwrap()) {
                copy_contents(&self.artifact(&name), &path.join(&name));
            }
        }
        true
    }
}

/// The rows of a matrix that has one axis, or none.
fn matrix(axes: &Value, scope: &Scope) -> Vec<Value> {
    let Some((axis, values)) = axes.as_object().and_then(|axes| axes.iter().next()) else {
        return vec![Value::Null];
    };
    let values = match values.as_str() {
        Some(expression) => json!(scope.evaluate(bare(expression))),
        None => values.clone(),
    };
    let rows = list(&values).iter();
    rows.map(|value| json!({ axis: value })).collect()
}

fn copy_contents(from: &Path, to: &Path) {
    if from.is_file() {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::write(to, fs::read(from).unwrap()).unwrap();
    }
    for entry in fs::read_dir(from).into_iter().flatten() {
        let name = entry.unwrap().file_name();
        copy_contents(&from.join(&name), &to.join(&name));
    }
}
