// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Lists of versions, tags, branches and files, and the checks of a cleanup.

use super::*;

/// Makes every file eight days older.
fn back_date(path: &std::path::Path) -> std::io::Result<()> {
    if path.is_dir() {
        return std::fs::read_dir(path)?.try_for_each(|entry| back_date(&entry?.path()));
    }
    let file = std::fs::File::open(path)?;
    file.set_modified(file.metadata()?.modified()? - Duration::from_secs(8 * 86_400))
}

async fn listed_refs(dataset: &Dataset) -> lance::Result<Vec<String>> {
    let mut refs = Vec::new();
    for (name, branch) in dataset.list_branches().await? {
        let parent = branch.parent_branch.as_deref().unwrap_or("main");
        refs.push(format!("branch {name} of {parent}"));
    }
    for (name, tag) in dataset.tags().list().await? {
        let branch = tag.branch.as_deref().unwrap_or("main");
        refs.push(format!("tag {name} on {branch}"));
    }
    refs.sort();
    Ok(refs)
}

async fn version_numbers(dataset: &Dataset) -> lance::Result<BTreeSet<u64>> {
    let versions = dataset.version_refs().await?;
    Ok(versions.iter().map(|listed| listed.version).collect())
}

/// The tagged versions of this branch, and those from which another starts.
async fn pinned_versions(dataset: &Dataset) -> lance::Result<(Vec<u64>, Vec<u64>)> {
    let own = &dataset.manifest().branch;
    let (tags, others) = (dataset.tags().list().await?, dataset.list_branches().await?);
    let tags = tags.values().filter(|tag| tag.branch == *own);
    let children = others.values().filter(|other| other.parent_branch == *own);
    let roots = children.map(|child| child.parent_version).collect();
    Ok((tags.map(|tag| tag.version).collect(), roots))
}

async fn stored_files(dataset: &Dataset) -> lance::Result<BTreeSet<String>> {
    let store = dataset.object_store(None).await?;
    let root = dataset.branch_location().find_main()?;
    let files: Vec<_> = store.read_dir_all(&root.path, None).try_collect().await?;
    let paths = files.iter().map(|file| file.location.to_string());
    Ok(paths.filter(|path| !path.contains("_mem_wal/")).collect())
}

/// Cleans up, and compares what is removed with the policy and with a dry run.
async fn clean_and_check(dataset: &Dataset, policy: CleanupPolicy) -> lance::Result<()> {
    let mut versions = Vec::new();
    for number in version_numbers(dataset).await? {
        versions.push(dataset.checkout_version(number).await?);
    }
    let files = stored_files(dataset).await?;
    let cleanup = dataset.cleanup(policy.clone());
    let cleanup = cleanup.with_max_candidate_files(usize::MAX);
    let dry_run = cleanup.explain().await?;
    let after_dry_run = stored_files(dataset).await?;
    assert_eq!(after_dry_run, files, "a dry run removes nothing");
    let stats = cleanup.execute().await?;
    let gone = &files - &stored_files(dataset).await?;

    let (listed, latest) = (version_numbers(dataset).await?, dataset.version().version);
    let (tagged, roots) = pinned_versions(dataset).await?;
    let (mut needed, mut released) = (BTreeSet::new(), BTreeSet::new());
    for version in &versions {
        let number = version.version().version;
        let (is_listed, is_tagged) = (listed.contains(&number), tagged.contains(&number));
        let is_selected = policy.should_clean(version.manifest()) && number < latest;
        let must_refuse = is_selected && is_tagged && policy.error_if_tagged_old_versions;
        assert!(!must_refuse, "version {number} is tagged");
        let must_stay = !is_selected || is_tagged;
        if must_stay || !roots.contains(&number) {
            assert_eq!(is_listed, must_stay, "whether version {number} is listed");
        }
        let fragments = version.iter_fragments();
        let named = fragments.flat_map(|fragment| fragment.referenced_lance_files());
        let own = named.filter(|file| file.base_id.is_none());
        let paths = own.map(|file| format!("{}/{}", version.data_dir(), file.path));
        let paths = paths.filter(|path| files.contains(path));
        match is_listed {
            true => needed.extend(paths),
            false => released.extend(paths),
        }
    }
    let (lost, left) = (&needed & &gone, &(&released - &needed) - &gone);
    assert_eq!(lost, [].into(), "listed versions keep their data files");
    assert_eq!(left, [].into(), "removed versions leave none");
    let named = dry_run.candidate_files.into_iter().map(|file| file.path);
    let planned = (BTreeSet::from_iter(named), dry_run.stats);
    assert_eq!(planned, (gone, stats), "the dry run names what is removed");
    Ok(())
}

/// `retained` is `None` if the config selects no version.
async fn check_automatic_cleanup(
    dataset: &Dataset,
    mut all: BTreeSet<u64>,
    interval: u64,
    retained: Option<usize>,
) -> lance::Result<()> {
    let made = all.last().unwrap() + 1..=dataset.version().version;
    all.extend(made.clone());
    let listed = version_numbers(dataset).await?;
    let (tagged, roots) = pinned_versions(dataset).await?;
    let cleaning = made.rev().find(|number| number % interval == 0);
    for number in &all {
        let is_newer = |other: &&u64| number < other && Some(**other) <= cleaning;
        let (newer, is_listed) = (all.iter().filter(is_newer).count(), listed.contains(number));
        if tagged.contains(number) || retained.is_none_or(|count| newer < count) {
            assert!(is_listed, "version {number} is gone");
        } else if newer > 1 && !roots.contains(number) {
            assert!(!is_listed, "version {number} is still listed");
        }
    }
    Ok(())
}
