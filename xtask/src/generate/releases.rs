//! The `// releases: ...` note that may end a prototype's last line.

use anyhow::{Context, Result};
use regex::Regex;
use std::collections::HashMap;

/// Each release as a note spells it and as `acl_sys::Release` does, oldest first.
const RELEASES: [(&str, &str); 5] =
    [("legacy", "Legacy"), ("8.1", "V8_1"), ("8.5", "V8_5"), ("9.0", "V9_0"), ("9.1", "V9_1")];

/// The notes of some headers, by the name of the function.
pub struct Notes(HashMap<String, Vec<&'static str>>);

impl Notes {
    pub fn parse(text: &str) -> Result<Self> {
        let noted = Regex::new(
            r"(?m)^(?:ACLNN_OPERATOR\((\w+)|\w[\w *]*?(\w+)\()[^;]*;[ \t]*//\s*releases:(.*)$",
        )?;
        let mut notes = HashMap::new();
        for found in noted.captures_iter(text) {
            let releases = expand(&found[3])?;
            if let Some(operator) = found.get(1) {
                let planner = format!("{}GetWorkspaceSize", operator.as_str());
                notes.insert(planner, releases.clone());
            }
            let name = found.get(1).or(found.get(2)).context("no function name")?;
            notes.insert(name.as_str().to_owned(), releases);
        }
        Ok(Self(notes))
    }

    /// The `Release` variants that have `function`, or `*` for all of them.
    pub fn of(&self, function: &str) -> String {
        self.0.get(function).map_or("*".into(), |all| all.join(" "))
    }

    /// The releases that have `function`, for people.
    pub fn spelled(&self, function: &str) -> String {
        let Some(variants) = self.0.get(function) else {
            return "all".into();
        };
        let having = RELEASES.iter().filter(|(_, variant)| variants.contains(variant));
        having.map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
    }
}

fn expand(note: &str) -> Result<Vec<&'static str>> {
    let mut variants = Vec::new();
    for word in note.split(',').map(str::trim).filter(|word| *word != "sim") {
        let first = RELEASES
            .iter()
            .position(|(name, _)| *name == word.trim_end_matches('+'))
            .with_context(|| format!("unknown release `{word}` in `// releases:{note}`"))?;
        let count = if word.ends_with('+') { RELEASES.len() } else { 1 };
        variants.extend(RELEASES[first..].iter().take(count).map(|(_, name)| *name));
    }
    Ok(variants)
}

#[cfg(test)]
mod tests {
    use super::Notes;

    #[test]
    fn a_note_belongs_to_the_prototype_that_it_ends() {
        let notes = Notes::parse(
            "int plain(void);\n\
             const char *wrapped(int a,\n    int b); // releases: legacy, 9.0+\n\
             void ours(void); // releases: sim\n\
             ACLNN_OPERATOR(op, int a); // releases: 8.5\n",
        )
        .unwrap();
        assert_eq!(notes.of("plain"), "*");
        assert_eq!(notes.of("wrapped"), "Legacy V9_0 V9_1");
        assert_eq!(notes.of("ours"), "");
        assert_eq!(notes.of("op"), "V8_5");
        assert_eq!(notes.of("opGetWorkspaceSize"), "V8_5");
        assert!(Notes::parse("int f(void); // releases: 7.0").is_err());
    }
}
