//! Finds the index of the image's libraries and that of the user's, and makes either when it is missing or damaged.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use flate2::bufread::GzDecoder;
use itertools::Itertools;
use tokio::runtime::Handle;
use walkdir::WalkDir;

use super::entry::Kind;
use super::index::{self, FORMAT, Holds, Index, Source};
use super::store::Reading;
use crate::progress::Progress;
use crate::sandbox::{CATALOG_FOLDER, Sandbox};
use crate::{Error, Result, files};

/// KiCad's largest library is a tenth of this.
const MAX_LIBRARY_BYTES: u64 = 256 << 20;
/// How deep below a folder named in the settings libraries are looked for.
const MAX_DEPTH: usize = 5;
/// An index that is superseded may still serve another project or another version of the program for a while.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

pub struct Cache {
    pub folder: PathBuf,
    pub reading: Reading,
    pub progress: Progress,
}

impl Cache {
    /// Calls Docker only if there is no index yet. It blocks, so it needs a thread of its own.
    pub fn of_image(&self, sandbox: &Sandbox, runtime: &Handle) -> Result<Index> {
        self.index("kicad", &sandbox.image_tag()?, || {
            runtime.block_on(sandbox.start())?;
            self.progress.detail("indexing KiCad's symbols and footprints, once");
            let archives = runtime.block_on(sandbox.read_folder(CATALOG_FOLDER))?;
            index::build(|hand_over| {
                archives.iter().try_for_each(|(name, archive)| {
                    unpack(archive, hand_over).map_err(|cause| {
                        Error::Environment(format!("cannot read {CATALOG_FOLDER}/{name} from the image: {cause}"))
                    })
                })
            })
        })
    }

    /// The index of the libraries at `paths`, which is made again whenever one of their files changes.
    pub fn of_user(&self, paths: &[PathBuf], stock: &Index) -> Result<Index> {
        let found: Vec<_> = paths.iter().map(|path| library_files(path)).flatten_ok().try_collect()?;
        let found = found.into_iter().sorted().dedup().collect_vec();
        let mut state = String::new();
        for (path, file) in &found {
            let (kind, library) = match index::holds(path) {
                Some(Holds::Symbols { library }) => (Kind::Symbol, library),
                Some(Holds::Footprint { library, .. }) => (Kind::Footprint, library),
                Some(Holds::Python) | None => continue,
            };
            if library.contains(':') || !stock.numbers_from(kind, &format!("{library}:")).is_empty() {
                let cause = format!(
                    "KiCad has a {} library {library} of its own, or the name has a colon; rename yours",
                    kind.noun()
                );
                return Err(Error::reading(file, cause));
            }
            let about = file.metadata().map_err(|cause| Error::reading(file, cause))?;
            state += &format!("{path} {} {:?}\n", about.len(), about.modified().ok());
        }
        self.index("user", &state, || {
            self.progress.detail("indexing your libraries");
            index::build(|hand_over| {
                found.iter().try_for_each(|(path, file)| {
                    files::read_text(file, MAX_LIBRARY_BYTES).map(|text| hand_over(Source { path: path.clone(), text }))
                })
            })
        })
    }

    fn index(&self, name: &str, key: &str, build: impl FnOnce() -> Result<Vec<u8>>) -> Result<Index> {
        let path = self.folder.join(format!("{name}-{FORMAT}-{}.index", files::hash(key)));
        if let Some(index) = Index::open(&path, self.reading) {
            return Ok(index);
        }
        // Whoever gets the lock builds the index, and those who waited find it. It is released even by a crash.
        let _held = crate::files::lock(&self.folder.join(format!("{name}.lock")))?;
        if let Some(index) = Index::open(&path, self.reading) {
            return Ok(index);
        }
        self.remove_old(name);
        files::write_atomic(&path, &build()?)?;
        Index::open(&path, self.reading).ok_or_else(|| Error::writing(&path, "it does not read back"))
    }

    /// Housekeeping, so a failure is of no consequence.
    fn remove_old(&self, name: &str) {
        for file in self.folder.read_dir().into_iter().flatten().flatten() {
            let age = file.metadata().and_then(|about| about.modified()).ok().and_then(|time| time.elapsed().ok());
            let ours = file.file_name().to_str().is_some_and(|file| file.starts_with(name) && file.ends_with(".index"));
            if ours && age.is_some_and(|age| age > KEPT_FOR) {
                let _ = std::fs::remove_file(file.path());
            }
        }
    }
}

fn unpack(archive: &[u8], hand_over: &dyn Fn(Source)) -> std::io::Result<()> {
    // Inflating is far quicker in long runs than in tar's blocks.
    let inflated = BufReader::with_capacity(1 << 20, GzDecoder::new(archive));
    for entry in tar::Archive::new(inflated).entries()? {
        let mut entry = entry?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if entry.header().entry_type().is_file() && index::holds(&path).is_some() {
            let mut text = String::with_capacity(entry.size() as usize);
            entry.read_to_string(&mut text)?;
            hand_over(Source { path, text });
        }
    }
    Ok(())
}

/// The symbol and footprint files at or below `root`, each with its `/`-separated path.
fn library_files(root: &Path) -> Result<Vec<(String, PathBuf)>> {
    let absolute = std::path::absolute(root).map_err(|cause| Error::reading(root, cause))?;
    let walk = WalkDir::new(absolute).max_depth(MAX_DEPTH).follow_links(true).into_iter();
    let mut found = Vec::new();
    for item in walk.filter_entry(|item| item.depth() == 0 || !item.file_name().to_string_lossy().starts_with('.')) {
        let file = item.map_err(|cause| Error::reading(root, cause))?.into_path();
        let path = file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if matches!(index::holds(&path), Some(Holds::Symbols { .. } | Holds::Footprint { .. })) {
            found.push((path, file));
        }
    }
    if found.is_empty() {
        return Err(Error::reading(
            root,
            "catalog.libraries names it, but it holds no .kicad_sym file or .pretty folder",
        ));
    }
    Ok(found)
}
