//! The connection to Docker, or to an engine that speaks its API.

use std::time::Duration;

use bollard::Docker;
use serde::Serialize;

use crate::{Error, Result};

const GREETING: Duration = Duration::from_secs(30);
/// An engine answers slowly while it unpacks or commits gigabytes.
const PATIENCE: Duration = Duration::from_secs(900);

/// The machine that runs the containers, which under Docker Desktop is not this one.
#[derive(Debug, Clone, Serialize)]
pub struct Engine {
    pub version: String,
    pub architecture: String,
    pub memory_bytes: u64,
    pub cpus: u64,
}

impl Engine {
    pub async fn describe() -> Result<Self> {
        let info = connect().await?.info().await.map_err(failed("describe itself"))?;
        if info.os_type.as_deref() == Some("windows") {
            return Err(Error::Environment("Docker runs Windows containers; switch it to Linux containers".into()));
        }
        Ok(Self {
            version: info.server_version.unwrap_or_default(),
            architecture: info.architecture.unwrap_or_default(),
            memory_bytes: info.mem_total.unwrap_or_default().unsigned_abs(),
            cpus: info.ncpu.unwrap_or(1).unsigned_abs(),
        })
    }
}

pub async fn connect() -> Result<Docker> {
    let greet = async { Docker::connect_with_defaults()?.with_timeout(GREETING).negotiate_version().await };
    greet.await.map(|docker| docker.with_timeout(PATIENCE)).map_err(|cause| {
        Error::Environment(format!(
            "cannot reach Docker: {}. Install and start Docker, and check that `docker ps` works for your user",
            root_cause(&cause)
        ))
    })
}

/// For `map_err`: "Docker could not `action`: ...".
pub fn failed(action: &str) -> impl Fn(bollard::errors::Error) -> Error {
    move |cause| Error::Environment(format!("Docker could not {action}: {}", root_cause(&cause)))
}

pub fn root_cause(error: &bollard::errors::Error) -> String {
    use bollard::errors::Error::{DockerResponseServerError, DockerStreamError};
    match error {
        DockerResponseServerError { message, .. } | DockerStreamError { error: message } => message.clone(),
        _ => crate::error::innermost(error),
    }
}
