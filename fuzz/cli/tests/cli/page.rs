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
    let found = sandbox.json(LOSE_ROW, "replay in", 1);
    let mut finding = found["cases"][0]["finding"].clone();
    finding["actual"] = MARKUP.into();
    sandbox.write("in/a.json", finding.to_string());
    sandbox.exits("", "triage in --out out", 0);

    let find = "command -v google-chrome || command -v chromium || command -v chromium-browser || \
                ! echo 'this test needs Chrome or Chromium, which LANCE_FUZZ_BROWSER can name'";
    let browser = std::env::var("LANCE_FUZZ_BROWSER").unwrap_or_else(|_| sandbox.sh(find));
    let browser = browser.trim_end();
    let is_root = rustix::process::geteuid().is_root();
    let page = sandbox.sh(&format!(
        "'{browser}' --headless --disable-gpu --no-first-run --disable-sync {} \
         --disable-background-networking --disable-component-update \
         --user-data-dir=\"$PWD/profile\" --dump-dom \"$PWD/out/report.html\"",
        if is_root { "--no-sandbox" } else { "" }
    ));

    assert_has(&page, "<title>Lance fuzzing: No new findings.</title>");
    assert!(page.contains("<li class=\"fails\">DELETE"), "{page}");
    let escaped = MARKUP.replace('<', "&lt;").replace('>', "&gt;");
    assert!(page.matches(&escaped).count() >= 3, "{page}");
    for element in ["<img", "<script", "<link"] {
        assert!(!page.contains(element), "{element} in {page}");
    }
    sandbox.has("out/summary.md", &format!("actual:   {MARKUP}\n````\n"));
}
