//! The index file: a sorted table of small values and a heap of compressed texts, read through a memory map.
//!
//! Layout: the table's length, a hash of the table, a hash of the heap, the table, the heap. The table is a row count,
//! the offsets at which each key and each value ends, and then those bytes.

use std::cell::RefCell;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use memmap2::Mmap;
use serde::{Deserialize, Serialize};

const HEADER: usize = 4 + 32 + 32;

/// Where a text lies in the heap.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Blob {
    start: usize,
    end: usize,
}

/// How much of a file is checked against its hashes on opening.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Enough to search; the heap must not be read.
    Table,
    Everything,
}

pub struct Store {
    map: Mmap,
    rows: usize,
    heap: usize,
}

impl Store {
    /// `None` if the file is missing or damaged.
    pub fn open(path: &Path, reading: Reading) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        // SAFETY: index files are only ever replaced whole, by renaming, so the mapped bytes never change.
        let map = unsafe { Mmap::map(&file) }.ok()?;
        let heap = HEADER + number_at(map.get(..HEADER)?, 0);
        let mut sound = blake3::hash(map.get(HEADER..heap)?) == map[4..36];
        if reading == Reading::Everything {
            // Read rather than mapped, so that the heap does not count as the process's memory.
            file.seek(SeekFrom::Start(heap as u64)).ok()?;
            sound &= blake3::Hasher::new().update_reader(&file).ok()?.finalize() == map[36..HEADER];
        }
        sound.then(|| Self { rows: number_at(&map, HEADER), heap, map })
    }

    fn cell(&self, cell: usize) -> &[u8] {
        let (ends, bytes) = (HEADER + 4, HEADER + 4 + 8 * self.rows);
        let start = if cell == 0 { 0 } else { number_at(&self.map, ends + 4 * (cell - 1)) };
        &self.map[bytes + start..bytes + number_at(&self.map, ends + 4 * cell)]
    }

    pub fn key(&self, row: usize) -> &str {
        str::from_utf8(self.cell(row)).unwrap_or_default()
    }

    pub fn value(&self, row: usize) -> &[u8] {
        self.cell(self.rows + row)
    }

    /// The rows whose keys start with `prefix`.
    pub fn rows_from(&self, prefix: &str) -> Range<usize> {
        let prefix = prefix.as_bytes();
        self.first_where(|key| key >= prefix)..self.first_where(|key| key > prefix && !key.starts_with(prefix))
    }

    pub fn row(&self, key: &str) -> Option<usize> {
        Some(self.first_where(|other| other >= key.as_bytes())).filter(|&row| row < self.rows && self.key(row) == key)
    }

    fn first_where(&self, reached: impl Fn(&[u8]) -> bool) -> usize {
        let (mut low, mut high) = (0, self.rows);
        while low < high {
            let middle = low.midpoint(high);
            if reached(self.cell(middle)) { high = middle } else { low = middle + 1 }
        }
        low
    }

    pub fn text(&self, blob: Blob) -> std::io::Result<String> {
        let mut text = String::new();
        DeflateDecoder::new(&self.map[self.heap..][blob.start..blob.end]).read_to_string(&mut text)?;
        Ok(text)
    }
}

fn number_at(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]) as usize
}

/// Apart from [`StoreWriter::keep`], so that every core can compress.
pub fn compress(text: &str) -> Vec<u8> {
    thread_local! {
        // Setting one up costs more than compressing a footprint.
        static ENCODER: RefCell<DeflateEncoder<Vec<u8>>> = RefCell::new(DeflateEncoder::new(Vec::new(), Compression::fast()));
    }
    let compress =
        |encoder: &mut DeflateEncoder<_>| encoder.write_all(text.as_bytes()).and_then(|()| encoder.reset(Vec::new()));
    ENCODER.with_borrow_mut(compress).expect("writing to memory cannot fail")
}

#[derive(Default)]
pub struct StoreWriter {
    rows: Vec<(String, Vec<u8>)>,
    heap: Vec<u8>,
}

impl StoreWriter {
    pub fn insert(&mut self, key: String, value: Vec<u8>) {
        self.rows.push((key, value));
    }

    pub fn keep(&mut self, compressed: &[u8]) -> Blob {
        self.heap.extend_from_slice(compressed);
        Blob { start: self.heap.len() - compressed.len(), end: self.heap.len() }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.rows.sort_by(|a, b| a.0.cmp(&b.0));
        let keys = self.rows.iter().map(|(key, _)| key.as_bytes());
        let cells = keys.chain(self.rows.iter().map(|(_, value)| value.as_slice()));
        let mut table = (self.rows.len() as u32).to_le_bytes().to_vec();
        let mut end = 0;
        for cell in cells.clone() {
            end += cell.len() as u32;
            table.extend_from_slice(&end.to_le_bytes());
        }
        cells.for_each(|cell| table.extend_from_slice(cell));
        let (length, hashes) =
            ((table.len() as u32).to_le_bytes(), [&table, &self.heap].map(|part| blake3::hash(part)));
        [&length[..], hashes[0].as_bytes(), hashes[1].as_bytes(), &table, &self.heap].concat()
    }
}
