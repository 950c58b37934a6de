//! The image: what it is made from, and making it.

use std::collections::{HashMap, VecDeque};
use std::process::Stdio;

use bollard::Docker;
use bollard::query_parameters::{BuildImageOptionsBuilder, CreateImageOptionsBuilder};
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use tokio_util::io::ReaderStream;

use super::Settings;
use super::engine::{failed, root_cause};
use crate::assets::Assets;
use crate::files::{self, Files};
use crate::progress::Progress;
use crate::{Error, Result};

/// Marks our Dockerfile, our images and our containers.
pub const LABEL: &str = "pipeline.sandbox";
const LOCAL_BASE: &str = "pipeline-base:trixie";

/// The files of `docker/`.
pub struct Recipe {
    context: Files,
    pub worker: String,
    pub driver: Files,
}

impl Recipe {
    pub fn load(assets: &Assets) -> Result<Self> {
        // Many repositories have a `docker/` of their own, which is no override of ours.
        let built_in = Assets::default();
        let overrides_us = assets.text("docker/Dockerfile").is_ok_and(|text| text.contains(LABEL))
            && assets.overridden("docker/Dockerfile").is_some();
        let assets = if overrides_us { assets } else { &built_in };
        let read = |folder: &str| -> Result<Files> {
            let file = |path: String| Ok((path[folder.len() + 1..].to_owned(), assets.text(&path)?.into_bytes()));
            let visible = assets.list(folder).into_iter().filter(|path| !path.contains("/."));
            visible.map(file).collect::<Result<_>>().map(Files)
        };
        let mut context = read("docker")?;
        context.0.remove("worker.py");
        Ok(Self { context, worker: assets.text("docker/worker.py")?, driver: read("docker/driver")? })
    }

    pub fn tag(&self) -> String {
        format!("pipeline-sandbox:{}", &digest(&self.context)[..12])
    }

    pub fn id(&self) -> String {
        files::hash([digest(&self.context), files::hash(&self.worker), digest(&self.driver)].concat())
    }

    pub async fn build(&self, docker: &Docker, settings: &Settings, progress: &Progress) -> Result<()> {
        let tag = self.tag();
        if exists(docker, &tag).await? {
            return Ok(());
        }
        progress.notice("Building the image with KiCad, SKiDL and ngspice. This happens once and takes a few minutes.");
        let _turn = wait_for_other_builds().await;
        if exists(docker, &tag).await? {
            return Ok(());
        }
        let mut arguments = HashMap::from([("BASE".to_owned(), base(docker, settings, progress).await?)]);
        let proxies = ["http_proxy", "https_proxy", "no_proxy"].map(|name| [name.to_owned(), name.to_uppercase()]);
        arguments
            .extend(proxies.concat().into_iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?))));
        let options = BuildImageOptionsBuilder::new().t(&tag).rm(true).forcerm(true).networkmode("host");
        let archive = self.archive().map_err(|cause| Error::Environment(format!("cannot pack docker/: {cause}")))?;
        let mut log =
            docker.build_image(options.buildargs(&arguments).build(), None, Some(bollard::body_full(archive.into())));
        let mut recent = VecDeque::new();
        while let Some(step) = log.next().await {
            let step = step.map_err(|cause| {
                let said = recent.iter().join("\n");
                Error::Environment(format!("Docker could not build {tag}: {}\n{said}", root_cause(&cause)))
            })?;
            for line in step.stream.unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty()) {
                let line: String = line.chars().filter(|letter| !letter.is_control()).take(200).collect();
                progress.detail(format!("image: {line}"));
                recent.push_back(line);
                recent.drain(..recent.len().saturating_sub(12));
            }
        }
        Ok(())
    }

    fn archive(&self) -> std::io::Result<Vec<u8>> {
        let bundle = ["PIP_CERT", "SSL_CERT_FILE"].iter().find_map(|name| std::fs::read(std::env::var_os(name)?).ok());
        let bundle = certificates(&bundle.unwrap_or_default());
        let mut archive = tar::Builder::new(Vec::new());
        for (path, content) in self.context.iter().chain([("host.pem", bundle.as_bytes())]) {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o644);
            archive.append_data(&mut header, path, content)?;
        }
        archive.into_inner()
    }
}

/// Only the certificates of a PEM file, which may also hold a private key.
fn certificates(pem: &[u8]) -> String {
    let pem = String::from_utf8_lossy(pem);
    let blocks = pem.split("-----BEGIN CERTIFICATE-----").skip(1);
    let bodies = blocks.filter_map(|block| Some(block.split_once("-----END CERTIFICATE-----")?.0));
    bodies.map(|body| format!("-----BEGIN CERTIFICATE-----{body}-----END CERTIFICATE-----\n")).join("")
}

fn digest(files: &Files) -> String {
    files::hash(files.iter().map(|(path, content)| format!("{path} {}", files::hash(content))).join("\n"))
}

pub async fn exists(docker: &Docker, tag: &str) -> Result<bool> {
    match docker.inspect_image(tag, None::<bollard::query_parameters::InspectImageOptions>).await {
        Ok(_) => Ok(true),
        Err(bollard::errors::Error::DockerResponseServerError { status_code: 404, .. }) => Ok(false),
        Err(cause) => Err(failed("look for the image")(cause)),
    }
}

/// Two builds at once would only waste time, so a lock that cannot be had is no error.
async fn wait_for_other_builds() -> Option<std::fs::File> {
    let lock = || files::lock(&std::env::temp_dir().join("pipeline-image.lock")).ok();
    tokio::task::spawn_blocking(lock).await.ok()?
}

async fn base(docker: &Docker, settings: &Settings, progress: &Progress) -> Result<String> {
    let wanted = settings.base_image.as_str();
    if !wanted.is_empty() && exists(docker, wanted).await? {
        return Ok(wanted.into());
    }
    let chosen = !wanted.is_empty() && wanted != Settings::default().base_image;
    if !chosen && exists(docker, LOCAL_BASE).await? {
        return Ok(LOCAL_BASE.into());
    }
    let mut why = "no base image is set".to_owned();
    if !wanted.is_empty() {
        progress.detail(format!("image: pulling {wanted}"));
        let pull = docker.create_image(Some(CreateImageOptionsBuilder::new().from_image(wanted).build()), None, None);
        match pull.try_collect::<Vec<_>>().await {
            Ok(_) => return Ok(wanted.into()),
            Err(cause) => why = format!("{wanted} cannot be pulled ({})", root_cause(&cause)),
        }
    }
    progress.notice(format!("Making the base from Debian's packages, because {why}."));
    let mmdebstrap = which::which("mmdebstrap").map_err(|_| {
        Error::Environment(format!(
            "{why}. Install mmdebstrap, which makes a base from Debian's packages, \
             or set sandbox.base_image to a Debian 13 image that Docker can reach"
        ))
    })?;
    bootstrap(docker, &mmdebstrap).await?;
    Ok(LOCAL_BASE.into())
}

async fn bootstrap(docker: &Docker, mmdebstrap: &std::path::Path) -> Result<()> {
    let broke =
        |cause: &dyn std::fmt::Display| Error::Environment(format!("mmdebstrap could not make the base: {cause}"));
    // Through a file, so that a failed run cannot leave half a system under the base's name.
    let root = tempfile::tempfile().map_err(|cause| broke(&cause))?;
    let mut command = tokio::process::Command::new(mmdebstrap);
    command.args(["--variant=apt", "trixie", "-"]).stdin(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true);
    let run = async {
        let output = command.stdout(root.try_clone()?).spawn()?.wait_with_output().await?;
        std::io::Seek::rewind(&mut &root).map(|()| output)
    };
    let output = run.await.map_err(|cause| broke(&cause))?;
    if !output.status.success() {
        return Err(broke(&String::from_utf8_lossy(&output.stderr).lines().tail(8).join("\n")));
    }
    let body = bollard::body_try_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(root), 1 << 20));
    let options = CreateImageOptionsBuilder::new().from_src("-").repo(LOCAL_BASE).build();
    docker
        .create_image(Some(options), Some(body), None)
        .try_collect::<Vec<_>>()
        .await
        .map_err(failed("import the base"))?;
    Ok(())
}
