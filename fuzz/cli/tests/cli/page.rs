// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Opens the HTML report in a real browser, and checks what the browser made of it.

use crate::sandbox::*;

const MARKUP: &str = "</pre></li><img src=x><script>document.title=1</script>```";

#[test]
fn text_from_a_case_stays_text() {
    let sandbox = Sandbox::new();
    // Markup in a literal would be shrunk away, so it goes where triage leaves it as it is.
    let create = CREATE.replace("\"a\"", &format!("{MARKUP:?}"));
    sandbox.write("in/a.ron", case(&[&create, DELETE]));
    let found = sandbox.run(LOSE_ROW, "replay in --json").exits(1).json();
    let mut finding = found["cases"][0]["finding"].clone();
    finding["actual"] = MARKUP.into();
    sandbox.write("in/a.json", finding.to_string());
    sandbox.run("", "triage in --out out").exits(0);

    let browser = std::env::var("LANCE_FUZZ_BROWSER").unwrap_or_else(|_| "chromium".to_owned());
    let mut browser = sandbox.program(browser);
    browser.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-sync",
    ]);
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    browser.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    browser.arg(format!(
        "--user-data-dir={}",
        sandbox.path("profile").display()
    ));
    browser
        .arg("--dump-dom")
        .arg(sandbox.path("out/report.html"));
    let page = Ran::of(&mut browser).exits(0).stdout;

    assert!(
        page.contains("<title>Lance fuzzing: No new findings.</title>"),
        "{page}"
    );
    assert!(page.contains("<li class=\"fails\">DELETE"), "{page}");
    let escaped = MARKUP.replace('<', "&lt;").replace('>', "&gt;");
    assert!(page.matches(&escaped).count() >= 3, "{page}");
    for element in ["<img", "<script", "<link"] {
        assert!(!page.contains(element), "{element} in {page}");
    }
    let markdown = sandbox.read("out/summary.md");
    assert!(
        markdown.contains(&format!("actual:   {MARKUP}\n````\n")),
        "{markdown}"
    );
}
