//! Why a command stopped. Each kind has its own exit code.

use std::path::{Path, PathBuf};

use crate::Exit;
use crate::circuit::Finding;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The design has errors: a gate failed, or a loop stalled or ran out.
    #[error("{message}")]
    Failed { message: String, findings: Vec<Finding> },
    /// Bad usage or unreadable input.
    #[error("{0}")]
    Input(String),
    /// Docker, the provider, the disk or the cost cap failed.
    #[error("{0}")]
    Environment(String),
    /// An environment failure that every other run would meet too, so a batch stops.
    #[error("{0}")]
    Quota(String),
    /// The request cannot be met.
    #[error("{message}")]
    Refused { message: String, findings: Vec<Finding> },
    /// A `handoff` request is waiting for its answer.
    #[error("waiting for an answer to {}", request.display())]
    Waiting { request: PathBuf },
}

impl Error {
    pub fn exit_code(&self) -> Exit {
        match self {
            Self::Failed { .. } => Exit::Failed,
            Self::Input(_) => Exit::Input,
            Self::Environment(_) | Self::Quota(_) => Exit::Environment,
            Self::Refused { .. } => Exit::Refused,
            Self::Waiting { .. } => Exit::Waiting,
        }
    }

    pub fn findings(&self) -> &[Finding] {
        match self {
            Self::Failed { findings, .. } | Self::Refused { findings, .. } => findings,
            Self::Input(_) | Self::Environment(_) | Self::Quota(_) | Self::Waiting { .. } => &[],
        }
    }

    /// A file of the user's could not be read or understood.
    pub fn reading(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Input(format!("cannot read {}: {cause}", path.display()))
    }

    /// The disk refused a write.
    pub fn writing(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Environment(format!("cannot write {}: {cause}", path.display()))
    }
}

/// The innermost cause of a library's error, which is the one that says something.
pub fn innermost(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), innermost)
}
