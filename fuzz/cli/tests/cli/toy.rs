// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A Lance monorepo of a few lines, which the real scripts build in a second or two.
//!
//! Its target speaks the serving protocol, and calls what the words in a case ask for.

use serde_json::json;

use crate::sandbox::{CREATE, Sandbox, case, checkout, copy};

/// Each line with code on it ends in the words of the cases that run it.
pub const LANCE: &str = r#"include!(concat!(env!("OUT_DIR"), "/messages.rs"));
pub fn plain() -> u8 { // plain
    helper::one() // plain
} // plain
pub fn generic<T: Clone>(value: &T) -> T { // generic
    value.clone() // generic
} // generic
pub async fn later() -> u8 { // async
    2 // async
} // async
pub fn before_abort() { } // abort
pub fn before_kill() { } // kill
pub fn never<T>(all: Vec<T>) -> usize { // none
    let markup = "</pre><script>"; // none
    all.iter().map(|_| markup.len()).sum() // none
} // none
pub use fsst as codec;
"#;
/// Those above, one that is generated, and one in a crate that nothing calls.
pub const TOTAL_LINES: u64 = 17;

const BUILD_SCRIPT: &str = r#"fn main() {
    let file = std::env::var("OUT_DIR").unwrap() + "/messages.rs";
    std::fs::write(file, "pub fn decode() { }\n").unwrap();
}"#;

/// It also has what libFuzzer would give the fuzzing build.
const HELPER: &str = "
pub fn one() -> u8 { 1 }
#[unsafe(no_mangle)] extern \"C\" fn __sanitizer_cov_8bit_counters_init() {}
#[unsafe(no_mangle)] extern \"C\" fn __sanitizer_cov_pcs_init() {}
#[unsafe(no_mangle)] extern \"C\" fn __sanitizer_cov_trace_pc_indir() {}";

const DRIVER: &str = r##"
use std::task::{Context, Waker};
unsafe extern "C" { safe fn raise(signal: i32) -> i32; }
const SIGILL: i32 = 4;
fn main() {
    println!("{}", r#"READY"#);
    for case in std::io::stdin().lines().map(Result::unwrap) {
        println!("{}", r#"STEP"#);
        if case.contains("plain") { lance::plain(); }
        if case.contains("generic") { lance::generic(&1); lance::generic(&"a"); }
        if case.contains("async") {
            let _ = std::pin::pin!(lance::later()).poll(&mut Context::from_waker(Waker::noop()));
        }
        if case.contains("abort") { lance::before_abort(); std::process::abort(); }
        if case.contains("kill") { lance::before_kill(); raise(SIGILL); }
        println!("{}", r#"DONE"#);
    }
}"##;

pub fn case_of(words: &str) -> String {
    case(&[&CREATE.replace("\"a\"", &format!("{words:?}"))])
}

pub fn assemble(sandbox: &Sandbox, root: &str) {
    let write = |name: &str, text: &str| sandbox.write(&format!("{root}/{name}"), text);
    let package = |folder: &str, name: &str, rest: &str| {
        let head = format!("[package]\nname = {name:?}\nversion = '1.0.0'\nedition = '2024'");
        write(&format!("{folder}/Cargo.toml"), &format!("{head}\n{rest}"));
    };
    let text = "[workspace]\nmembers = ['rust/lance']\nexclude = ['helper']\nresolver = '3'";
    write("Cargo.toml", text);
    package("helper", "helper", "");
    write("helper/src/lib.rs", HELPER);
    package("rust/compression/fsst", "fsst", "");
    write("rust/compression/fsst/src/lib.rs", "pub fn unused() { }");
    package(
        "rust/lance",
        "lance",
        "[dependencies]\nfsst.path = '../compression/fsst'\nhelper.path = '../../helper'",
    );
    write("rust/lance/build.rs", BUILD_SCRIPT);
    write("rust/lance/src/lib.rs", LANCE);
    package(
        "fuzz",
        "lance-fuzz",
        "metadata.cargo-fuzz = true\n[[bin]]\nname = 'dataset_ops'\npath = 'main.rs'\n\
         [dependencies]\nlance.path = '../rust/lance'\n[workspace]\n[profile.release]\nopt-level = 1",
    );
    write("fuzz/main.rs", &driver());
    sandbox.install_scripts(&format!("{root}/fuzz"));
    let config = sandbox.path(root).join("fuzz/.cargo");
    copy(&checkout().join(".cargo"), &config);
}

fn driver() -> String {
    let build = json!({ "lance_version": "1.0.0", "lance_source": "checkout <b>" });
    let code = DRIVER.replace("READY", &json!({ "ready": build }).to_string());
    let code = code.replace("STEP", &json!({ "step": 0 }).to_string());
    code.replace("DONE", &json!({ "done": { "stats": {} } }).to_string())
}
