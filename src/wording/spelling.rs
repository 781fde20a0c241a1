//! Names attributes and settings as the user wrote them.

use crate::readiness::{Input, Setting};

/// The front end through which the user speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spelling {
    #[default]
    Terraform,
    Pulumi,
    Cli,
}

/// Something that a user can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    Input(Input),
    Setting(Setting),
}

impl Spelling {
    /// The user's name for an input or a setting, in backticks.
    pub fn of(self, name: impl Into<Name>) -> String {
        format!("`{}`", self.plain(name.into()))
    }

    /// The same without backticks.
    pub fn plain(self, name: Name) -> String {
        let flag = match name {
            Name::Input(input) => input.flag(),
            Name::Setting(setting) => setting.flag(),
        };
        flag.filter(|_| self == Self::Cli).map_or_else(|| self.bare(name.key()), str::to_owned)
    }

    /// An engine's name for the attribute, field or output that Terraform calls `key`.
    pub fn bare(self, key: &str) -> String {
        match self {
            Self::Terraform | Self::Cli => key.to_owned(),
            Self::Pulumi if key == Setting::AssumeRole.name() => "assumeRoles".to_owned(),
            Self::Pulumi => camel_case(key),
        }
    }

    /// What sets the endpoint of one service, in backticks.
    pub fn endpoint(self, service: &str) -> String {
        match (self, service) {
            (Self::Cli, "sts" | "iam") => format!("`--{service}-endpoint`"),
            (Self::Cli, _) => format!("`AWS_ENDPOINT_URL_{}`", service.to_ascii_uppercase()),
            _ => format!("`{}.{service}`", Setting::Endpoints.name()),
        }
    }

    /// Chooses among wordings for Terraform, Pulumi and the CLI.
    pub fn pick<T>(self, terraform: T, pulumi: T, cli: T) -> T {
        match self {
            Self::Terraform => terraform,
            Self::Pulumi => pulumi,
            Self::Cli => cli,
        }
    }

    /// Ends a message about the region or the account.
    pub fn nothing_inherited(self) -> &'static str {
        const NOTE: &str =
            " The iamready provider has its own settings and inherits none from the AWS provider.";
        self.pick(NOTE, NOTE, "")
    }
}

impl Name {
    /// As Terraform spells it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Input(input) => input.name(),
            Self::Setting(setting) => setting.name(),
        }
    }
}

impl From<Input> for Name {
    fn from(input: Input) -> Self {
        Self::Input(input)
    }
}

impl From<Setting> for Name {
    fn from(setting: Setting) -> Self {
        Self::Setting(setting)
    }
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |mut name, word| {
        let mut letters = word.chars();
        name.extend(letters.next().map(|c| c.to_ascii_uppercase()).into_iter().chain(letters));
        name
    })
}
