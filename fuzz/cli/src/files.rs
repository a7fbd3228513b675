// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reading cases, and writing files so that a kill or a full disk never leaves half of one.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use lance_fuzz_model::limits::MAX_FILE_BYTES;
use lance_fuzz_model::{Case, text};
use serde::de::DeserializeOwned;

use crate::console::note;

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

pub fn stem(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default();
    stem.to_string_lossy().into_owned()
}

/// Whether both paths lead to one file or folder.
pub fn is_same(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// The bytes of a file that is no larger than a case may be.
pub fn read_bounded(path: &Path) -> Result<Vec<u8>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let file = File::open(path).with_context(cannot_read)?;
    let limit = MAX_FILE_BYTES as u64;
    let mut size = file.metadata().with_context(cannot_read)?.len();
    let mut bytes = Vec::new();
    if size <= limit {
        // A pipe has no size until it is read.
        let read = file.take(limit + 1).read_to_end(&mut bytes);
        size = read.with_context(cannot_read)? as u64;
    }
    ensure!(
        size <= limit,
        "{}: larger than the limit of {limit} bytes for a case",
        path.display()
    );
    Ok(bytes)
}

/// A `.ron` file must be a text case. Any other file may also be raw fuzzer input.
pub fn read_case(path: &Path) -> Result<Case> {
    let bytes = read_bounded(path)?;
    let case = match has_extension(path, "ron") {
        true => text::parse(&bytes),
        false => {
            if text::is_raw(&bytes) && !is_named_by_libfuzzer(path) {
                let path = path.display();
                note(format!(
                    "warning: {path} is not a case file, so it is read as raw fuzzer bytes"
                ));
            }
            text::decode(&bytes)
        }
    };
    case.map_err(|error| anyhow!("{}:{}: {}", path.display(), error.line, error.cause))
}

/// libFuzzer names a corpus entry by its SHA-1, and an artifact so after a prefix such as `crash-`.
fn is_named_by_libfuzzer(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let hash = name.rsplit('-').next().unwrap_or_default();
    hash.len() == 40 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let cannot_read = || format!("cannot read {}", path.display());
    let bytes = fs::read(path).with_context(cannot_read)?;
    serde_json::from_slice(&bytes).with_context(cannot_read)
}

pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// Replaces `path` in one step, creating its folder if need be.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with_mode(path, bytes, 0o666)
}

/// The user's umask still applies to `mode`.
pub fn write_with_mode(path: &Path, bytes: impl AsRef<[u8]>, mode: u32) -> Result<()> {
    // The file behind a link is replaced in one step too. /dev/stdout only looks like such a link.
    let is_system = path.starts_with("/dev") || path.starts_with("/proc");
    let linked = fs::canonicalize(path).ok();
    let linked = linked.filter(|file| path.is_symlink() && !is_system && file.is_file());
    let path = linked.as_deref().unwrap_or(path);
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    create_folder(folder)?;
    let replace = || -> std::io::Result<()> {
        // A device or a dangling link is written through and never replaced.
        if fs::symlink_metadata(path).is_ok_and(|it| !it.is_file()) {
            return fs::write(path, &bytes);
        }
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder)?;
        file.as_file_mut().write_all(bytes.as_ref())?;
        file.persist(path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    if let Some(folder) = to.parent() {
        create_folder(folder)?;
    }
    fs::rename(from, to)
        .with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

/// What a folder holds, in order of name, less hidden entries.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let cannot_read = || format!("cannot read the folder {}", folder.display());
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).with_context(cannot_read)? {
        let entry = entry.with_context(cannot_read)?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Like [`entries`], for a folder that is only made when something is put in it.
pub fn entries_if_any(folder: &Path) -> Result<Vec<PathBuf>> {
    match folder.exists() {
        true => entries(folder),
        false => Ok(Vec::new()),
    }
}

/// Whether a file that was found in a folder is a case, rather than a note or a report.
pub fn may_be_case(path: &Path) -> bool {
    let others = ["json", "md", "html", "log", "lock", "txt"];
    path.is_file() && !others.iter().any(|it| has_extension(path, it))
}

/// The cases in a folder and below it. Links to folders are not followed.
pub fn cases_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut cases = Vec::new();
    for path in entries(folder)? {
        if path.is_dir() && !path.is_symlink() {
            cases.extend(cases_under(&path)?);
        } else if may_be_case(&path) {
            cases.push(path);
        }
    }
    Ok(cases)
}

/// The space that is left for this user on the disk that holds `path`.
pub fn free_mib(path: &Path) -> Result<u64> {
    let disk = rustix::fs::statvfs(path)
        .with_context(|| format!("cannot measure the free space of {}", path.display()))?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize) >> 20)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_written_through() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        std::os::unix::fs::symlink(&file, &link).unwrap();
        write(&link, "text").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&file).unwrap(), "text");

        // The old contents are never truncated, so a failed write cannot lose them.
        let old = File::open(&file).unwrap();
        write(&link, "more").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&file).unwrap(), "more");
        assert_eq!(std::io::read_to_string(old).unwrap(), "text");
    }
}
