//! Whether a gate that cannot prove its role ready stops the deploy.

use strum::{EnumString, IntoStaticStr, VariantNames};

use crate::policy::quote;
use crate::readiness::{FailureKind, Setting};
use crate::wording::{Failure, Note, Spelling};

const VARIABLE: &str = "IAMREADY_ENFORCEMENT";

/// Strictest first.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum Enforcement {
    #[default]
    Enforce,
    Warn,
    Off,
}

/// What the setting and the variable come to.
#[derive(Clone, Copy, Debug, Default)]
pub struct InForce {
    pub enforcement: Enforcement,
    /// The variable asks for less than the setting.
    is_softened: bool,
}

impl Enforcement {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// `source` is where the user wrote the word, without backticks.
    pub fn parse(word: &str, source: &str) -> Result<Self, Failure> {
        word.parse().map_err(|_| {
            let choices = Self::VARIANTS.join(", ");
            let detail =
                format!("{} is not a choice here: it must be one of {choices}.", quote(word));
            Failure::new(FailureKind::Invalid, format!("Invalid `{source}`"), detail)
        })
    }
}

impl InForce {
    /// The variable wins, so that an emergency needs no edit.
    pub(super) fn given(setting: Enforcement) -> Result<Self, Failure> {
        let enforcement = match std::env::var_os(VARIABLE).filter(|word| !word.is_empty()) {
            Some(word) => Enforcement::parse(&word.to_string_lossy(), VARIABLE)?,
            None => setting,
        };
        Ok(Self { enforcement, is_softened: enforcement > setting })
    }

    /// What a gate says of it each time that it runs.
    pub(super) fn warning(self, spelling: Spelling) -> Option<Note> {
        let source = match self.is_softened {
            true => format!("`{VARIABLE}`"),
            false => spelling.of(Setting::Enforcement),
        };
        match self.enforcement {
            Enforcement::Off => Some(Note {
                sentence: format!("The gate checked nothing, as {source} is `off`."),
                more: "The role may not be ready. The next run under `enforce` waits.".to_owned(),
            }),
            Enforcement::Warn if self.is_softened => Some(Note {
                sentence: format!("The gate is not enforced, as {source} is `warn`."),
                more: "It opens even if its wait fails.".to_owned(),
            }),
            Enforcement::Warn | Enforcement::Enforce => None,
        }
    }
}
