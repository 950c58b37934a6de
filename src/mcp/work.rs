//! Sees a call through: its progress goes to the host, and cancelling drops it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::mpsc;

use super::Server;
use super::tools::Call;
use crate::Error;
use crate::outcome::Outcome;
use crate::progress::{Event, Progress};

/// A host gives up on a call that stays silent, so the last message is repeated this often.
const HEARTBEAT: Duration = Duration::from_secs(10);
const DETAIL_INTERVAL: Duration = Duration::from_secs(1);
/// As much as a command has on the main thread.
const STACK_BYTES: usize = 8 << 20;

enum Report {
    Event(Event),
    Done(Outcome),
}

fn stopped(why: impl Into<String>) -> Outcome {
    Error::Environment(why.into()).into()
}

pub async fn perform(mut server: Server, call: Call, context: &RequestContext<RoleServer>) -> Outcome {
    let (sender, reports) = mpsc::unbounded_channel();
    let events = sender.clone();
    server.services.progress = Progress::new(move |event| drop(events.send(Report::Event(event))));
    let (runtime, cancel) = (tokio::runtime::Handle::current(), context.ct.clone());
    // Commands read and compute between their waits, which on the runtime's threads would hold up the protocol.
    let work = move || {
        let finish = || runtime.block_on(cancel.run_until_cancelled(Box::pin(server.carry_out(call))));
        let outcome = match catch_unwind(AssertUnwindSafe(finish)) {
            Ok(Some(result)) => result.unwrap_or_else(Outcome::from),
            Ok(None) => stopped("the call was cancelled"),
            Err(_) => stopped("pipeline met a fault of its own; its standard error has the details"),
        };
        sender.send(Report::Done(outcome)).ok();
    };
    match std::thread::Builder::new().name("call".into()).stack_size(STACK_BYTES).spawn(work) {
        Ok(_) => relay(reports, context).await,
        Err(cause) => stopped(format!("cannot start a thread: {cause}")),
    }
}

/// Notices also go into the result, since a host need not ask for progress.
async fn relay(mut reports: mpsc::UnboundedReceiver<Report>, context: &RequestContext<RoleServer>) -> Outcome {
    let (mut message, mut notices) = ("working".to_owned(), Vec::new());
    let (mut count, mut last_sent) = (0.0, Instant::now());
    loop {
        match tokio::time::timeout(HEARTBEAT, reports.recv()).await {
            Err(_) => {}
            Ok(None) => return stopped("the call ended without a result"),
            Ok(Some(Report::Done(outcome))) if notices.is_empty() => return outcome,
            Ok(Some(Report::Done(outcome))) => return outcome.with("notices", notices),
            Ok(Some(Report::Event(event))) => {
                message = match event {
                    Event::Started { step, attempt: 1 } => step,
                    Event::Started { step, attempt } => format!("{step}, attempt {attempt}"),
                    Event::Finished { step, outcome, .. } => format!("{step}: {outcome}"),
                    Event::Notice(text) => {
                        notices.push(text.clone());
                        text
                    }
                    Event::Detail(text) if last_sent.elapsed() >= DETAIL_INTERVAL => text,
                    Event::Detail(_) | Event::Spent { .. } => continue,
                }
            }
        }
        if let Some(token) = context.meta.get_progress_token() {
            (count, last_sent) = (count + 1.0, Instant::now());
            let notification = ProgressNotificationParam::new(token, count).with_message(message.clone());
            context.peer.notify_progress(notification).await.ok();
        }
    }
}
