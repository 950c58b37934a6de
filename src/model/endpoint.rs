//! A provider's HTTP endpoint: which key may go to it, and the transport under async-openai.

use std::net::IpAddr;

use async_openai::Client;
use async_openai::config::OpenAIConfig;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use itertools::Itertools;
use reqwest::Url;
use serde::de::IgnoredAny;

use super::exchange::MAX_REPLY_BYTES;
use super::failure::{Failure, Kind};
use super::settings::EndpointSettings;
use super::variables::{OPENAI_KEY, OPENAI_KEYS, Variables};
use crate::{Error, Result};

const OPENAI_URL: &str = "https://api.openai.com/v1";
/// A variable with this prefix was set for us, so a working folder's settings may name it.
const OUR_KEYS: &str = "PIPELINE_KEY";

pub(super) struct Endpoint {
    client: Client<OpenAIConfig>,
    key_variable: Option<String>,
}

impl Endpoint {
    pub fn openai(model: &str, variables: &Variables) -> Result<Self> {
        let mut headers = authorization(model, OPENAI_KEY, variables)?;
        for (header, variable) in [("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")] {
            if let Some(value) = variables.get(variable) {
                headers.insert(HeaderName::from_static(header), header_value(variable, value)?);
            }
        }
        Self::new(&openai_url(variables)?, headers, Some(OPENAI_KEY))
    }

    pub fn compat(name: &str, settings: &EndpointSettings, variables: &Variables) -> Result<Self> {
        let model = format!("compat:{name}");
        let url = settings.base_url.as_deref().ok_or_else(|| {
            Error::Input(format!(
                "{model} needs a base URL. Set PIPELINE_MODEL__COMPAT__BASE_URL, or put this in {}:\n\
                 [model.compat]\nbase_url = \"http://localhost:11434/v1\"",
                crate::assets::SETTINGS_FILE
            ))
        })?;
        let url = parse_url(&format!("the base URL of {model}"), url)?;
        let Some(variable) = settings.key_variable.as_deref().filter(|variable| !variable.is_empty()) else {
            return Self::new(&url, HeaderMap::new(), None);
        };
        check_key_may_go(&model, variable, &url, settings.from_folder, variables)?;
        Self::new(&url, authorization(&model, variable, variables)?, Some(variable))
    }

    fn new(url: &Url, headers: HeaderMap, key_variable: Option<&str>) -> Result<Self> {
        // A redirect would carry the prompt to a host that the user never named.
        let mut builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(std::time::Duration::from_secs(20));
        if is_loopback(url) {
            builder = builder.no_proxy();
            if url.scheme() == "http" {
                builder = builder.tls_certs_only([]);
            }
        }
        let http =
            builder.build().map_err(|cause| Error::Environment(format!("cannot set up HTTP: {}", causes(&cause))))?;
        // The library would fill these from the environment, whatever the host.
        let config = OpenAIConfig::new().with_api_key("").with_org_id("").with_project_id("");
        let client = Client::build(http.clone(), config.with_api_base(url.as_str().trim_end_matches('/')));
        let transport = tower::service_fn(move |factory: HttpRequestFactory| {
            let (http, headers) = (http.clone(), headers.clone());
            async move {
                let mut request = factory.build().await?;
                request.headers_mut().remove(AUTHORIZATION);
                request.headers_mut().extend(headers);
                send(&http, request).await.map_err(|failure| OpenAIError::Boxed(Box::new(failure)))
            }
        });
        Ok(Self { client: client.with_http_service(transport), key_variable: key_variable.map(str::to_owned) })
    }

    pub fn client(&self) -> &Client<OpenAIConfig> {
        &self.client
    }

    pub fn failure(&self, error: OpenAIError) -> Failure {
        let ours = if let OpenAIError::Boxed(inner) = &error { inner.downcast_ref::<Failure>() } else { None };
        match (ours, &self.key_variable) {
            // The provider's words are left out, because they repeat part of the key.
            (Some(Failure { kind: Kind::Unauthorized, .. }), Some(variable)) => Failure::new(
                Kind::Unauthorized,
                format!("the provider rejected the key in {variable} (HTTP 401); set it to a valid key"),
            ),
            (Some(Failure { kind: Kind::Unauthorized, .. }), None) => Failure::new(
                Kind::Unauthorized,
                "the endpoint wants a key (HTTP 401); name the variable that holds it as key_variable in the settings",
            ),
            (Some(failure), _) => failure.clone(),
            (None, _) => Failure::new(Kind::Permanent, error.to_string()),
        }
    }
}

/// Hands the library only bounded, successful JSON: it loses the status of an error that it cannot
/// parse, and logs such bodies whole.
async fn send(http: &reqwest::Client, request: reqwest::Request) -> Result<reqwest::Response, Failure> {
    let url = request.url().clone();
    let broken = |cause: reqwest::Error| {
        Failure::new(Kind::Transient, format!("no answer from {url}: {}", causes(&cause.without_url())))
    };
    let mut response = http.execute(request).await.map_err(broken)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        if body.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(Failure::new(Kind::Permanent, format!("{url} sent more than {} MiB", MAX_REPLY_BYTES >> 20)));
        }
        body.extend_from_slice(&chunk);
    }
    let body = String::from_utf8_lossy(&body).into_owned();
    if !response.status().is_success() {
        return Err(Failure::from_response(response.status(), response.headers(), &body));
    }
    if serde_json::from_str::<IgnoredAny>(&body).is_err() {
        return Err(Failure::new(Kind::Transient, format!("{url} did not answer with JSON: {body}")));
    }
    Ok(http::Response::new(body).into())
}

fn check_key_may_go(model: &str, variable: &str, url: &Url, from_folder: bool, variables: &Variables) -> Result<()> {
    let looks_like_a_key = variable.len() > 30 && variable.contains(char::is_lowercase);
    if looks_like_a_key || !variable.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
        return Err(Error::Input(format!("key_variable of {model} must be a variable's name, not the key itself")));
    }
    let host = url.host_str().unwrap_or_default();
    let is_openais = OPENAI_KEYS.iter().any(|name| {
        name.eq_ignore_ascii_case(variable)
            || variables.get(name).is_some_and(|key| variables.get(variable) == Some(key))
    });
    if is_openais && url.origin() != openai_url(variables)?.origin() {
        return Err(Error::Input(format!(
            "{model} would send OpenAI's key, in {variable}, to {host}; give that endpoint a key of its own"
        )));
    }
    if from_folder && !is_loopback(url) && !variable.starts_with(OUR_KEYS) {
        return Err(Error::Input(format!(
            "this folder's {} would send {variable} to {host}. If you want that, move the endpoint to your \
             personal settings, or keep the key in a variable whose name starts with {OUR_KEYS}",
            crate::assets::SETTINGS_FILE
        )));
    }
    Ok(())
}

fn authorization(model: &str, variable: &str, variables: &Variables) -> Result<HeaderMap> {
    let key = variables.get(variable).ok_or_else(|| {
        Error::Environment(format!("{model} needs a key: set {variable}, or choose --model handoff, which needs none"))
    })?;
    Ok(HeaderMap::from_iter([(AUTHORIZATION, header_value(variable, &format!("Bearer {key}"))?)]))
}

fn header_value(variable: &str, text: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text).map_err(|_| {
        Error::Environment(format!("{variable} holds a line break or a control character; set it again"))
    })?;
    value.set_sensitive(true);
    Ok(value)
}

fn openai_url(variables: &Variables) -> Result<Url> {
    parse_url("OPENAI_BASE_URL", variables.get("OPENAI_BASE_URL").unwrap_or(OPENAI_URL))
}

/// The error does not repeat `text`, which may hold a password.
fn parse_url(what: &str, text: &str) -> Result<Url> {
    let is_plain = |url: &Url| {
        ["http", "https"].contains(&url.scheme())
            && url.username().is_empty()
            && [url.password(), url.query(), url.fragment()] == [None; 3]
    };
    let base = text.trim().trim_end_matches('/').trim_end_matches("/chat/completions");
    Url::parse(base).ok().filter(is_plain).ok_or_else(|| {
        Error::Input(format!("{what} must look like https://host/v1, with no user name, password or query"))
    })
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).join(": ")
}
