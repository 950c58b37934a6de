//! The journal's file: one JSON entry a line, each with a hash that also covers all lines before it.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{Entry, FORMAT};
use crate::{Error, Result, files};

const MAX_BYTES: u64 = 1 << 30;

pub(super) struct Journal {
    path: PathBuf,
    file: File,
    chain: Chain,
    pub entries: Vec<Entry>,
}

/// The end of the last whole line, and its hash.
#[derive(Default)]
struct Chain {
    length: u64,
    check: String,
}

impl Chain {
    fn next(&self, json: &str) -> (Self, String) {
        let check = files::hash([&self.check, json].concat());
        let line = format!("{{\"check\":\"{check}\",\"entry\":{json}}}\n");
        (Self { length: self.length + line.len() as u64, check }, line)
    }
}

pub(super) fn read(path: &Path) -> Result<Vec<Entry>> {
    Ok(parse(path)?.0)
}

/// A last line with no end is what a crash or a full disk leaves, and is dropped.
fn parse(path: &Path) -> Result<(Vec<Entry>, Chain)> {
    let bytes = files::read_bytes(path, MAX_BYTES)?;
    let (mut entries, mut chain) = (Vec::new(), Chain::default());
    for line in bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
        let fault = |why: String| Error::reading(path, format!("line {}: {why}", entries.len() + 1));
        let line = String::from_utf8_lossy(line);
        let json = line.split_once(",\"entry\":").and_then(|(_, rest)| rest.strip_suffix("}\n")).unwrap_or_default();
        let (next, expected) = chain.next(json);
        if line != expected {
            return Err(fault("the record has been altered: the entry does not match its hash".into()));
        }
        let entry: serde_json::Value = serde_json::from_str(json).map_err(|cause| fault(cause.to_string()))?;
        if let Some(format) = entry["start"]["format"].as_u64().filter(|&format| format > u64::from(FORMAT)) {
            return Err(fault(format!(
                "the record has format {format}, and this version reads up to {FORMAT}; upgrade pipeline"
            )));
        }
        let entry = serde_json::from_value(entry).map_err(|cause| fault(cause.to_string()))?;
        entries.push(entry);
        chain = next;
    }
    Ok((entries, chain))
}

impl Journal {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::options()
            .create(true)
            .truncate(false)
            .write(true)
            .open(path)
            .map_err(|cause| Error::writing(path, cause))?;
        let (entries, chain) = parse(path)?;
        Ok(Self { path: path.to_owned(), file, chain, entries })
    }

    pub fn append(&mut self, entry: Entry) -> Result<usize> {
        let json = serde_json::to_string(&entry).map_err(|cause| Error::writing(&self.path, cause))?;
        let (next, line) = self.chain.next(&json);
        let mut write = || {
            self.file.set_len(self.chain.length)?;
            self.file.seek(SeekFrom::Start(self.chain.length))?;
            self.file.write_all(line.as_bytes())?;
            // An answer was paid for; all else can be made again.
            if matches!(entry, Entry::Call(_)) { self.file.sync_data() } else { Ok(()) }
        };
        write().map_err(|cause| Error::writing(&self.path, cause))?;
        self.chain = next;
        self.entries.push(entry);
        Ok(self.entries.len() - 1)
    }
}
