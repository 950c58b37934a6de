//! `pipeline bench`: the suite's files, the grader and the command.

mod command;
mod grader;
mod suite;
