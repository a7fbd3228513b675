// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bugs`, and the page that it makes.

use crate::sandbox::*;

const PAGE: &str = "fuzz/docs/bugs.md";
const PRESENT: &str = r#"pylance: (buggy: ["2.0.0", "3.0.0"], passes: ["1.0.0"]),"#;

fn file(sandbox: &Sandbox, name: &str, symptom: &str, fields: &str) {
    let text = filed(symptom, &[CREATE]).replace("rate:", &format!("{fields} rate:"));
    sandbox.write(&format!("{SUITE}/{name}.ron"), text);
}

#[test]
fn those_in_the_newest_release_come_first_and_the_worst_of_them() {
    let sandbox = Sandbox::new();
    let gone = r#"pylance: (buggy: ["2.0.0"], passes: ["3.0.0"]),"#;
    let debug = r#"pylance: (passes: ["3.0.0"]), builds: debug,"#;
    let worse = format!("{PRESENT} also: [(symptom: WrongCell, trigger: [])],");
    file(&sandbox, "a", "MissingRow", gone);
    file(&sandbox, "b", "Hang", debug);
    file(&sandbox, "c", "MissingRow", "");
    file(&sandbox, "d", "Hang", PRESENT);
    file(&sandbox, "e", r#"Accepted("it")"#, &worse);
    file(
        &sandbox,
        "g",
        "MissingRow",
        &format!("{PRESENT} severity: data_loss,"),
    );
    sandbox.edit(
        &format!("{SUITE}/g.ron"),
        "trigger: []",
        "trigger: [(has: [File(V2_3)])]",
    );
    let fixed = filed("MissingRow", &[CREATE]).replace("open", "fixed");
    sandbox.write(&format!("{SUITE}/f.ron"), fixed);
    let page = sandbox.exits("", "bugs", 0).stdout;
    let is_told = |line: &&str| line.starts_with("## ") || line.contains(".ron");
    let told = page.lines().filter(is_told);
    let told = told.map(|line| line.replace("../crashes/dataset_ops/", ""));
    let expected = [
        "## Fix these first (2)",
        "| wrong result | [A](e.ron) | write |  | 2.0.0 to 3.0.0 | all | written |  |",
        "| crash | [A](d.ron) | write |  | 2.0.0 to 3.0.0 | all | written |  |",
        "## Also in pylance 3.0.0 (1)",
        "| data loss | [A](g.ron) | write | file version 2.3 (unstable) | 2.0.0 to 3.0.0 | all | written |  |",
        "## Not known for pylance 3.0.0 (2)",
        "| wrong result | [A](c.ron) | write |  | not tried | unknown | written |  |",
        "| crash | [A](b.ron) | write | a debug build | none seen | debug, by the source | written |  |",
        "## Gone by pylance 3.0.0 (1)",
        "| wrong result | [A](a.ron) | write |  | ≤ 2.0.0 | all | written |  |",
        "## How to read this",
    ];
    assert_eq!(told.collect::<Vec<_>>(), expected);
    let json = sandbox.json("", "bugs", 0);
    assert_eq!(json["bugs"][0]["in_newest"], "present");
    let count = |area| list(&sandbox.json("", &format!("bugs --area {area}"), 0)["bugs"]).len();
    assert_eq!([count("write"), count("index")], [6, 0]);
}

#[test]
fn titles_names_and_links_stay_text() {
    let sandbox = Sandbox::new();
    let link = r#"upstream: "https://example.com/a)|<b> ]","#;
    file(&sandbox, "a (b)", "Hang", link);
    file(&sandbox, "c", "Hang", r#"upstream: "[x](javascript:y)","#);
    let path = format!("{SUITE}/c.ron");
    let titled = sandbox.read(&path).replace("\"A\"", r#""a|b]\n# <i>""#);
    sandbox.write(&path, titled);
    sandbox
        .says("", "bugs", 0, "/a%20%28b%29.ron) |")
        .says(r"| [a)\|\<b\> \]](https://example.com/a%29%7C%3Cb%3E%20%5D) |")
        .says(r"| [a\|b\] \# \<i\>](")
        .says(r"| \[x\](javascript:y) |");
}

#[test]
fn add_refreshes_the_page_and_the_gate_mentions_a_stale_one() {
    let sandbox = Sandbox::new();
    sandbox.says("", "bugs --write", 2, "manual");
    sandbox.write(PAGE, "");
    sandbox.write("a.ron", case(&[CREATE, DELETE]));
    sandbox.exits(LOSE_ROW, "add a.ron --title Lost --no-shrink", 0);
    sandbox.has(PAGE, "[Lost]");
    let is_stale = || sandbox.exits("", "replay", 0).stderr.contains("--write");
    assert!(!is_stale());

    let path = format!("{SUITE}/lost.ron");
    sandbox.edit(&path, "open", "fixed");
    assert!(is_stale());
    sandbox.exits("", "bugs --write", 0);
    assert!(!is_stale() && !sandbox.read(PAGE).contains("[Lost]"));
}
