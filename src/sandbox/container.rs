//! One locked-down container and the stream to its worker.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bollard::Docker;
use bollard::container::{AttachContainerResults, LogOutput};
use bollard::models::{ContainerCreateBody, HostConfig, HostConfigLogConfig};
use bollard::query_parameters::{
    AttachContainerOptionsBuilder, ListContainersOptionsBuilder, RemoveContainerOptionsBuilder,
    WaitContainerOptionsBuilder,
};
use bytes::Bytes;
use futures::StreamExt;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio_util::io::StreamReader;
use tokio_util::sync::CancellationToken;

use super::engine::{self, failed};
use super::image::{LABEL, Recipe};
use super::wire::{self, Request, Work};
use super::{BOARD_EDITOR, Output, Settings};
use crate::{Error, Result};

/// How long past a job's own limit the worker may stay silent.
const GRACE: Duration = Duration::from_secs(120);

type Answer = oneshot::Sender<Result<Output>>;
type Inbox = mpsc::UnboundedReceiver<(Arc<Request>, Answer)>;

#[derive(Clone)]
pub struct Container {
    id: Arc<str>,
    requests: mpsc::UnboundedSender<(Arc<Request>, Answer)>,
    remove: CancellationToken,
    gone: CancellationToken,
}

impl Container {
    pub async fn start(recipe: Recipe, settings: Settings) -> Result<Self> {
        let (requests, inbox) = mpsc::unbounded_channel();
        let (started, start) = oneshot::channel();
        let (remove, gone) = (CancellationToken::new(), CancellationToken::new());
        let (removing, going) = (remove.clone(), gone.clone().drop_guard());
        let life = async move || {
            let _going = going;
            let (docker, id, stream) = match launch(&recipe, &settings).await {
                Ok(launched) => launched,
                Err(error) => return drop(started.send(Err(error))),
            };
            started.send(Ok(id.clone())).ok();
            let driver = Request { work: Work::Driver, files: recipe.driver };
            tokio::join!(converse(stream, driver, inbox, removing), remove_unstarted(&docker));
            force_remove(&docker, &id).await;
        };
        let no_thread = |cause| Error::Environment(format!("cannot start a thread: {cause}"));
        let runtime =
            move || tokio::runtime::Builder::new_current_thread().enable_all().build().map(|own| own.block_on(life()));
        std::thread::Builder::new().name("sandbox".into()).spawn(runtime).map_err(no_thread)?;
        let id = start.await.map_err(|_| stopped("it never started"))??;
        Ok(Self { id: id.into(), requests, remove, gone })
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn is_alive(&self) -> bool {
        !self.requests.is_closed()
    }

    pub fn was_removed(&self) -> bool {
        self.remove.is_cancelled()
    }

    pub async fn run(&self, request: Arc<Request>) -> Result<Output> {
        let (answer, answered) = oneshot::channel();
        self.requests.send((request, answer)).ok();
        answered.await.map_err(|_| stopped("its stream is closed"))?
    }

    pub async fn remove(self) {
        self.remove.cancel();
        self.gone.cancelled().await;
    }
}

fn stopped(why: &str) -> Error {
    Error::Environment(format!("the container stopped: {why}"))
}

fn configuration(recipe: &Recipe, settings: &Settings) -> ContainerCreateBody {
    let words = |words: &[&str]| Some(words.iter().map(ToString::to_string).collect::<Vec<_>>());
    let memory = i64::from(settings.memory_mb) << 20;
    let scratch = format!("rw,noexec,nosuid,nodev,mode=1777,size={}", memory / 2);
    // The linker reads KiCad's 200 libraries in while the worker starts. As with `ldd -r`, none of their code runs.
    let link_only = format!("LD_TRACE_LOADED_OBJECTS=1 LD_WARN=1 LD_BIND_NOW=1 LD_PRELOAD={BOARD_EDITOR}");
    let prefetch = format!(r#"{link_only} kicad-cli >/dev/null 2>&1 & exec "$@""#);
    let worker = ["/usr/bin/python3", "-P", "-B", "-W", "ignore", "-c", &recipe.worker];
    ContainerCreateBody {
        image: Some(recipe.tag()),
        entrypoint: words(&[&["/bin/sh", "-c", &prefetch, "sh"], &worker[..]].concat()),
        user: Some("65534:65534".into()),
        working_dir: Some("/tmp".into()),
        // A fixed hash seed makes SKiDL's sets, and a script's, run in the same order each time.
        env: words(&["HOME=/tmp", "LANG=C.UTF-8", "TZ=UTC", "PYTHONHASHSEED=0"]),
        hostname: Some("pipeline".into()),
        // With this the engine also spares itself the setting up of an empty network.
        network_disabled: Some(true),
        labels: Some([(LABEL.into(), "1".into())].into()),
        // Together these close the worker's input when our end goes away, however it goes.
        open_stdin: Some(true),
        stdin_once: Some(true),
        attach_stdin: Some(true),
        attach_stdout: Some(true),
        attach_stderr: Some(true),
        host_config: Some(HostConfig {
            auto_remove: Some(true),
            init: Some(false),
            network_mode: Some("none".into()),
            ipc_mode: Some("none".into()),
            readonly_rootfs: Some(true),
            tmpfs: Some([("/tmp".into(), scratch)].into()),
            cap_drop: words(&["ALL"]),
            security_opt: words(&["no-new-privileges"]),
            memory: Some(memory),
            memory_swap: Some(memory),
            pids_limit: Some(2048),
            log_config: Some(HostConfigLogConfig { typ: Some("none".into()), config: None }),
            ..Default::default()
        }),
        ..Default::default()
    }
}

async fn launch(recipe: &Recipe, settings: &Settings) -> Result<(Docker, String, AttachContainerResults)> {
    let docker = engine::connect().await?;
    let created = docker.create_container(None, configuration(recipe, settings)).await;
    let id = created.map_err(failed("create the container"))?.id;
    let start = async {
        let all = AttachContainerOptionsBuilder::new().stream(true).stdin(true).stdout(true).stderr(true);
        let stream = docker.attach_container(&id, Some(all.build())).await?;
        docker.start_container(&id, None).await.map(|_| stream)
    };
    match start.await {
        Ok(stream) => Ok((docker, id, stream)),
        Err(cause) => {
            force_remove(&docker, &id).await;
            Err(failed("start the container")(cause))
        }
    }
}

/// Carries requests and replies until the worker ends, falls silent or is no longer wanted.
async fn converse(stream: AttachContainerResults, driver: Request, mut inbox: Inbox, remove: CancellationToken) {
    let AttachContainerResults { output, mut input } = stream;
    let waiting = Mutex::new(HashMap::<u64, (Answer, f64)>::new());
    let last_words = Mutex::new(String::new());
    let mut output = StreamReader::new(output.map(|chunk| match chunk.map_err(io::Error::other)? {
        LogOutput::StdErr { message } => {
            *last_words.lock() = String::from_utf8_lossy(&message).into_owned();
            Ok(Bytes::new())
        }
        other => io::Result::Ok(other.into_bytes()),
    }));
    let send = async {
        wire::send(&mut input, 0, &driver).await?;
        for id in 1.. {
            let Some((request, answer)) = inbox.recv().await else { break };
            waiting.lock().insert(id, (answer, request.seconds()));
            wire::send(&mut input, id, &request).await?;
        }
        io::Result::Ok(())
    };
    let replies = std::cell::Cell::new(0_u64);
    let receive = async {
        loop {
            let (id, result) = wire::receive(&mut output).await?;
            replies.set(replies.get() + 1);
            if let Some((answer, _)) = waiting.lock().remove(&id) {
                answer.send(result).ok();
            }
        }
    };
    let watch = async {
        loop {
            let (longest, before) =
                (waiting.lock().values().map(|(_, seconds)| *seconds).reduce(f64::max), replies.get());
            tokio::time::sleep(GRACE + Duration::from_secs_f64(longest.unwrap_or_default())).await;
            if longest.is_some() && replies.get() == before {
                return Err(io::Error::other("its worker no longer answers"));
            }
        }
    };
    let ended: io::Result<()> = tokio::select! {
        ended = send => ended,
        ended = receive => ended,
        ended = watch => ended,
        () = remove.cancelled() => Err(io::Error::other("it was shut down")),
    };
    // Closed first, so that whoever gets the error already sees a dead container.
    inbox.close();
    let why = format!("{} {}", ended.err().map(|cause| cause.to_string()).unwrap_or_default(), last_words.lock());
    for (_, (answer, _)) in waiting.lock().drain() {
        answer.send(Err(stopped(why.trim()))).ok();
    }
}

/// Auto-removal usually gets there first, so failure means nothing.
async fn force_remove(docker: &Docker, id: &str) {
    docker.remove_container(id, Some(RemoveContainerOptionsBuilder::new().force(true).build())).await.ok();
    docker.wait_container(id, Some(WaitContainerOptionsBuilder::new().condition("removed").build())).next().await;
}

/// A process killed between creating its container and starting it leaves one that nothing else removes.
async fn remove_unstarted(docker: &Docker) {
    let filters = HashMap::from([("label", vec![LABEL]), ("status", vec!["created"])]);
    let listed =
        docker.list_containers(Some(ListContainersOptionsBuilder::new().all(true).filters(&filters).build())).await;
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
    for container in listed.unwrap_or_default() {
        if let (Some(id), Some(created)) = (container.id, container.created)
            && now - created > 3600
        {
            docker.remove_container(&id, None).await.ok();
        }
    }
}
