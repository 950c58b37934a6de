//! Reading a folder of the image, a file at a time.

use std::io::{self, Read};

use bollard::query_parameters::DownloadFromContainerOptionsBuilder;
use bytes::{Buf, Bytes};
use futures::StreamExt;
use tokio::sync::mpsc;

use super::container::Container;
use super::engine::{connect, root_cause};
use crate::{Error, Result};

/// Paths with their content. Take them with `recv`, or `blocking_recv` outside the runtime.
pub type FolderStream = mpsc::Receiver<Result<(String, Vec<u8>)>>;

pub fn stream(container: Container, folder: &str) -> FolderStream {
    let (chunks, archive) = mpsc::channel(64);
    let (files, stream) = mpsc::channel(8);
    let options = DownloadFromContainerOptionsBuilder::new().path(folder).build();
    let folder = folder.to_owned();
    // Threads of their own, so that a caller may block on the stream whatever its runtime.
    std::thread::spawn(move || {
        let download = async {
            let docker = connect().await.map_err(io::Error::other)?;
            let mut download = std::pin::pin!(docker.download_from_container(container.id(), Some(options)));
            while let Some(chunk) = download.next().await {
                let chunk = chunk.map_err(|cause| io::Error::other(root_cause(&cause)))?;
                chunks.send(Ok(chunk)).await.map_err(io::Error::other)?;
            }
            Ok(())
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        if let Err(cause) = runtime.and_then(|runtime| runtime.block_on(download)) {
            chunks.blocking_send(Err(cause)).ok();
        }
    });
    std::thread::spawn(move || {
        if let Err(cause) = unpack(Chunks { archive, current: Bytes::new() }, &files) {
            files.blocking_send(Err(Error::Environment(format!("cannot read {folder} from the image: {cause}")))).ok();
        }
    });
    stream
}

fn unpack(archive: Chunks, files: &mpsc::Sender<Result<(String, Vec<u8>)>>) -> io::Result<()> {
    for entry in tar::Archive::new(archive).entries()? {
        let mut entry = entry?;
        if !entry.header().entry_type().is_file() {
            continue;
        }
        // Docker starts every path with the folder's own name.
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let path = path.split_once('/').map_or(path.as_str(), |(_, below)| below).to_owned();
        let mut content = Vec::with_capacity(entry.size() as usize);
        entry.read_to_end(&mut content)?;
        if files.blocking_send(Ok((path, content))).is_err() {
            break;
        }
    }
    Ok(())
}

struct Chunks {
    archive: mpsc::Receiver<io::Result<Bytes>>,
    current: Bytes,
}

impl Read for Chunks {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.current.is_empty() {
            let Some(chunk) = self.archive.blocking_recv() else { return Ok(0) };
            self.current = chunk?;
        }
        (&mut self.current).reader().read(into)
    }
}
