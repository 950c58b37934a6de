//! What a build without the feature `temporal` says.

use crate::batch::task::Task;
use crate::batch::{Row, Settings};
use crate::session::Services;
use crate::{Error, Result};

fn missing() -> Error {
    Error::Input(
        "this pipeline was built without Temporal; in its source folder, run \
         `cargo install --locked --path . --features temporal`. On one machine, `pipeline batch` needs no server"
            .into(),
    )
}

pub enum Queue {}

impl Queue {
    pub(in crate::batch) async fn connect(_address: &str, _settings: &Settings) -> Result<Self> {
        Err(missing())
    }

    pub(in crate::batch) async fn perform(&self, _task: Task) -> Row {
        match *self {}
    }
}

pub async fn serve(_services: &Services, _address: Option<&str>) -> Result<()> {
    Err(missing())
}
