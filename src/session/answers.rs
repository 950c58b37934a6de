//! Where a stage's answers come from: the record first, and only then a model, a recording or the user.

use std::collections::BTreeMap;
use std::time::Instant;

use futures::future::BoxFuture;
use parking_lot::Mutex;

use super::Session;
use crate::agent::{Agent, Question, Respondent};
use crate::model::{Budget, Models, Recording, Reply, Request, Spec, handoff};
use crate::progress::Event;
use crate::record::{Blob, Call, Entry, FOLDER, Pending, Reuse};
use crate::{Error, Result, files};

/// In the record's folder, with the recording beside it, so that a moved run still finds its answers.
pub const BRIEF_FILE: &str = "brief.md";

pub struct Answers {
    /// `None` in a replay.
    pub models: Option<Models>,
    pub budget: Budget,
    /// Calls so far, by stage.
    sequences: Mutex<BTreeMap<String, u32>>,
    pending: Mutex<Vec<Pending>>,
}

impl Answers {
    pub fn new(models: Option<Models>, budget: Budget) -> Self {
        Self { models, budget, sequences: Mutex::default(), pending: Mutex::default() }
    }

    /// The `handoff` requests that were written.
    pub fn pending(&self) -> Vec<Pending> {
        self.pending.lock().clone()
    }
}

/// The calls of one step.
pub struct Exchanges<'a> {
    session: &'a Session,
    stage: &'a str,
    /// Each call's position in the journal, and the time that it once took if it came from there.
    made: Mutex<Vec<(usize, u64)>>,
}

impl<'a> Exchanges<'a> {
    pub fn new(session: &'a Session, stage: &'a str) -> Self {
        Self { session, stage, made: Mutex::default() }
    }

    /// The calls' positions, and the milliseconds that the record saved.
    pub fn finish(&self) -> (Vec<usize>, u64) {
        let made = self.made.lock();
        (made.iter().map(|(position, _)| *position).collect(), made.iter().map(|(_, millis)| millis).sum())
    }

    /// What the user types in reply to `text`; empty when they have nothing to add.
    pub async fn ask_user(&self, text: String) -> Result<String> {
        let sequence = self.next_sequence(&format!("{}/{}", self.stage, Call::USER))?;
        let question =
            Question { instructions: format!("Round {sequence}"), input: text, schema: serde_json::Value::Null };
        let request = self.session.record.store.put(&question)?;
        if let Some(reply) = self.recall(Call::USER, sequence, &request, Some(Call::USER))? {
            return Ok(reply.text);
        }
        let user = self.session.services.user.clone();
        let user = user.ok_or_else(|| Error::Input("this run is interactive; resume it from a terminal".into()))?;
        let typed = tokio::task::spawn_blocking(move || user(&question.input)).await.ok().flatten().unwrap_or_default();
        let reply = Reply::given(typed.trim(), Call::USER);
        let (agent, back_end) = (Call::USER.to_owned(), Call::USER.to_owned());
        self.keep(Call { stage: self.stage.to_owned(), sequence, agent, request, back_end, reply, millis: 0 })
            .map(|reply| reply.text)
    }

    fn answers(&self) -> Result<&'a Answers> {
        self.session.answers.as_ref().ok_or_else(|| Error::Input(format!("`{}` needs a model", self.stage)))
    }

    fn next_sequence(&self, counter: &str) -> Result<u32> {
        let mut sequences = self.answers()?.sequences.lock();
        Ok(*sequences.entry(counter.to_owned()).and_modify(|count| *count += 1).or_insert(1))
    }

    fn recall(&self, agent: &str, sequence: u32, request: &Blob, back_end: Option<&str>) -> Result<Option<Reply>> {
        let is_reusable = |call: &Call, this_run: bool| match &self.session.manifest.reuse {
            _ if this_run => true,
            Reuse::Unchanged => Some(call.back_end.as_str()) == back_end,
            Reuse::Except { run_again, ask_again } => !(*ask_again && run_again.contains(&call.stage)),
            Reuse::Tools | Reuse::Answers => false,
        };
        let found = match &self.session.original {
            Some(original) if self.session.manifest.reuse == Reuse::Answers => {
                let steps = original.steps_of(self.stage);
                let mut calls = steps.flat_map(|step| step.calls.iter().copied().zip(original.calls_of(step)));
                let found = calls.find(|(_, call)| call.agent == agent && call.sequence == sequence);
                let missing =
                    || format!("the replay went another way: the record has no answer {sequence} for `{}`", self.stage);
                let (position, call) =
                    found.ok_or_else(|| Error::Failed { message: missing(), findings: Vec::new() })?;
                Some((position, call.clone()))
            }
            _ => self.session.record.find(|position, entry, this_run| match entry {
                Entry::Call(call)
                    if call.stage == self.stage && call.request == *request && is_reusable(call, this_run) =>
                {
                    Some((position, call.clone()))
                }
                _ => None,
            }),
        };
        Ok(found.map(|(position, call)| {
            self.made.lock().push((position, call.millis));
            call.reply
        }))
    }

    fn keep(&self, call: Call) -> Result<Reply> {
        let reply = call.reply.clone();
        let position = self.session.record.append(Entry::Call(call))?;
        self.made.lock().push((position, 0));
        Ok(reply)
    }

    async fn ask_model(&self, agent: &Agent, max_output_tokens: u32, question: Question) -> Result<Reply> {
        let (answers, record) = (self.answers()?, &self.session.record);
        let sequence = self.next_sequence(self.stage)?;
        let blob = record.store.put(&question)?;
        let chosen = answers.models.as_ref().map(|models| (models, models.spec_for(&agent.name, agent.role())));
        let back_end = chosen.as_ref().map(|(_, spec)| spec.to_string());
        if let Some(reply) = self.recall(&agent.name, sequence, &blob, back_end.as_deref())? {
            return Ok(reply);
        }
        let (models, spec) = chosen.expect("a replay has every answer or has stopped");
        let (stage, Question { instructions, input, schema }) = (self.stage.to_owned(), question);
        let request = Request {
            agent: agent.name.clone(),
            role: agent.role().to_owned(),
            stage,
            sequence,
            instructions,
            input,
            schema,
            max_output_tokens,
        };
        let started = Instant::now();
        let reply = match spec {
            Spec::Handoff => return Err(self.hand_off(&request, blob)?),
            Spec::Recorded => {
                let brief = record.path(BRIEF_FILE);
                Recording::open(&brief, &files::read_text(&brief, 1 << 20)?)?.reply(self.stage, sequence)?
            }
            _ => models.complete(&request, &answers.budget).await?,
        };
        let spent = answers.budget.spent();
        self.session.services.progress.send(Event::Spent { tokens: spent.tokens, dollars: spent.dollars });
        let millis = started.elapsed().as_millis() as u64;
        self.keep(Call {
            stage: request.stage,
            sequence,
            agent: request.agent,
            request: blob,
            back_end: spec.to_string(),
            reply,
            millis,
        })
    }

    /// Writes the request, and returns the error with which the run waits.
    fn hand_off(&self, request: &Request, blob: Blob) -> Result<Error> {
        let file = format!("{FOLDER}/requests/{}.{}.md", request.stage.replace('/', "."), request.sequence);
        let path = self.session.record.project().join(&file);
        files::write_atomic(&path, handoff::render(request).as_bytes())?;
        let (stage, agent) = (request.stage.clone(), request.agent.clone());
        self.answers()?.pending.lock().push(Pending { stage, sequence: request.sequence, agent, request: blob, file });
        Ok(Error::Waiting { request: std::path::absolute(&path).unwrap_or(path) })
    }
}

impl Respondent for Exchanges<'_> {
    fn reply<'a>(
        &'a self,
        agent: &'a Agent,
        max_output_tokens: u32,
        question: Question,
    ) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(self.ask_model(agent, max_output_tokens, question))
    }
}
