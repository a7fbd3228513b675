// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The functions that a script about versions may call.

pub const IMPORTS: &[(&str, &str)] = &[];

pub const HELPERS: &[(&str, &str)] = &[
    ("stored_files", STORED_FILES),
    ("back_date", BACK_DATE),
    ("listed_refs", LISTED_REFS),
    ("version_numbers", VERSION_NUMBERS),
    ("pinned_versions", PINNED_VERSIONS),
    ("clean_and_check", CLEAN_AND_CHECK),
    ("check_automatic_cleanup", CHECK_AUTOMATIC_CLEANUP),
];

const STORED_FILES: &str = r#"def stored_files(uri):
    files = Path(uri.removeprefix("file://")).rglob("*")
    return {file for file in files if file.is_file() and "_mem_wal/" not in str(file)}"#;

const BACK_DATE: &str = r#"def back_date(uri):
    """Makes every file eight days older."""
    from os import utime

    for file in stored_files(uri):
        utime(file, (file.stat().st_mtime - 8 * 86_400,) * 2)"#;

const LISTED_REFS: &str = r#"def listed_refs(ds):
    branches, tags = ds.branches.list().items(), ds.tags.list().items()
    refs = [f"branch {name} of {it['parent_branch'] or 'main'}" for name, it in branches]
    return sorted(refs + [f"tag {name} on {it['branch'] or 'main'}" for name, it in tags])"#;

const VERSION_NUMBERS: &str = r#"def version_numbers(ds):
    return {version["version"] for version in ds.versions()}"#;

const PINNED_VERSIONS: &str = r#"def pinned_versions(ds, line):
    """The tagged versions of this line, and those from which a branch starts."""
    tags, branches = ds.tags.list().values(), ds.branches.list().values()
    tagged = {it["version"] for it in tags if it["branch"] == line}
    return tagged, {it["parent_version"] for it in branches if it["parent_branch"] == line}"#;

const CLEAN_AND_CHECK: &str = r#"def clean_and_check(ds, uri, line, **policy):
    """Cleans up, and holds the versions and files that go against the policy and the dry run."""
    files, before, named = stored_files(uri), sorted(version_numbers(ds)), {}
    for number in before:
        fragments = ds.checkout_version(number).get_fragments()
        own = {it.path for part in fragments for it in part.data_files() if it.base_id is None}
        named[number] = {file for file in files if file.name in own and file.parent == data_folder(uri, line)}
    dry_run = ds.explain_cleanup_old_versions(include_files=True, max_files=1 << 30, **policy)
    assert stored_files(uri) == files, "a dry run removes nothing"
    stats = ds.cleanup_old_versions(**policy)
    gone, listed = files - stored_files(uri), version_numbers(ds)

    tagged, roots = pinned_versions(ds, line)
    selected = set(policy.get("versions") or before[: -policy["retain_versions"]]) - {ds.version}
    assert not (selected & tagged and policy.get("error_if_tagged_old_versions", True)), tagged
    assert set(before) - (selected - tagged) <= listed <= set(before) - (selected - tagged - roots), listed
    needed = set().union(*(named[number] for number in listed))
    assert not needed & gone, f"listed versions have lost {needed & gone}"
    left = set().union(*named.values()) - needed - gone
    assert not left, f"removed versions have left {left}"
    assert {Path("/", it.path) for it in dry_run.candidate_files} == gone, gone
    assert repr(dry_run.stats) == repr(stats), (dry_run.stats, stats)


def data_folder(uri, line):
    return Path(uri.removeprefix("file://"), *(["tree", line] if line else []), "data")"#;

const CHECK_AUTOMATIC_CLEANUP: &str = r#"def check_automatic_cleanup(ds, line, before, interval, retained=None):
    """Nothing is `retained` by number if the config selects no version."""
    made = range(max(before) + 1, ds.version + 1)
    cleaning = max((number for number in made if number % interval == 0), default=0)
    every, listed = before | set(made), version_numbers(ds)
    tagged, roots = pinned_versions(ds, line)
    for number in every:
        newer = sum(number < other <= cleaning for other in every)
        if number in tagged or retained is None or newer < retained:
            assert number in listed, f"version {number} is gone"
        elif newer > 1 and number not in roots:
            assert number not in listed, f"version {number} is still listed""#;
