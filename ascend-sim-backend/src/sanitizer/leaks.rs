//! The accounts from which leaks are reported.

use super::{Finding, Kind};

const MAX_KEPT: usize = 1000;

/// A world's live handles, and what was cleaned up on behalf of its owner.
#[derive(Default)]
pub(crate) struct Leaks {
    handles: Vec<(&'static str, usize)>,
    abandoned: Vec<String>,
}

impl Leaks {
    fn count(&mut self, kind: &'static str) -> &mut usize {
        let index = self.handles.iter().position(|entry| entry.0 == kind).unwrap_or_else(|| {
            self.handles.push((kind, 0));
            self.handles.len() - 1
        });
        &mut self.handles[index].1
    }

    pub(crate) fn handle_created(&mut self, kind: &'static str) {
        *self.count(kind) += 1;
    }

    pub(crate) fn handle_destroyed(&mut self, kind: &'static str) {
        *self.count(kind) -= 1;
    }

    /// Notes things that went with their parent, without having been freed.
    pub(crate) fn abandon(&mut self, descriptions: impl IntoIterator<Item = String>) {
        let room = MAX_KEPT - self.abandoned.len();
        self.abandoned.extend(descriptions.into_iter().take(room));
    }

    /// One finding for each leak, given the descriptions of the memory that is still live.
    pub(crate) fn findings(&self, memory: Vec<String>) -> Vec<Finding> {
        let handles = self.handles.iter().filter(|(_, count)| *count > 0);
        let handles =
            handles.map(|(kind, count)| format!("{count} {kind} handle(s) never destroyed"));
        let messages = self.abandoned.iter().cloned().chain(memory).chain(handles);
        messages.map(|message| Finding { kind: Kind::Leak, message }).collect()
    }
}
