//! Asks until an answer is accepted. Each request stands alone: it repeats the turns before it.

use futures::future::BoxFuture;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Agent, Tool, object, strict_part};
use crate::circuit::Finding;
use crate::model::{Ending, Reply, parse_answer, strict_schema};
use crate::{Error, Result};

const MAX_TOOL_CALLS: usize = 12;

/// What is put to a model, whichever it is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Question {
    pub instructions: String,
    pub input: String,
    pub schema: Value,
}

/// Finds a question's reply, in the record or from a model.
pub trait Respondent: Sync {
    fn reply<'a>(
        &'a self,
        agent: &'a Agent,
        max_output_tokens: u32,
        question: Question,
    ) -> BoxFuture<'a, Result<Reply>>;
}

/// What a stage makes of an answer: its result, or complaints for the model.
pub type Verdict<T> = Result<T, Vec<String>>;

pub(super) fn strict_answer(schema: Value) -> Result<Value, String> {
    let answer = strict_part(schema)?;
    strict_schema(with_tools(&answer, Vec::new()))?;
    Ok(answer)
}

fn with_tools(answer: &Value, tools: Vec<Value>) -> Value {
    let mut options = answer["anyOf"].as_array().cloned().unwrap_or_else(|| vec![answer.clone()]);
    if !tools.is_empty() {
        let description = "In place of a final answer. Make all the calls that you need at once; you are asked again with their results.";
        options.push(object([(
            "tool_calls",
            json!({"type": "array", "description": description, "items": {"anyOf": tools}}),
        )]));
    }
    object([("answer", json!({"anyOf": options}))])
}

impl Agent {
    /// Of `tools`, those that the agent's file lists are offered.
    pub async fn ask<A: DeserializeOwned, T>(
        &self,
        respondent: &dyn Respondent,
        given: &(impl Serialize + Sync),
        tools: Vec<Tool<'_>>,
        mut judge: impl FnMut(A) -> Verdict<T> + Send,
    ) -> Result<T> {
        let tools = tools.into_iter().filter(|tool| self.file.tools.iter().any(|name| name == tool.name)).collect_vec();
        // Strict mode wants one object at the root, so a choice goes inside one.
        let wrapped = !tools.is_empty() || self.answer["type"] != "object";
        let instructions = self.render("instructions", given)?;
        let mut input = self.render("input", given)?;
        let mut rejection = String::new();
        let (mut tool_turns, mut reasks) = (0, 0);
        loop {
            let offered = if tool_turns < self.file.max_tool_turns { tools.as_slice() } else { &[] };
            let schemas = offered.iter().map(Tool::schema).try_collect().map_err(Error::Input)?;
            let schema = if wrapped { with_tools(&self.answer, schemas) } else { self.answer.clone() };
            let question = Question {
                instructions: instructions.clone(),
                input: format!("{input}{rejection}"),
                schema: schema.clone(),
            };
            let reply = respondent.reply(self, self.file.max_output_tokens, question).await?;
            if reply.ending == Ending::Refused {
                let message = format!("the model declined to answer as `{}`: {}", self.name, reply.text);
                return Err(Error::Environment(message));
            }
            let complaints = match parse_answer(&reply, &schema)
                .map(|mut value| if wrapped { value["answer"].take() } else { value })
            {
                Err(complaint) => vec![complaint],
                Ok(answer) => match answer["tool_calls"].as_array().filter(|_| !offered.is_empty()) {
                    Some(calls) if !(1..=MAX_TOOL_CALLS).contains(&calls.len()) => {
                        vec![format!("Make from 1 to {MAX_TOOL_CALLS} tool calls.")]
                    }
                    Some(calls) => {
                        for call in calls {
                            let tool = offered
                                .iter()
                                .find(|tool| call["tool"] == tool.name)
                                .expect("the schema names only these");
                            input +=
                                &format!("\n\n## You called {call}\n\n{}", tool.call(call.clone()).await?.trim_end());
                        }
                        tool_turns += 1;
                        continue;
                    }
                    None => match serde_json::from_value(answer)
                        .map_err(|cause| vec![cause.to_string()])
                        .and_then(&mut judge)
                    {
                        Ok(result) => return Ok(result),
                        Err(complaints) => complaints,
                    },
                },
            };
            if reasks == self.file.max_reasks {
                let findings =
                    complaints.into_iter().map(|complaint| Finding::error("answer-rejected", complaint)).collect();
                return Err(Error::Failed {
                    message: format!("`{}` gave no usable answer in {} tries", self.name, reasks + 1),
                    findings,
                });
            }
            reasks += 1;
            // Repeating a cut-off answer would only invite the same again.
            let shown = if reply.ending == Ending::Complete { reply.text.trim() } else { "(too long)" };
            rejection = format!(
                "\n\n## Your answer {reasks} was turned down\n\n{shown}\n\nReasons:\n- {}\n\nGive the whole answer again, with these mended.",
                complaints.join("\n- ")
            );
        }
    }
}
