//! The ways in which a command ends. Records and summaries store them by their exit codes.

use serde_repr::{Deserialize_repr, Serialize_repr};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum Exit {
    #[default]
    Done = 0,
    Failed = 1,
    Input = 2,
    Environment = 3,
    Refused = 4,
    Waiting = 5,
    /// As shells report a command that Ctrl-C ended.
    Interrupted = 130,
}

impl Exit {
    pub fn failed_if(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Done }
    }

    /// The design was judged and found wanting, so only another try could end otherwise.
    pub fn gave_up(self) -> bool {
        matches!(self, Self::Failed | Self::Refused)
    }

    /// The design was judged, so there is nothing to resume.
    pub fn is_verdict(self) -> bool {
        self == Self::Done || self.gave_up()
    }

    /// As `--json` spells it.
    pub fn status(self) -> &'static str {
        match self {
            Self::Done => "ok",
            Self::Failed => "failed",
            Self::Refused => "refused",
            Self::Waiting => "waiting",
            Self::Input | Self::Environment | Self::Interrupted => "error",
        }
    }
}
