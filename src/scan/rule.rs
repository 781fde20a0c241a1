//! The rules' names and severities. What each one finds is in `rules/`.

use crate::policy::quote;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    GateBypassed,
    GateMissesPolicy,
    Unordered,
    NoWait,
    MisplacedSleep,
    PolicyLoss,
    OtherSettings,
    Sleep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Rule {
    pub const ALL: [Self; 8] = [
        Self::GateBypassed,
        Self::GateMissesPolicy,
        Self::Unordered,
        Self::NoWait,
        Self::MisplacedSleep,
        Self::PolicyLoss,
        Self::OtherSettings,
        Self::Sleep,
    ];

    #[rustfmt::skip]
    fn row(self) -> (&'static str, Severity, &'static str) {
        use Severity::{Error, Note, Warning};
        match self {
            Self::GateBypassed     => ("gate-bypassed",      Error,   "A consumer of a gated role does not wait for the gate"),
            Self::GateMissesPolicy => ("gate-misses-policy", Error,   "A gate can open before a policy of its role exists"),
            Self::Unordered        => ("unordered",          Warning, "A consumer can start before its role has all its policies"),
            Self::NoWait           => ("no-wait",            Warning, "A consumer uses a new role with no gate, sleep or retry"),
            Self::MisplacedSleep   => ("misplaced-sleep",    Warning, "A sleep does not follow the role's policies"),
            Self::PolicyLoss       => ("policy-loss",        Warning, "An ordinary edit can strip a policy from its role"),
            Self::OtherSettings    => ("other-settings",     Warning, "A gate's provider has other settings than its consumer's"),
            Self::Sleep            => ("sleep",              Note,    "A gate could replace a sleep"),
        }
    }

    pub fn name(self) -> &'static str {
        self.row().0
    }

    /// The most that a finding of this rule has.
    pub fn severity(self) -> Severity {
        self.row().1
    }

    pub fn summary(self) -> &'static str {
        self.row().2
    }

    pub fn parse(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|rule| rule.name() == name).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            format!("{} is not a rule; the rules are {names}", quote(name))
        })
    }
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuleSet(u16);

impl RuleSet {
    pub fn insert(&mut self, rule: Rule) {
        self.0 |= 1 << rule as u16;
    }

    pub fn contains(self, rule: Rule) -> bool {
        self.0 & (1 << rule as u16) != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// `--ignore RULE` or `--ignore RULE:ADDRESS`.
#[derive(Clone, Debug)]
pub struct Ignore {
    pub rule: Rule,
    address: Option<String>,
}

impl Ignore {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (rule, address) = text.split_once(':').unzip();
        Ok(Self { rule: Rule::parse(rule.unwrap_or(text))?, address: address.map(str::to_owned) })
    }

    /// A module's address covers all that is in it.
    pub fn covers(&self, address: impl FnOnce() -> String) -> bool {
        self.address.as_ref().is_none_or(|ignored| {
            let address = address();
            let rest = address.strip_prefix(ignored);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        })
    }
}
