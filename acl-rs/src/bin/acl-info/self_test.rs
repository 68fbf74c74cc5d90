//! Runs the checks of `assumptions.rs`, each with a time limit.

use std::sync::mpsc;
use std::time::Duration;

use acl_rs::{Device, ErrorKind};

use crate::assumptions;

const TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct Check {
    pub assumption: &'static str,
    pub verdict: Verdict,
}

pub enum Verdict {
    Passed,
    Failed(String),
    /// It cannot be tried here.
    Skipped(String),
}

impl Verdict {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Passed => "ok",
            Self::Failed(_) => "FAILED",
            Self::Skipped(_) => "skipped",
        }
    }

    pub fn detail(&self) -> Option<&str> {
        match self {
            Self::Passed => None,
            Self::Failed(detail) | Self::Skipped(detail) => Some(detail),
        }
    }
}

impl From<acl_rs::Error> for Verdict {
    fn from(error: acl_rs::Error) -> Self {
        match error.kind() {
            ErrorKind::Unsupported => Self::Skipped(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

pub fn run(ordinal: u32) -> Vec<Check> {
    let check = |&(assumption, test): &(&'static str, assumptions::Test)| {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let outcome =
                Device::open(ordinal).map_err(Verdict::from).and_then(|device| test(&device));
            sender.send(outcome.err().unwrap_or(Verdict::Passed))
        });
        let verdict = receiver
            .recv_timeout(TIME_LIMIT)
            .unwrap_or_else(|why| Verdict::Failed(format!("no result: {why}")));
        Check { assumption, verdict }
    };
    assumptions::ALL.iter().map(check).collect()
}
