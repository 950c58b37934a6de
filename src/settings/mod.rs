//! Settings: defaults, then the user's file, then the working folder's, then `PIPELINE_*` variables.

mod batch;

use std::path::{Path, PathBuf};

use config::{Config, Environment, File, FileFormat};
use serde::Deserialize;

pub use batch::Batch;

use crate::assets::{Assets, SETTINGS_FILE};
use crate::progress::Progress;
use crate::{Error, Result, board, files, model, sandbox};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The folder whose `pipeline.toml`, `agents/`, `prompts/`, `docker/` and `data/` files replace ours.
    /// Without it, the working folder's graph, agents and prompts do.
    pub overrides: Option<PathBuf>,
    /// Where the catalog's index and other results that can be made again are kept.
    pub cache: Option<PathBuf>,
    pub model: model::Settings,
    pub sandbox: sandbox::Settings,
    pub catalog: Catalog,
    pub layout: board::Settings,
    pub batch: Batch,
    #[serde(skip)]
    pub folder: PathBuf,
}

/// The `[catalog]` table.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Catalog {
    /// The user's own libraries: `.kicad_sym` files, `.pretty` folders, or folders that hold them.
    pub libraries: Vec<PathBuf>,
}

impl Settings {
    pub fn load(folder: &Path) -> Result<Self> {
        let personal = dirs::config_dir().map(|config| config.join("pipeline").join(SETTINGS_FILE));
        let (mut builder, mut local) = (Config::builder(), Self::default());
        for path in personal.into_iter().chain([folder.join(SETTINGS_FILE)]).filter(|path| path.exists()) {
            let text = files::read_text(&path, 1 << 20)?;
            // Parsed alone first, so that a mistake is reported with its file and line.
            let parsed = toml::from_str::<Self>(&text).map_err(|cause| Error::reading(&path, cause))?;
            if path.parent() == Some(folder) {
                local = parsed;
            }
            builder = builder.add_source(File::from_str(&text, FileFormat::Toml));
        }
        // Other tools set PIPELINE_ID and the like, so only variables that name a setting count.
        let ours = |name: &str| name.contains("__") || ["PIPELINE_OVERRIDES", "PIPELINE_CACHE"].contains(&name);
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, _)| ours(name));
        let environment = Environment::with_prefix("PIPELINE").prefix_separator("_").separator("__");
        let mut settings: Self = builder
            .add_source(environment.source(Some(variables.collect())))
            .build()
            .and_then(Config::try_deserialize)
            .map_err(|cause| Error::Input(format!("a PIPELINE_* variable is wrong: {cause}")))?;
        settings.model.distrust(&local.model);
        settings.folder = folder.to_owned();
        Ok(settings)
    }

    pub fn assets(&self) -> Assets {
        match &self.overrides {
            None if self.folder != Path::new("") => Assets::in_working_folder(self.folder.clone()),
            named => Assets::new(named.clone()),
        }
    }

    /// A container of its own, which starts on first use.
    pub fn sandbox(&self, progress: &Progress) -> sandbox::Sandbox {
        sandbox::Sandbox::new(&self.sandbox, self.assets(), progress.clone())
    }

    pub fn cache_folder(&self) -> PathBuf {
        self.cache.clone().unwrap_or_else(|| dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("pipeline"))
    }
}
