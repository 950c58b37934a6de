//! What `doctor` says about Docker and the image.

use super::{Engine, Job, Sandbox};
use crate::Result;
use crate::circuit::Finding;

const ENOUGH_MEMORY: u64 = 2 << 30;
const VERSIONS: &str = r#"set -e
kicad=$(kicad-cli version); spice=$(ngspice --version | grep -om1 'ngspice-[0-9.]*')
echo "KiCad $kicad, $(basename /opt/skidl/skidl-*.dist-info .dist-info) and $spice""#;

impl Sandbox {
    /// Notes for what works, errors for what does not. The image is built only if `build` says so.
    pub async fn diagnose(&self, build: bool) -> Vec<Finding> {
        let engine = match Engine::describe().await {
            Ok(engine) => engine,
            Err(error) => return vec![Finding::error("docker-unreachable", error.to_string())],
        };
        let Engine { version, architecture, cpus, memory_bytes } = engine;
        let size = format!("{cpus} processors and {:.1} GiB", memory_bytes as f64 / f64::from(1 << 30));
        let mut findings =
            vec![Finding::note("docker-ready", format!("Docker {version} on {architecture}, with {size}"))];
        if memory_bytes < ENOUGH_MEMORY {
            let finding = Finding::warning("docker-small", "Docker has less than 2 GiB, too little for a large board");
            findings.push(finding.fix("give it more memory; in Docker Desktop that is under Settings, Resources"));
        }
        findings.push(
            self.try_image(build).await.unwrap_or_else(|error| Finding::error("image-broken", error.to_string())),
        );
        findings
    }

    async fn try_image(&self, build: bool) -> Result<Finding> {
        let tag = self.image_tag()?;
        if !build && !self.has_image().await? {
            let finding = Finding::warning("image-missing", format!("{tag} is not built yet; first use builds it"));
            return Ok(finding.fix("run `pipeline doctor --build` to do it now; it takes a few minutes and 3 GB"));
        }
        self.warm_up().await?;
        let output = self.run(Job::new(["sh", "-c", VERSIONS])).await?;
        Ok(if output.succeeded() {
            Finding::note("image-ready", format!("{tag} runs {}", output.stdout.trim()))
        } else {
            let finding =
                Finding::error("image-broken", format!("the tools in {tag} do not run: {}", output.complaint()));
            finding.fix(format!("run `docker rmi {tag}`, then `pipeline doctor --build`"))
        })
    }
}
