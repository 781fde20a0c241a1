//! One form of the shared files and the environment, and what each reader must make of it.

use std::ffi::OsString;

/// Begins the outcome of a reader that gives no identity. The cause follows.
pub const REFUSED: &str = "refused:";

pub struct Form {
    pub name: &'static str,
    /// By their paths in the sandbox.
    pub files: Vec<(&'static str, &'static str)>,
    pub encode: fn(&str) -> Vec<u8>,
    pub variables: Vec<(&'static str, OsString)>,
    pub ours: String,
    pub botocores: String,
    /// If the two differ, words from the guide's row about it.
    pub listed_as: Option<&'static str>,
}

/// A config file from which both readers get this outcome.
pub fn gives(name: &'static str, outcome: &str, config: &'static str) -> Form {
    Form {
        name,
        files: vec![("home/.aws/config", config)],
        encode: |text| text.into(),
        variables: Vec::new(),
        ours: outcome.to_owned(),
        botocores: outcome.to_owned(),
        listed_as: None,
    }
}

/// A config file that both readers refuse, ours with these words.
pub fn refused(name: &'static str, cause: &str, config: &'static str) -> Form {
    Form { ours: format!("{REFUSED} {cause}"), ..gives(name, REFUSED, config) }
}

impl Form {
    pub fn credentials(self, text: &'static str) -> Self {
        self.file("home/.aws/credentials", text)
    }

    pub fn file(mut self, path: &'static str, text: &'static str) -> Self {
        self.files.push((path, text));
        self
    }

    pub fn encoded(self, encode: fn(&str) -> Vec<u8>) -> Self {
        Self { encode, ..self }
    }

    pub fn set(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub fn profile(self, name: &str) -> Self {
        self.set("AWS_PROFILE", name)
    }

    /// Leaves the endpoint to the files.
    pub fn unrouted(self) -> Self {
        self.set("AWS_ENDPOINT_URL", "<unset>")
    }

    /// botocore gets another outcome, and the guide says so in these words.
    pub fn but(self, botocores: &str, listed_as: &'static str) -> Self {
        Self { botocores: botocores.to_owned(), listed_as: Some(listed_as), ..self }
    }

    /// botocore refuses this form, and the guide says in these words that we read it.
    pub fn only_here(self, listed_as: &'static str) -> Self {
        self.but(REFUSED, listed_as)
    }
}
