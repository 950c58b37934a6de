//! `pipeline record`.

use std::path::PathBuf;

use crate::graph::RUN;
use crate::model::{Answer, Recording};
use crate::outcome::Outcome;
use crate::record::Trace;
use crate::run::read_brief;
use crate::{Error, Result};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The run's folder
    dir: PathBuf,
    /// The run's brief; the answers go into `recording/` beside it
    #[arg(long, value_name = "FILE")]
    brief: PathBuf,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (trace, brief) = (Trace::read(&args.dir)?, read_brief(&args.brief)?);
    if trace.output::<String>(RUN, "brief")?.as_ref() != Some(&brief) {
        return Err(Error::Input(format!(
            "the run in {} was not made from {}",
            args.dir.display(),
            args.brief.display()
        )));
    }
    let answers = trace.answers().map(|call| Answer {
        stage: call.stage.clone(),
        sequence: call.sequence,
        reply: call.reply.clone(),
    });
    let (answers, folder): (Vec<_>, _) = (answers.collect(), Recording::folder_beside(&args.brief));
    Recording::write(&folder, &brief, &answers)?;
    Ok(Outcome::ok(format!("Saved {} answers in {}.", answers.len(), folder.display())).with("answers", answers.len()))
}
