//! Names attributes and settings as the user wrote them.

/// The front end through which the user speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spelling {
    #[default]
    Terraform,
    Pulumi,
    Cli,
}

impl Spelling {
    /// The user's name for what Terraform calls `name`, in backticks.
    pub fn of(self, name: &str) -> String {
        format!("`{}`", self.bare(name))
    }

    pub fn bare(self, name: &str) -> String {
        match self {
            Self::Terraform => name.to_owned(),
            Self::Pulumi if name == "assume_role" => "assumeRoles".to_owned(),
            Self::Pulumi => camel_case(name),
            Self::Cli => flag(name),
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

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |mut name, word| {
        let mut letters = word.chars();
        name.extend(letters.next().map(|c| c.to_ascii_uppercase()).into_iter().chain(letters));
        name
    })
}

/// A flag is repeated rather than plural. Settings with no flag are set in the environment.
fn flag(name: &str) -> String {
    match name {
        "role_arn" => "ROLE".to_owned(),
        "endpoints.sts" => "--sts-endpoint".to_owned(),
        "endpoints.iam" => "--iam-endpoint".to_owned(),
        "endpoints.kms" => "AWS_ENDPOINT_URL_KMS".to_owned(),
        "endpoints" => "AWS_ENDPOINT_URL_<SERVICE>".to_owned(),
        "custom_ca_bundle" => "AWS_CA_BUNDLE".to_owned(),
        "use_fips_endpoint" => "AWS_USE_FIPS_ENDPOINT".to_owned(),
        "http_proxy" | "https_proxy" | "no_proxy" => name.to_ascii_uppercase(),
        _ => format!("--{}", name.strip_suffix('s').unwrap_or(name).replace('_', "-")),
    }
}
