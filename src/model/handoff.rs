//! The request that the user's own coding agent answers from a file.

use super::exchange::Request;

const DIRECTIONS: &str = "## How to answer";

/// Everything needed to answer, in Markdown.
pub fn render(request: &Request) -> String {
    let Request { agent, stage, sequence, instructions, input, schema, .. } = request;
    format!(
        "# Request {sequence} of stage `{stage}`, for the agent `{agent}`

You stand in for a model. This file holds all that you need.

## Instructions

{}

## Input

{}

## Schema of the answer

{}

{DIRECTIONS}

1. Write one JSON object that follows the schema to a file, and nothing else. Every property is required; \
write `null` only where the schema allows it.
2. Run `pipeline resume DIR --answer FILE`, where DIR is the run's folder. An answer that does not fit is \
turned down with the reason, and you can try again. Exit code 5 means that another request is waiting. \
Any other ends the run: 0 is done, 1 a failed design, 3 a failed environment, and 4 a refusal that stands.
",
        instructions.trim(),
        fenced("text", input.trim_end()),
        fenced("json", &schema.to_string()),
    )
}

/// A rendered request without its last section, for a reader who does not answer at a command line.
pub fn without_directions(rendered: &str) -> &str {
    rendered.rsplit_once(DIRECTIONS).map_or(rendered, |(question, _)| question)
}

/// The fence is longer than any inside `text`, so a brief cannot close it and pose as instructions.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}
