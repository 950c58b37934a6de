//! The frames that `docker/worker.py` reads and writes: a line of JSON, then the files that it lists.

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::Output;
use crate::files::{self, Files};
use crate::{Error, Result};

const MAX_HEADER: u64 = 512 << 20;
const MAX_FILES: u64 = 1 << 30;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Work {
    /// Hands over the driver's sources, and has no reply.
    Driver,
    Command {
        command: Vec<String>,
        collect: Vec<String>,
        seconds: f64,
    },
    Script {
        collect: Vec<String>,
        seconds: f64,
        cpu_seconds: u32,
        memory: u64,
    },
}

pub struct Request {
    pub work: Work,
    pub files: Files,
}

impl Request {
    pub fn seconds(&self) -> f64 {
        match self.work {
            Work::Driver => 0.0,
            Work::Command { seconds, .. } | Work::Script { seconds, .. } => seconds,
        }
    }
}

pub async fn send(stream: &mut (impl AsyncWrite + Unpin), id: u64, request: &Request) -> io::Result<()> {
    let mut header = json!(request.work);
    header["id"] = id.into();
    header["files"] = request.files.iter().map(|(path, content)| json!([path, content.len()])).collect();
    stream.write_all(format!("{header}\n").as_bytes()).await?;
    for (_, content) in request.files.iter() {
        stream.write_all(content).await?;
    }
    stream.flush().await
}

#[derive(Deserialize)]
struct Reply {
    id: u64,
    output: Option<Output>,
    #[serde(default)]
    error: String,
    files: Vec<(String, u64)>,
}

pub async fn receive(stream: &mut (impl AsyncBufRead + Unpin)) -> io::Result<(u64, Result<Output>)> {
    let mut line = Vec::new();
    if stream.take(MAX_HEADER).read_until(b'\n', &mut line).await? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let reply: Reply = serde_json::from_slice(&line)?;
    let (mut files, mut room) = (Files::default(), MAX_FILES);
    for (path, size) in reply.files {
        room = room.checked_sub(size).ok_or_else(|| io::Error::other("a job left more than 1 GiB of files"))?;
        let mut content = vec![0; size as usize];
        stream.read_exact(&mut content).await?;
        if files::stays_inside(&path) {
            files.insert(path, content);
        }
    }
    let failed = || Error::Environment(format!("the container could not run a job: {}", reply.error));
    Ok((reply.id, reply.output.map(|output| Output { files, ..output }).ok_or_else(failed)))
}
