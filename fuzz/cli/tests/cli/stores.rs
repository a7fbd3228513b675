// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Cases on a real S3 server, and the folders of the target that damages files.

use std::env;
use std::net::TcpStream;

use crate::sandbox::*;

/// Runs the command with a `weed` that notes its arguments.
fn with_server(sandbox: &Sandbox, sabotage: &str, args: &str) -> Ran {
    let real = env::var("LANCE_FUZZ_WEED").expect("run the tests with fuzz/test.sh");
    let noted = sandbox.path("arguments");
    let weed = sandbox.script(
        "weed",
        &format!("printf '%s\\n' \"$@\" >{noted:?}\nexec {real:?} \"$@\""),
    );
    Ran::of(sandbox.command(sabotage, args).env("LANCE_FUZZ_WEED", weed))
}

fn on_s3() -> Sandbox {
    let sandbox = Sandbox::new();
    let ops = [
        CREATE,
        "Fault(files: Data, effect: Resend)",
        APPEND,
        DELETE,
        COMPACT,
        "Cleanup()",
    ];
    sandbox.write(
        "s3.ron",
        with_settings(&case(&ops), "storage: S3, s3_prefix: Space"),
    );
    sandbox
}

#[test]
fn a_case_on_s3_is_checked_and_the_server_ends_with_the_command() {
    let sandbox = on_s3();
    with_server(&sandbox, "", "replay s3.ron").exits(0);
    with_server(&sandbox, LOSE_ROW, "replay s3.ron").ends(1, "missing row");
    let arguments = sandbox.read("arguments");
    assert_has(&arguments, "-ip.bind=127.0.0.1\n");
    let port = arguments
        .lines()
        .find_map(|line| line.strip_prefix("-s3.port="));
    assert!(TcpStream::connect(format!("127.0.0.1:{}", port.unwrap())).is_err());
    assert_eq!(sandbox.names("tmp"), [""; 0]);
}

#[test]
fn a_missing_server_is_named() {
    let sandbox = on_s3();
    let mut command = sandbox.command("", "run --s3 --time 1s");
    Ran::of(command.env("LANCE_FUZZ_WEED", "nowhere")).ends(2, "needs SeaweedFS");
}

#[test]
fn a_bug_in_a_damaged_file_is_filed_with_its_target_and_gated() {
    let sandbox = Sandbox::with_case(
        "a.ron",
        &[CREATE, "Damage(files: Data, edits: [Truncate(0)])"],
    );
    let panic = "panic@damage.damage";
    sandbox.exits(panic, "add a.ron --no-shrink --name torn", 0);
    assert_eq!(sandbox.names("fuzz/crashes/read_from_bytes"), ["torn.ron"]);
    let gate = sandbox.json(panic, "replay", 0);
    assert_eq!(each(&gate["cases"], "reproduced"), [true]);
}
