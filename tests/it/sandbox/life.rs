//! A container's start and end.

use std::process::{Command, Stdio};
use std::time::Duration;

use bollard::Docker;
use pipeline::assets::Assets;
use pipeline::files::Files;
use pipeline::sandbox::{Job, Sandbox};

use crate::support;

async fn docker() -> Docker {
    Docker::connect_with_defaults().unwrap().negotiate_version().await.unwrap()
}

async fn assert_goes(id: &str) {
    let docker = docker().await;
    for _ in 0..600 {
        if docker.inspect_container(id, None).await.is_err() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    panic!("container {id} is still there");
}

#[tokio::test]
async fn jobs_overlap_and_a_dead_container_is_replaced() {
    let sandbox = support::own_sandbox(&support::settings().sandbox);
    let waits = Job::new(["sh", "-c", "until [ -e /tmp/go ]; do sleep 0.05; done"]).timeout(Duration::from_secs(60));
    let (waited, _) = tokio::join!(sandbox.run(waits), sandbox.run(Job::new(["touch", "/tmp/go"])));
    assert!(waited.unwrap().succeeded());

    let first = sandbox.container_id().await.unwrap();
    docker().await.kill_container(&first, None).await.unwrap();
    assert!(sandbox.run(Job::new(["true"])).await.unwrap().succeeded());
    let second = sandbox.container_id().await.unwrap();
    assert_ne!(first, second);
    drop(sandbox);
    assert_goes(&second).await;
}

/// The process that the next test kills.
#[tokio::test]
#[ignore = "started by no_container_outlives_a_killed_process"]
async fn busy_until_killed() {
    let sandbox = support::own_sandbox(&support::settings().sandbox);
    sandbox.warm_up().await.unwrap();
    println!("\ncontainer {}", sandbox.container_id().await.unwrap());
    pipeline::script::execute(&sandbox, "while True: pass", &Files::default()).await.unwrap();
}

#[tokio::test]
async fn no_container_outlives_a_killed_process() {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let mut child =
        command.args(["busy_until_killed", "--ignored", "--nocapture"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stdout.as_mut().unwrap()));
    let id = lines.find_map(|line| Some(line.unwrap().strip_prefix("container ")?.to_owned())).unwrap();
    assert!(docker().await.inspect_container(&id, None).await.is_ok());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_goes(&id).await;
}

#[test]
fn only_a_dockerfile_of_ours_overrides_the_image() {
    let names = |dockerfile: &str, worker: &str| {
        let mut files = Files::default();
        files.insert("docker/Dockerfile", dockerfile);
        files.insert("docker/worker.py", worker);
        let folder = support::folder_with(&files);
        let sandbox = Sandbox::new(&Default::default(), Assets::new(Some(folder.path().into())), Default::default());
        (sandbox.image_tag().unwrap(), sandbox.image_id().unwrap())
    };
    let ours = (support::sandbox().image_tag().unwrap(), support::sandbox().image_id().unwrap());
    assert_eq!(names("FROM node", "a"), ours);
    let (changed, other_worker) = (names("LABEL pipeline.sandbox=1", "a"), names("LABEL pipeline.sandbox=1", "b"));
    assert!(changed.0 != ours.0 && changed.0 == other_worker.0 && changed.1 != other_worker.1);
}

#[test]
fn doctor_reports_the_tools_or_that_docker_is_missing() {
    let folder = tempfile::tempdir().unwrap();
    let (code, document) = support::pipeline_json(folder.path(), &["doctor", "--build"]);
    assert!(code == 0 && document.to_string().contains("KiCad 10."), "{document}");

    let nowhere = format!("unix://{}/no.sock", folder.path().display());
    let output = support::pipeline(folder.path()).arg("doctor").env("DOCKER_HOST", nowhere).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).contains("cannot reach Docker"));
}
