// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The calls that differ between Lance's releases, as in the driver's module of this name.

use lance_fuzz_model::release;

/// Each placeholder of a template, and what it stands for from 15 on. Up to 14 it is nothing.
const FROM_15: [(&str, &str); 5] = [
    ("<data_change>", ", data_change: true"),
    ("<no_dir_id>", "\n    mem_wal_dir_id: None,"),
    ("<dir_id>", "dir_id(&dataset).await?, "),
    ("<&dir_id>", "&dir_id(dataset).await?, "),
    (
        "<with_dir_id>",
        ".with_mem_wal_dir_id(dir_id(dataset).await?)",
    ),
];

const DIR_ID: &str = "async fn dir_id(dataset: &Dataset) -> lance::Result<String> {
    Ok(dataset.mem_wal_index_details().await?.unwrap().dir_id)
}";

/// The template must hold no text from a case.
pub fn fill(template: &str) -> String {
    let fill = |code: String, (placeholder, text): &(&str, &str)| {
        code.replace(
            placeholder,
            if release::has_api_of_15() { text } else { "" },
        )
    };
    FROM_15.iter().fold(template.to_owned(), fill)
}

/// The definitions that filled templates call.
pub fn helpers() -> &'static [(&'static str, &'static str)] {
    match release::has_api_of_15() {
        true => &[("dir_id", DIR_ID)],
        false => &[],
    }
}

#[cfg(test)]
mod tests {
    use lance_fuzz_model::text;

    use super::*;
    use crate::plan::Plan;

    fn exported(major: u32, fixture: &str) -> String {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../model/tests/fixtures");
        let bytes = std::fs::read(format!("{folder}/format-1/{fixture}.ron")).unwrap();
        let case = text::parse(&bytes).unwrap();
        release::as_in(major, || crate::rust::test(&Plan::of(&case).unwrap())).unwrap()
    }

    #[test]
    fn a_test_has_the_calls_of_its_release() {
        let [old, new] = [14, 15].map(|major| {
            ["fragment", "mem-wal-rust-only"]
                .map(|name| exported(major, name))
                .concat()
        });
        for (placeholder, text) in FROM_15 {
            assert!(new.contains(text.trim()), "15 lacks {text}");
            assert!(!old.contains(text.trim()), "14 has {text}");
            assert!(!old.contains(placeholder) && !new.contains(placeholder));
        }
        assert!(new.contains(DIR_ID) && !old.contains("dir_id"));
    }
}
