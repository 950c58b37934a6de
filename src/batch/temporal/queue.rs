//! The batch's side: one workflow for each design.

use std::time::Duration;

use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::{
    Client, ClientOptions, Connection, ConnectionOptions, WorkflowGetResultOptions, WorkflowIdConflictPolicy,
    WorkflowStartOptions,
};
use temporalio_common::envconfig::load_client_config_profile;

use super::worker::{Design, Order};
use crate::batch::task::Task;
use crate::batch::{Row, Settings};
use crate::error::innermost;
use crate::record::Trace;
use crate::{Error, Result, files};

const GREETING: Duration = Duration::from_secs(15);

/// The namespace, TLS and the key come from Temporal's own variables and profile, as does the address unless given.
pub(super) async fn client(address: Option<&str>) -> Result<Client> {
    let unusable = |cause| Error::Input(format!("Temporal's address or configuration is wrong: {cause}"));
    let mut profile = load_client_config_profile(LoadClientConfigProfileOptions::default(), None).map_err(unusable)?;
    profile.address = address.map(str::to_owned).or(profile.address);
    let namespace = profile.namespace.clone().unwrap_or("default".into());
    let options = ConnectionOptions::try_from(profile).map_err(unusable)?;
    let target = options.target.authority().to_owned();
    let unreachable = |cause: String| {
        Error::Environment(format!(
            "cannot reach Temporal at {target}: {cause}. `temporal server start-dev` starts one"
        ))
    };
    let connection = tokio::time::timeout(GREETING, Connection::connect(options)).await;
    let connection =
        connection.map_err(|_| unreachable("no answer".into()))?.map_err(|cause| unreachable(innermost(&cause)))?;
    Client::new(connection, ClientOptions::new(namespace).build()).map_err(|cause| unreachable(innermost(&cause)))
}

pub struct Queue {
    client: Client,
    settings: Settings,
}

impl Queue {
    pub(in crate::batch) async fn connect(address: &str, settings: &Settings) -> Result<Self> {
        Ok(Self { client: client(Some(address)).await?, settings: settings.clone() })
    }

    pub(in crate::batch) async fn perform(&self, task: Task) -> Row {
        self.order(&task).await.unwrap_or_else(|cause| {
            let error = Error::Environment(format!("no worker finished it: {cause}"));
            Row::new(&task, &error.into(), Trace::read(&task.project).ok().as_ref())
        })
    }

    async fn order(&self, task: &Task) -> Result<Row, String> {
        // A batch that is started again joins the designs that are still under way.
        let id = format!("{}-{}", task.name, files::hash(format!("{} {}", task.project.display(), task.fingerprint)));
        let options = WorkflowStartOptions::new(&self.settings.queue, id)
            .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
            .build();
        let order = Order { task: task.clone(), heartbeat_seconds: self.settings.heartbeat_seconds.get() };
        let started =
            self.client.start_workflow(Design::run, order, options).await.map_err(|cause| innermost(&cause))?;
        started.get_result(WorkflowGetResultOptions::default()).await.map_err(|cause| innermost(&cause))
    }
}
