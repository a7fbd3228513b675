// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Takes in the tests that `LANCE_FUZZ_REPRODUCERS` names. Without it the binary has none.
//! It also tells the helpers which Lance they are compiled against.

use std::path::PathBuf;
use std::{env, fs, io};

const VARIABLE: &str = "LANCE_FUZZ_REPRODUCERS";
const LOCK_FILE: &str = "../Cargo.lock";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    println!("cargo::rerun-if-changed={LOCK_FILE}");
    println!("cargo::rustc-check-cfg=cfg(lance_from_15)");
    if lance_major(&fs::read_to_string(LOCK_FILE)?) >= Some(15) {
        println!("cargo::rustc-cfg=lance_from_15");
    }
    let source = match env::var(VARIABLE) {
        Ok(path) => {
            println!("cargo::rerun-if-changed={path}");
            fs::read_to_string(path)?
        }
        Err(_) => "const TESTS: &[(&str, Test)] = &[];".to_owned(),
    };
    let folder = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("OUT_DIR is not set"))?;
    fs::write(PathBuf::from(folder).join("tests.rs"), source)
}

fn lance_major(lock: &str) -> Option<u32> {
    let (_, version) = lock.split_once("name = \"lance\"\nversion = \"")?;
    version.split('.').next()?.parse().ok()
}
