// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The functions that a test of versions may call.

pub const IMPORTS: &[(&str, &str)] = &[
    ("std::time", "Duration"),
    ("lance::dataset::builder", "DatasetBuilder"),
    (
        "lance::dataset::cleanup",
        "CleanupPolicy CleanupPolicyBuilder",
    ),
];

pub const HELPERS: &[(&str, &str)] = &[
    ("back_date", BACK_DATE),
    ("listed_refs", LISTED_REFS),
    ("version_numbers", VERSION_NUMBERS),
    ("pinned_versions", PINNED_VERSIONS),
    ("stored_files", STORED_FILES),
    ("clean_and_check", CLEAN_AND_CHECK),
    ("check_automatic_cleanup", CHECK_AUTOMATIC_CLEANUP),
];

const BACK_DATE: &str = "/// Makes every file eight days older.
fn back_date(path: &std::path::Path) -> std::io::Result<()> {
    if path.is_dir() {
        return std::fs::read_dir(path)?.try_for_each(|entry| back_date(&entry?.path()));
    }
    let file = std::fs::File::open(path)?;
    file.set_modified(file.metadata()?.modified()? - Duration::from_secs(8 * 86_400))
}";

const LISTED_REFS: &str = r#"async fn listed_refs(dataset: &Dataset) -> lance::Result<Vec<String>> {
    let mut refs = Vec::new();
    for (name, branch) in dataset.list_branches().await? {
        refs.push(format!("branch {name} of {}", branch.parent_branch.as_deref().unwrap_or("main")));
    }
    for (name, tag) in dataset.tags().list().await? {
        refs.push(format!("tag {name} on {}", tag.branch.as_deref().unwrap_or("main")));
    }
    refs.sort();
    Ok(refs)
}"#;

const VERSION_NUMBERS: &str =
    "async fn version_numbers(dataset: &Dataset) -> lance::Result<BTreeSet<u64>> {
    Ok(dataset.version_refs().await?.iter().map(|it| it.version).collect())
}";

const PINNED_VERSIONS: &str =
    "/// The tagged versions of this line, and those from which a branch starts.
async fn pinned_versions(dataset: &Dataset) -> lance::Result<(Vec<u64>, Vec<u64>)> {
    let line = &dataset.manifest().branch;
    let (tags, branches) = (dataset.tags().list().await?, dataset.list_branches().await?);
    let tags = tags.values().filter(|it| it.branch == *line);
    let branches = branches.values().filter(|it| it.parent_branch == *line);
    Ok((tags.map(|it| it.version).collect(), branches.map(|it| it.parent_version).collect()))
}";

const STORED_FILES: &str = r#"async fn stored_files(dataset: &Dataset) -> lance::Result<BTreeSet<String>> {
    let (store, root) = (dataset.object_store(None).await?, dataset.branch_location().find_main()?);
    let files: Vec<_> = store.read_dir_all(&root.path, None).try_collect().await?;
    let paths = files.iter().map(|it| it.location.to_string());
    Ok(paths.filter(|it| !it.contains("_mem_wal/")).collect())
}"#;

const CLEAN_AND_CHECK: &str = r#"/// Cleans up, and holds the versions and files that go against the policy and the dry run.
async fn clean_and_check(dataset: &Dataset, policy: CleanupPolicy) -> lance::Result<()> {
    let mut versions = Vec::new();
    for number in version_numbers(dataset).await? {
        versions.push(dataset.checkout_version(number).await?);
    }
    let (files, cleanup) = (stored_files(dataset).await?, dataset.cleanup(policy.clone()));
    let cleanup = cleanup.with_max_candidate_files(usize::MAX);
    let dry_run = cleanup.explain().await?;
    assert_eq!(stored_files(dataset).await?, files, "a dry run removes nothing");
    let stats = cleanup.execute().await?;
    let gone = &files - &stored_files(dataset).await?;

    let (listed, (tagged, roots)) = (version_numbers(dataset).await?, pinned_versions(dataset).await?);
    let (mut needed, mut released) = (BTreeSet::new(), BTreeSet::new());
    for version in &versions {
        let number = version.version().version;
        let is_selected = policy.should_clean(version.manifest()) && number < dataset.version().version;
        if is_selected && tagged.contains(&number) {
            assert!(!policy.error_if_tagged_old_versions, "version {number} is tagged");
        }
        let must_stay = !is_selected || tagged.contains(&number);
        if must_stay || !roots.contains(&number) {
            assert_eq!(listed.contains(&number), must_stay, "whether version {number} is listed");
        }
        let named = version.iter_fragments().flat_map(|it| it.referenced_lance_files());
        let own = named.filter(|it| it.base_id.is_none());
        let paths = own.map(|it| format!("{}/{}", version.data_dir(), it.path));
        let all = if listed.contains(&number) { &mut needed } else { &mut released };
        all.extend(paths.filter(|it| files.contains(it)));
    }
    assert_eq!(&needed & &gone, BTreeSet::new(), "listed versions keep their data files");
    assert_eq!(&(&released - &needed) - &gone, BTreeSet::new(), "removed versions leave none");
    let named: BTreeSet<_> = dry_run.candidate_files.into_iter().map(|it| it.path).collect();
    assert_eq!((named, dry_run.stats), (gone, stats), "the dry run names what is removed");
    Ok(())
}"#;

const CHECK_AUTOMATIC_CLEANUP: &str = r#"/// `retained` is `None` if the config selects no version.
async fn check_automatic_cleanup(
    dataset: &Dataset,
    mut all: BTreeSet<u64>,
    interval: u64,
    retained: Option<usize>,
) -> lance::Result<()> {
    let made = all.last().unwrap() + 1..=dataset.version().version;
    all.extend(made.clone());
    let (listed, (tagged, roots)) = (version_numbers(dataset).await?, pinned_versions(dataset).await?);
    let cleaning = made.rev().find(|it| it % interval == 0).unwrap_or(0);
    for number in &all {
        let newer = all.iter().filter(|it| number < it && **it <= cleaning).count();
        if tagged.contains(number) || retained.is_none_or(|count| newer < count) {
            assert!(listed.contains(number), "version {number} is gone");
        } else if newer > 1 && !roots.contains(number) {
            assert!(!listed.contains(number), "version {number} is still listed");
        }
    }
    Ok(())
}"#;
