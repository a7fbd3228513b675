// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Lists the versions and the files that a cleanup may remove.

use lance_fuzz_model::ops::commit::Folder;
use lance_fuzz_model::ops::refs::check::{CleanupVersions, Numbers, Paths};
use object_store::path::Path;

use crate::prelude::*;

/// The versions of the handle's branch.
pub fn versions(harness: &mut Harness) -> Result<Numbers> {
    let versions = harness.call(harness.handle()?.version_refs())?;
    Ok(versions.iter().map(|listed| listed.version).collect())
}

/// The versions of the handle's branch, and those of them that tags and other branches keep.
pub fn before_cleanup(harness: &mut Harness) -> Result<CleanupVersions> {
    let (dataset, before) = (harness.handle()?, versions(harness)?);
    let own = &dataset.manifest().branch;
    harness.call(async {
        let (tags, branches) = (dataset.tags().list().await?, dataset.list_branches().await?);
        let tags = tags.values().filter(|tag| tag.branch == *own);
        let children = branches
            .values()
            .filter(|child| child.parent_branch == *own);
        Ok(CleanupVersions {
            before,
            after: Numbers::new(),
            tagged: tags.map(|tag| tag.version).collect(),
            roots: children.map(|child| child.parent_version).collect(),
        })
    })
}

/// The files of the whole dataset, but for its MemWAL, which works in the background.
pub fn stored_files(harness: &mut Harness) -> Result<Paths> {
    let dataset = harness.handle()?;
    let files: Vec<_> = harness.call(async {
        let root = dataset.branch_location().find_main()?.path;
        let store = dataset.object_store(None).await?;
        store.read_dir_all(&root, None).try_collect().await
    })?;
    let paths = files.iter().map(|object| object.location.to_string());
    let wal = Folder::MemWal.marker();
    Ok(paths.filter(|path| !path.contains(wal)).collect())
}

/// The sabotage: every index file goes, or if there is none, every data file.
pub fn lose_files(harness: &mut Harness) -> Result<()> {
    let (dataset, mut files) = (harness.handle()?, stored_files(harness)?);
    let has_indices = files.iter().any(|file| file.contains("/_indices/"));
    files.retain(|file| file.contains(if has_indices { "/_indices/" } else { "/data/" }));
    harness.call(async {
        let store = dataset.object_store(None).await?;
        for file in files {
            store.delete(&Path::from(file)).await?;
        }
        Ok(())
    })
}
