// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Damages files, and reads what is left.

use super::*;

/// A position, which wraps round, and what is done there.
type Edit = (i64, fn(&mut Vec<u8>, usize));

/// Edits each file in the folder; of indices, only those with the nth name. Returns the old files.
async fn damage(
    dataset: &Dataset,
    folder: &str,
    nth: usize,
    edits: &[Edit],
) -> lance::Result<Vec<(Key, Vec<u8>)>> {
    let (store, root) = (
        dataset.object_store(None).await?,
        dataset.branch_location().find_main()?.path,
    );
    let files: Vec<_> = store.read_dir_all(&root, None).try_collect().await?;
    let keys = files.into_iter().map(|file| file.location);
    let keys: Vec<_> = keys
        .filter(|key| key.as_ref().contains(&format!("{folder}/")))
        .collect();
    let names: BTreeSet<_> = keys.iter().map(Key::filename).collect();
    let name = names
        .iter()
        .cycle()
        .nth(nth)
        .filter(|_| folder == "/_indices");
    let mut whole = Vec::new();
    for key in keys
        .iter()
        .filter(|key| name.is_none_or(|name| *name == key.filename()))
    {
        let mut file = store.read_one_all(key).await?.to_vec();
        whole.push((key.clone(), file.clone()));
        for (position, edit) in edits {
            if let Some(at) = position.checked_rem_euclid(file.len() as i64) {
                edit(&mut file, at as usize);
            }
        }
        put_files(dataset, vec![(key.clone(), file)]).await?;
    }
    Ok(whole)
}

async fn put_files(dataset: &Dataset, files: Vec<(Key, Vec<u8>)>) -> lance::Result<()> {
    let store = dataset.object_store(None).await?;
    for (key, file) in files {
        store.inner.put(&key, file.into()).await?;
    }
    Ok(())
}

/// Any answer will do, and any error but that of a task that panicked.
async fn read_damaged(builder: DatasetBuilder, filters: &[&str]) {
    fn survived<T>(result: lance::Result<T>) -> Option<T> {
        let check = |error: &Error| assert!(!error.to_string().contains("panic"), "{error}");
        result.inspect_err(check).ok()
    }
    let Some(dataset) = survived(builder.load().await) else {
        return;
    };
    survived(
        dataset
            .scan()
            .blob_handling(BlobHandling::AllBinary)
            .try_into_batch()
            .await,
    );
    let count = survived(dataset.count_rows(None).await).unwrap_or(0).min(2) as u64;
    survived(
        dataset
            .take(&Vec::from_iter(0..count), dataset.schema().clone())
            .await,
    );
    for filter in filters {
        survived(dataset.count_rows(Some((*filter).to_owned())).await);
    }
    for index in survived(dataset.load_indices().await)
        .unwrap_or_default()
        .iter()
    {
        survived(dataset.prewarm_index(&index.name).await);
    }
    survived(dataset.validate().await);
}
