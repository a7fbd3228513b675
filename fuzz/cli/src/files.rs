// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads cases, and writes files so that a kill or a full disk never leaves half of one.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::sync::OnceLock;

use anyhow::anyhow;
use lance_fuzz_model::base::limits::MAX_FILE_BYTES;
use lance_fuzz_model::base::release::Major;
use lance_fuzz_model::format::text;
use lance_fuzz_model::generate;
use serde::de::DeserializeOwned;

use crate::prelude::*;

/// The first that is declared. serde reads cases with no context, so this cannot be an argument.
static RELEASE: OnceLock<Major> = OnceLock::new();

/// Says which release of Lance the cases are meant for, such as `15.0.0-beta.7`.
pub fn declare_release(version: &str) {
    RELEASE.get_or_init(|| Major::of(version));
}

pub fn release() -> Major {
    RELEASE.get().copied().unwrap_or_default()
}

/// The one place where the command parses a case. A `*.ron` file must be text. Any other file may
/// also be raw fuzzer input.
fn parse_case(path: &Path, bytes: &[u8]) -> Result<Case> {
    let case = match has_extension(path, "ron") {
        true => text::parse(bytes, release()),
        false => generate::decode(bytes, release()),
    };
    case.map_err(|error| anyhow!("{}:{}: {}", path.display(), error.line, error.cause))
}

/// Parses a text case that is not in a file of its own.
pub fn parse_text(text: impl AsRef<[u8]>) -> Result<Case> {
    parse_case(Path::new("case.ron"), text.as_ref())
}

/// For `#[serde(with)]`: a case as a string of its text.
pub mod case_text {
    use lance_fuzz_model::Case;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(case: &Case, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(&case.to_text())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Case, D::Error> {
        super::parse_text(String::deserialize(input)?).map_err(de::Error::custom)
    }
}

pub fn read_case(path: &Path) -> Result<Case> {
    let (bytes, shown) = (read_bounded(path)?, path.display());
    if !has_extension(path, "ron") && text::is_raw(&bytes) && !is_named_by_libfuzzer(path) {
        note(format!(
            "warning: {shown} is not a case file, so it is read as raw fuzzer bytes"
        ));
    }
    parse_case(path, &bytes)
}

/// Reads the cases in these files and folders before any runs, so that bad input is refused at once.
/// With `skips_stale`, a corpus entry that no longer parses is left out, and counted in the result.
pub fn read_cases(paths: &[PathBuf], skips_stale: bool) -> Result<(Vec<(PathBuf, Case)>, usize)> {
    let (mut cases, mut stale) = (Vec::new(), 0);
    for path in paths {
        let found = match path.is_dir() {
            true => cases_under(path)?,
            false => vec![path.clone()],
        };
        let may_be_empty = skips_stale || !found.is_empty();
        ensure!(may_be_empty, "{} holds no cases", path.display());
        for path in found {
            match read_case(&path) {
                Err(error) if skips_stale && is_named_by_libfuzzer(&path) && path.is_file() => {
                    note(format!("warning: left out: {error:#}"));
                    stale += 1;
                }
                case => cases.push((path, case?)),
            }
        }
    }
    Ok((cases, stale))
}

/// As in libFuzzer, a corpus entry is named by the SHA-1 of its bytes.
pub fn sha1(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).hexdigest()
}

/// The name of an artifact has a prefix, such as `crash-`, before its SHA-1.
fn is_named_by_libfuzzer(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let hash = name.rsplit('-').next().unwrap_or_default();
    hex::decode(hash).is_ok_and(|bytes| bytes.len() == 20)
}

/// The bytes of a file that is no larger than a case may be. It may be a pipe, which has no size.
pub fn read_bounded(path: &Path) -> Result<Vec<u8>> {
    let (mut bytes, shown) = (Vec::new(), path.display());
    let read = |file: File| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
    let size = File::open(path).and_then(read);
    ensure!(
        size.with_context(|| format!("cannot read {shown}"))? <= MAX_FILE_BYTES,
        "{shown}: larger than the limit of {MAX_FILE_BYTES} bytes for a case"
    );
    Ok(bytes)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let value = serde_json::from_slice(&fs_err::read(path)?);
    value.with_context(|| format!("cannot read {}", path.display()))
}

/// Replaces `path` in one step, creating its folder if need be.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with_mode(path, bytes.as_ref(), 0o666)
}

/// The user's umask still applies to `mode`.
pub fn write_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    // The file behind a link is replaced in one step too. /dev/stdout only looks like such a link.
    let is_system = path.starts_with("/dev") || path.starts_with("/proc");
    let file = match fs::canonicalize(path) {
        Ok(file) if !is_system && file.is_file() => file,
        _ => std::path::absolute(path)?,
    };
    let folder = file.parent().unwrap_or(&file);
    fs_err::create_dir_all(folder)?;
    // A device or a dangling link is written through and never replaced.
    if file.symlink_metadata().is_ok_and(|old| !old.is_file()) {
        return Ok(fs_err::write(path, bytes)?);
    }
    let replace = || -> Result<()> {
        let mut builder = tempfile::Builder::new();
        builder.permissions(Permissions::from_mode(mode));
        let mut new = builder.tempfile_in(folder)?;
        new.as_file_mut().write_all(bytes)?;
        Ok(new.into_temp_path().persist(&file)?)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// Moves a file or a folder, if it is there, into `folder`.
pub fn move_into(folder: &Path, path: &Path) -> Result<()> {
    if let Some(name) = path.file_name().filter(|_| path.symlink_metadata().is_ok()) {
        fs_err::create_dir_all(folder)?;
        fs_err::rename(path, folder.join(name))?;
    }
    Ok(())
}

/// What a folder holds, in order of name, without hidden entries.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut listed = listed.with_context(|| format!("cannot read the folder {}", shown(folder)))?;
    listed.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(listed.iter().map(fs::DirEntry::path).sorted().collect())
}

/// Like [`entries`], for a folder that is only made when something is put in it.
pub fn entries_if_any(folder: &Path) -> Result<Vec<PathBuf>> {
    match folder.exists() {
        true => entries(folder),
        false => Ok(Vec::new()),
    }
}

/// The `*.ron` files in a folder, which need not exist, and below it.
pub fn ron_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let found = folder.exists().then(|| cases_under(folder)).transpose()?;
    let found = found.into_iter().flatten();
    Ok(found.filter(|path| has_extension(path, "ron")).collect())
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

/// Whether a file that was found in a folder is a case, rather than a note or a report.
pub fn may_be_case(path: &Path) -> bool {
    let others = ["json", "md", "html", "log", "lock", "txt"];
    path.is_file() && !others.iter().any(|other| has_extension(path, other))
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    let own = path.extension().unwrap_or_default();
    own.eq_ignore_ascii_case(extension)
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

/// A path as a report gives it. JSON cannot hold one that is not UTF-8.
pub fn shown(path: &Path) -> String {
    path.display().to_string()
}

/// Whether both paths lead to one file or folder.
pub fn is_same(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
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
