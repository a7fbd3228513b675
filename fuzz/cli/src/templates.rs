// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Renders the files of `templates/`, which hold the wording and layout of every report.
//!
//! Cases and Lance's errors hold arbitrary text, so every value is escaped for the template's
//! language unless a filter has already made it safe.

use include_dir::{Dir, include_dir};
use indicatif::HumanCount;
use minijinja::value::ViaDeserialize;
use minijinja::{Environment, UndefinedBehavior, Value, escape_formatter};

use crate::console::visible;
use crate::prelude::*;

static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// GitHub refuses a step summary above 1 MiB, and an issue above 65,536 characters.
const MAX_BLOCK_CHARS: usize = 6000;

pub fn render(name: &str, context: impl Serialize) -> Result<String> {
    let mut jinja = Environment::new();
    jinja.set_undefined_behavior(UndefinedBehavior::Strict);
    jinja.set_trim_blocks(true);
    jinja.set_lstrip_blocks(true);
    jinja.set_keep_trailing_newline(true);
    jinja.set_loader(|name| {
        let text = TEMPLATES.get_file(name).map(|file| file.contents_utf8());
        Ok(text.flatten().map(str::to_owned))
    });
    jinja.set_formatter(|output, state, value| match value.as_str() {
        Some(text) if !value.is_safe() && state.name().ends_with(".md") => {
            Ok(output.write_str(&escape_markdown(text))?)
        }
        Some(text) if !value.is_safe() => escape_formatter(output, state, &visible(text).into()),
        _ => escape_formatter(output, state, value),
    });
    let safe = Value::from_safe_string;
    jinja.add_filter("block", move |text: &str| safe(code_block(text)));
    jinja.add_filter("code", move |text: &str| safe(code_span(text)));
    jinja.add_filter("url", move |url: &str| safe(link_target(url)));
    jinja.add_filter("number", move |n: u64| safe(HumanCount(n).to_string()));
    jinja.add_filter("program", move |code: &str, language: &str| {
        let (fence, code) = (fence(code, 3), code.trim_end());
        safe(format!("{fence}{language}\n{code}\n{fence}"))
    });
    jinja.add_filter("duration", |seconds: f64| {
        humantime::format_duration(Duration::from_secs(seconds.round() as u64)).to_string()
    });
    jinja.add_filter("describe", |found: ViaDeserialize<Finding>| {
        found.to_string()
    });
    jinja.add_function("command", |subcommand: &str, path: &str| {
        home::command_line(subcommand, Path::new(path))
    });
    Ok(jinja.get_template(name)?.render(context)?)
}

fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for letter in visible(text).replace('\n', " ").chars() {
        escaped.extend(r"\`*_[]<>|&~!#$@".contains(letter).then_some('\\'));
        escaped.push(letter);
    }
    escaped
}

/// Percent-encodes whatever would end a Markdown link or a table cell.
fn link_target(url: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~:/?#=%+&".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    url.bytes().map(encode).collect()
}

/// More backticks in a row than `text` has anywhere.
fn fence(text: &str, min: usize) -> String {
    let runs = text.split(|letter| letter != '`').map(str::len);
    "`".repeat(min.max(runs.max().unwrap_or(0) + 1))
}

/// Inline code, in which GitHub makes no links and no mentions. Not for table cells.
fn code_span(text: &str) -> String {
    let text = visible(text).replace('\n', " ");
    let fence = fence(&text, 1);
    format!("{fence} {text} {fence}")
}

fn code_block(text: &str) -> String {
    let mut text = visible(text.trim_end());
    if let Some((end, _)) = text.char_indices().nth(MAX_BLOCK_CHARS) {
        text.replace_range(end.., "\n[cut short: the run's files have the rest]");
    }
    let fence = fence(&text, 3);
    format!("{fence}text\n{text}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_place_in_markdown() {
        assert_eq!(escape_markdown("a|<b>\n[c](d)"), r"a\|\<b\> \[c\](d)");
        assert_eq!(code_span("a`\nb"), "`` a` b ``");
        assert_eq!(code_block("```\n# a"), "````text\n```\n# a\n````");
    }
}
