//! Choosing each agent's model, and seeing one exchange through retries, limits and budgets.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::budget::{Budget, Quote};
use super::chat::{self, Chat};
use super::endpoint::Endpoint;
use super::exchange::{Completion, Reply, Request, Usage};
use super::failure::{Failure, Kind};
use super::limits::Limits;
use super::login::Program;
use super::prices::PriceList;
use super::responses::Responses;
use super::settings::Settings;
use super::spec::{CHOICES, Spec};
use super::variables::{Keys, OPENAI_KEY, Variables};
use crate::assets::Assets;
use crate::circuit::Finding;
use crate::progress::Progress;
use crate::{Error, Result};

const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// A provider that asks for a longer wait is better left, and the run resumed later.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

/// Clones are cheap and share their connections and [`Limits`].
#[derive(Clone)]
pub struct Models {
    setup: Arc<Setup>,
    limits: Limits,
    progress: Progress,
}

struct Setup {
    choice: Choice,
    back_ends: BTreeMap<Spec, BackEnd>,
    prices: PriceList,
    keys: Keys,
    timeout: Duration,
    retries: u32,
    first_backoff: Duration,
}

struct Choice {
    default: Spec,
    roles: BTreeMap<String, Spec>,
    agents: BTreeMap<String, Spec>,
}

impl Choice {
    fn new(settings: &Settings, chosen: Option<Spec>, prices: &PriceList) -> Option<Self> {
        if let Some(default) = chosen {
            return Some(Self { default, roles: BTreeMap::new(), agents: BTreeMap::new() });
        }
        let by_key = || settings.variables.get(OPENAI_KEY).map(|_| prices.default_model());
        let default = settings.default.clone().or_else(by_key)?;
        Some(Self { default, roles: settings.roles.clone(), agents: settings.agents.clone() })
    }

    fn specs(&self) -> impl Iterator<Item = &Spec> {
        [&self.default].into_iter().chain(self.roles.values()).chain(self.agents.values()).unique()
    }
}

enum BackEnd {
    Responses(Responses),
    Chat(Chat),
    Program(Program),
}

impl BackEnd {
    /// `None` for the specs that call nobody.
    fn open(spec: &Spec, settings: &Settings) -> Result<Option<Self>> {
        Ok(Some(match spec {
            Spec::OpenAi(model) => Self::Responses(Responses {
                endpoint: Endpoint::openai(model, &settings.variables)?,
                model: model.clone(),
                reasoning_effort: settings.reasoning_effort.clone(),
            }),
            Spec::Compat(name) => {
                let endpoint = settings.endpoints.get(name).unwrap_or(&settings.compat);
                Self::Chat(Chat {
                    endpoint: Endpoint::compat(name, endpoint, &settings.variables)?,
                    model: endpoint.model.as_ref().unwrap_or(name).clone(),
                    response_format: endpoint.response_format,
                    max_output_tokens: endpoint.max_output_tokens,
                })
            }
            Spec::Login(login, model) => {
                Self::Program(Program::find(*login, model.clone(), settings, split_keys(settings).1)?)
            }
            Spec::Handoff | Spec::Recorded => return Ok(None),
        }))
    }

    async fn ask(&self, request: &Request) -> Result<Completion, Failure> {
        match self {
            Self::Responses(responses) => responses.ask(request).await,
            Self::Chat(chat) => chat.ask(request).await,
            Self::Program(program) => program.ask(request).await,
        }
    }
}

impl Models {
    /// `chosen` is `--model`. Fails now, before any work, if a model that may be asked lacks its key
    /// or its program.
    pub fn new(settings: &Settings, assets: &Assets, chosen: Option<Spec>, limits: Limits) -> Result<Self> {
        let prices = PriceList::load(assets, &settings.prices)?;
        let choice = Choice::new(settings, chosen, &prices).ok_or_else(|| Error::Environment(no_choice()))?;
        let (timeout, first_backoff) = waits(settings)?;
        let mut back_ends = BTreeMap::new();
        for spec in choice.specs() {
            back_ends.extend(BackEnd::open(spec, settings)?.map(|back_end| (spec.clone(), back_end)));
        }
        let setup = Setup {
            choice,
            back_ends,
            prices,
            keys: split_keys(settings).0,
            timeout,
            retries: settings.retries,
            first_backoff,
        };
        Ok(Self { setup: Arc::new(setup), limits, progress: Progress::default() })
    }

    /// Retries are announced to `progress`.
    pub fn with_progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    pub fn spec_for(&self, agent: &str, role: &str) -> Spec {
        let Choice { default, roles, agents } = &self.setup.choice;
        agents.get(agent).or(roles.get(role)).unwrap_or(default).clone()
    }

    /// One exchange, tried again while the provider fails in passing, and charged to `budget`.
    /// The reply may still be cut off, refused or invalid: see [`parse_answer`](super::parse_answer).
    pub async fn complete(&self, request: &Request, budget: &Budget) -> Result<Reply> {
        let Self { setup, limits, .. } = self;
        let spec = self.spec_for(&request.agent, &request.role);
        let back_end = setup.back_ends.get(&spec).ok_or_else(|| {
            Error::Input(format!("{spec} calls no model, so it cannot answer {} here", request.agent))
        })?;
        let (price, prompt_bytes) = (setup.prices.get(&spec), request.prompt_bytes());
        let quote = Quote::new(prompt_bytes, request.max_output_tokens, price);
        let own = limits.unless_stopped(budget.reserve(quote)).await?;
        let _own = own.map_err(|cap| Error::Environment(format!("the run's {cap}")))?;
        let shared = limits.unless_stopped(limits.budget().reserve(quote)).await?;
        let _shared = shared.map_err(|cap| limits.stop(format!("the batch's {cap}")))?;

        let completion = self.ask_with_retries(&spec, back_end, request).await?;
        let usage = completion.usage.unwrap_or_else(|| Usage::estimate(prompt_bytes, completion.text.len()));
        let dollars = completion.dollars.or(price.map(|price| price.of(usage)));
        budget.charge(usage, dollars);
        limits.budget().charge(usage, dollars);
        if matches!(back_end, BackEnd::Chat(_)) && chat::prompt_was_cut(prompt_bytes, usage.input) {
            return Err(Error::Environment(format!(
                "{spec} read only {} tokens of a prompt of about {}; give the server a longer context \
                 (for Ollama, set OLLAMA_CONTEXT_LENGTH)",
                usage.input,
                Usage::estimate(prompt_bytes, 0).input
            )));
        }
        let text = setup.keys.scrub(&completion.text);
        Ok(Reply { text, ending: completion.ending, usage, dollars, model: spec.to_string() })
    }

    async fn ask_with_retries(&self, spec: &Spec, back_end: &BackEnd, request: &Request) -> Result<Completion> {
        let Self { setup, limits, progress } = self;
        let (mut tries, mut timeouts, mut backoff) = (0, 0, setup.first_backoff);
        loop {
            let turn = limits.unless_stopped(limits.turn()).await?;
            let failure = match tokio::time::timeout(setup.timeout, back_end.ask(request)).await {
                Ok(Ok(completion)) => return Ok(completion),
                Ok(Err(failure)) => failure,
                Err(_) => Failure::new(
                    Kind::TimedOut,
                    format!("no answer within {} s (model.timeout_seconds)", setup.timeout.as_secs_f64()),
                ),
            };
            tries += 1;
            let message = format!("{spec}: {}", setup.keys.quote(&failure.message));
            // The jitter comes on top of Retry-After, so that those told the same time do not return together.
            let wait = failure.retry_after.unwrap_or(backoff / 2);
            if wait > LONGEST_RETRY_AFTER && matches!(failure.kind, Kind::RateLimited | Kind::Transient) {
                return Err(Error::Environment(format!("{message} (it asks for a wait of {} s)", wait.as_secs())));
            }
            match failure.kind {
                Kind::Quota => return Err(limits.stop(format!("the quota is used up. {message}"))),
                Kind::Unauthorized | Kind::Permanent => return Err(Error::Environment(message)),
                Kind::RateLimited => limits.rate_limited(turn.number, wait).await,
                Kind::TimedOut => timeouts += 1,
                Kind::Transient => {}
            }
            drop(turn);
            // The provider may bill a call that we gave up on, so that is repeated only once.
            if tries > setup.retries || timeouts > 1 {
                return Err(Error::Environment(format!("{message} (gave up after try {tries})")));
            }
            let wait = wait + (backoff / 2).mul_f64(fastrand::f64());
            progress.detail(format!("{message}; trying again in {:.1} s", wait.as_secs_f64()));
            limits.unless_stopped(tokio::time::sleep(wait)).await?;
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
        }
    }
}

/// What `doctor` says about models. Calls nobody and starts no program.
pub fn diagnose(settings: &Settings) -> Vec<Finding> {
    let checked = Limits::new(settings, Some(settings.max_cost))
        .and_then(|_| waits(settings))
        .and_then(|_| PriceList::load(&Assets::default(), &settings.prices));
    let prices = match checked {
        Ok(prices) => prices,
        Err(error) => return vec![Finding::error("model-settings", error.to_string())],
    };
    let Some(choice) = Choice::new(settings, None, &prices) else {
        let message = format!("no model is chosen and {OPENAI_KEY} is not set, so a run needs --model");
        return vec![Finding::warning("model-not-chosen", message).fix(format!("choose one of:\n{CHOICES}"))];
    };
    let describe = |spec: &Spec| match BackEnd::open(spec, settings) {
        Err(error) => Finding::error("model-unusable", error.to_string()),
        Ok(Some(BackEnd::Responses(_) | BackEnd::Chat(_))) if prices.get(spec).is_none() => {
            let message =
                format!("{spec} has no known price, so only the cap of {} tokens bounds a run", settings.max_tokens);
            Finding::warning("model-price-unknown", message).fix("add it under [model.prices] in the settings")
        }
        Ok(_) => Finding::note("model-ready", format!("{spec} is set up; it was not called")),
    };
    choice.specs().map(|spec| describe(spec).subject(spec.to_string())).collect()
}

fn no_choice() -> String {
    format!("no model is chosen. Set {OPENAI_KEY}, or pass --model with one of:\n{CHOICES}")
}

fn split_keys(settings: &Settings) -> (Keys, Variables) {
    settings.variables.split_keys(&settings.key_variables().collect_vec())
}

/// The timeout and the first backoff.
fn waits(settings: &Settings) -> Result<(Duration, Duration)> {
    let seconds = |setting: &str, value: f64| {
        let span = Duration::try_from_secs_f64(value).ok().filter(|span| !span.is_zero());
        span.ok_or_else(|| Error::Input(format!("model.{setting} must be more than zero, not {value}")))
    };
    let backoff = seconds("retry_seconds", settings.retry_seconds)?.min(LONGEST_BACKOFF);
    Ok((seconds("timeout_seconds", settings.timeout_seconds)?, backoff))
}
