//! The MCP server. `docs/mcp.md` describes it.

mod call;
mod folder;
mod tools;
mod work;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::model::Spec;
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::session::Services;
use crate::settings::Settings;
use crate::{Error, Result};
use folder::Folder;
use tools::Call;

const INSTRUCTIONS: &str = "Designs, checks and changes KiCad projects, and proves each result. Change a design with \
`do`, never by editing KiCad's files. Every result has a `status`: ok, failed (the design has errors; read `findings`), \
refused (the request cannot be met), error (the call could not be carried out) or waiting. While a result is waiting, \
you are the model: do what its `request_text` asks and pass the JSON to `answer`, until the status is another.";

#[derive(Clone)]
pub struct Server {
    folder: Folder,
    services: Services,
    /// `handoff` where the settings name no model at all, so that the record keeps the choice.
    model: Option<Spec>,
}

impl Server {
    /// Serves the folder from which `settings` were loaded.
    pub fn new(mut settings: Settings) -> Result<Self> {
        let models = &mut settings.model;
        let is_chosen = models.default.is_some() || !models.roles.is_empty() || !models.agents.is_empty();
        // A key that the host happens to pass on is no decision to spend it.
        models.default.get_or_insert(Spec::Handoff);
        Ok(Self {
            folder: Folder::new(&settings.folder)?,
            services: Services::new(settings, Progress::default())?,
            model: (!is_chosen).then_some(Spec::Handoff),
        })
    }

    /// Returns when the host closes standard input.
    pub async fn serve_stdio(self) -> Result<()> {
        match self.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| Error::Environment(cause.to_string())),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(Error::Input(format!("the host does not speak MCP: {cause}"))),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("pipeline", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if tools::all().iter().all(|tool| tool.name != request.name) {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None));
        }
        let outcome = match Call::parse(&request.name, request.arguments.unwrap_or_default()) {
            Ok(call) => work::perform(self.clone(), call, &context).await,
            Err(error) => Outcome::from(error),
        };
        // A design that fails its check is an answer, and no fault of the call.
        let result = match outcome.status() {
            "error" => CallToolResult::structured_error(outcome.to_json()),
            _ => CallToolResult::structured(outcome.to_json()),
        };
        Ok(result.into())
    }
}
