// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ways for a blob into a table that are not a plain write.

use strum::IntoStaticStr;

use crate::ops::prelude::*;

const MOST_BLOBS: usize = 32;

/// Writes blobs to a table of its own, and reads them back. Up to 4 bytes are inline, and over 64
/// get a file of their own.
#[options]
pub struct BlobsVia {
    #[field(required)]
    pub writer: BlobWriter,
    /// The length of each blob, or `None` for a NULL. The bytes of the nth count up from n.
    #[field(required, draw = sizes)]
    pub sizes: Vec<Option<u16>>,
    #[field(draw = seldom)]
    pub compact: bool,
    /// Each file is read by `read_up_to`, so many bytes at a time. If not, `read_blobs` keeps no order.
    #[field(draw = small_size)]
    pub bytes_per_read: Option<u32>,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum BlobWriter {
    /// One put each into a MemWAL, whose writer crashes halfway. Its SSTables are read.
    #[default]
    DurableWal,
    /// The same, with no crash and with puts that do not wait for the log.
    VolatileWal,
    /// `PackedBlobWriter` and `DedicatedBlobWriter`, beside a data file of their descriptors.
    Sidecars,
    /// `write_data_file_part` for each row, with a descriptor that holds the bytes.
    Parts,
    /// URIs of files in one of the table's bases.
    ExternalBase,
}

fn sizes(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<Option<u16>>> {
    let sizes = [
        None,
        Some(0),
        Some(1),
        Some(4),
        Some(5),
        Some(64),
        Some(65),
        Some(300),
    ];
    (0..u.int_in_range(1..=7)?)
        .map(|_| u.choose(&sizes).copied())
        .collect()
}

impl Operation for BlobsVia {
    const PROPERTIES: Properties = Properties::apart(0);

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        check_sizes(&[self.bytes_per_read])?;
        ensure!(
            (1..=MOST_BLOBS).contains(&self.sizes.len()),
            "there are 1 to {MOST_BLOBS} blobs"
        );
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let (count, writer) = (self.sizes.len(), self.writer);
        Ok(format!(
            "in a new table, WRITE {count} blobs via {writer:?}, and read them"
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Calls(format!("{:?}", self.writer)), true);
        facts.options(self);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, sizes = thinned(&self.sizes))
    }
}

impl BlobsVia {
    /// The function of the driver, and of a reproducer, that writes them.
    pub fn function(&self) -> String {
        format!("blobs_via_{}", <&str>::from(self.writer))
    }

    pub fn blobs(&self) -> Vec<Option<Vec<u8>>> {
        let bytes = |nth: usize, size: u16| {
            (nth..nth + usize::from(size))
                .map(|at| (at % 251) as u8)
                .collect()
        };
        self.sizes
            .iter()
            .enumerate()
            .map(|(nth, size)| size.map(|size| bytes(nth, size)))
            .collect()
    }

    pub fn answer(blobs: Vec<Option<Vec<u8>>>) -> Answer {
        let row = |blob: Option<_>| vec![blob.map_or(Value::Null, Value::Bytes)];
        Answer {
            schema: vec![Field::new("b", Type::LargeBinary)],
            rows: blobs.into_iter().map(row).collect(),
        }
    }

    /// A memtable has one blob under the key, of the right size. That of a NULL is 0.
    pub fn check_described(&self, nth: usize, sizes: Vec<u64>) -> Checked {
        let expected = vec![u64::from(self.sizes[nth].unwrap_or(0))];
        let [expected, sizes] = [expected, sizes].map(|sizes| format!("{sizes:?}"));
        Mismatch::unless_equal(Check::Blobs, Symptom::WrongCount, expected, sizes)
            .map_err(|mismatch| mismatch.at(format!("the size of blob {nth} in a memtable")))
    }

    pub fn check(&self, actual: &Answer) -> Checked {
        let Answer { schema, rows } = Self::answer(self.blobs());
        compare::same_sequence(Check::Blobs, &schema, &rows, actual)
    }
}
