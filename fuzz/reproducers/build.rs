// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Takes in the tests that `LANCE_FUZZ_REPRODUCERS` names. Without it the binary has none.

use std::path::PathBuf;
use std::{env, fs, io};

const VARIABLE: &str = "LANCE_FUZZ_REPRODUCERS";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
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
