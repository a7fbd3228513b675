// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Makes the table of [`lance_fuzz_protocol::lines`] from this program's debug information.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use lance_fuzz_model::base::symptom::lance_file;
use lance_fuzz_protocol::lines::{Function, OUTSIDE_LANCE};

use super::worker::replace;
use super::{counters, leave, or_give_up};

/// Prints the table's path, after making it if it is older than this program.
pub fn provide() -> ! {
    let provide = || {
        let program = std::env::current_exe()?;
        let table = program.with_added_extension("lines");
        // Of several processes that need it at once, one makes it.
        let lock = File::open(&program)?;
        lock.lock()?;
        let modified = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
        if modified(&table) < modified(&program) {
            write(&table)?;
        }
        writeln!(io::stdout(), "{}", table.display())
    };
    or_give_up("cannot make the table of source lines", provide());
    leave(0)
}

/// Gives each function a number, when it first comes.
#[derive(Default)]
struct Functions {
    files: HashMap<PathBuf, Option<String>>,
    by_symbol: HashMap<Vec<u8>, usize>,
    by_name: BTreeMap<(String, String), usize>,
}

impl Functions {
    /// The function and line of a frame, if those are Lance's.
    fn locate(&mut self, frame: &backtrace::Symbol) -> Option<(usize, u32)> {
        let (path, symbol) = (frame.filename()?, frame.name()?);
        if !self.files.contains_key(path) {
            self.files
                .insert(path.to_owned(), lance_file(&path.to_string_lossy()));
        }
        let (file, line) = (
            self.files[path].as_ref()?,
            frame.lineno().filter(|line| *line > 0)?,
        );
        if !self.by_symbol.contains_key(symbol.as_bytes()) {
            let name = format!("{symbol:#}").replace("::{{closure}}", "");
            let next = self.by_name.len();
            let number = self.by_name.entry((file.clone(), name)).or_insert(next);
            self.by_symbol.insert(symbol.as_bytes().to_owned(), *number);
        }
        Some((self.by_symbol[symbol.as_bytes()], line))
    }
}

fn write(table: &Path) -> io::Result<()> {
    let mut functions = Functions::default();
    let innermost_in_lance = |address: usize| {
        let mut place = None;
        // `resolve` takes a return address, and looks one byte before it.
        backtrace::resolve(std::ptr::without_provenance_mut(address + 1), |frame| {
            place = place.or_else(|| functions.locate(frame));
        });
        place
    };
    let places = Vec::from_iter(counters::addresses().map(innermost_in_lance));

    let mut distinct = Vec::from_iter(places.iter().flatten().copied());
    distinct.sort_unstable();
    distinct.dedup();
    let mut named = Vec::from_iter(functions.by_name);
    named.sort_by_key(|(_, number)| *number);
    let by_function = distinct.chunk_by(|a, b| a.0 == b.0);
    let listed = named
        .into_iter()
        .zip(by_function)
        .map(|(((file, name), _), own)| {
            let lines = own.iter().map(|(_, line)| *line).collect();
            Function { name, file, lines }
        });
    let json = serde_json::to_vec(&Vec::from_iter(listed))?;
    replace(&table.with_added_extension("json"), &json)?;

    let position = |place: &Option<_>| distinct.binary_search(place.as_ref()?).ok();
    let positions = places
        .iter()
        .map(|place| position(place).map_or(OUTSIDE_LANCE, |at| at as u32));
    replace(table, &Vec::from_iter(positions.flat_map(u32::to_le_bytes)))
}
