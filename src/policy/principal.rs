//! Who asks to assume a role, and whether an entry of a `Principal` element means them.

use std::fmt;

use super::partition::{Partition, is_region};
use super::truth::Truth;
use super::{Arn, IamArn, is_account_id, is_iam_name};

/// Someone whom a trust policy may admit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Principal {
    Service(String),
    Account(String),
    /// A user or a role.
    Identity(IamArn),
    /// A session of a role. Its ARN lacks the role's path, so that is not compared.
    Session {
        role: IamArn,
        arn: String,
    },
    /// An OIDC or SAML provider's ARN, or the name of a provider built into AWS.
    Federated(String),
}

/// The kinds of entry in a `Principal` element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Aws,
    Service,
    Federated,
    CanonicalUser,
}

/// How an entry covers a principal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cover {
    Itself,
    /// It names only the principal's account, which leaves the choice to that account's policies.
    Account,
}

const BUILT_IN_PROVIDERS: [&str; 4] = [
    "cognito-identity.amazonaws.com",
    "accounts.google.com",
    "www.amazon.com",
    "graph.facebook.com",
];

impl Principal {
    /// A service, by its full name or the part before `.amazonaws.com`.
    pub fn service(text: &str) -> Option<Self> {
        let is_label = |label: &str| {
            !label.is_empty() && label.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
        };
        if text.len() > 253 || !text.split('.').all(is_label) || is_account_id(text) {
            return None;
        }
        let mut name = text.to_ascii_lowercase();
        if without_domain(&name).is_none() {
            name.push_str(".amazonaws.com");
        }
        Some(Self::Service(name))
    }

    /// An account, a user, a role, a session or an identity provider.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(account) = account_of(text) {
            return Some(Self::Account(account.to_owned()));
        }
        if BUILT_IN_PROVIDERS.contains(&text) {
            return Some(Self::Federated(text.to_owned()));
        }
        let arn = Arn::parse(text).filter(|arn| is_account_id(arn.account))?;
        match (arn.service, arn.resource.split_once('/')?) {
            ("iam", ("role", _)) => IamArn::parse(text, "role").ok().map(Self::Identity),
            ("iam", ("user", _)) => IamArn::parse(text, "user").ok().map(Self::Identity),
            ("iam", ("oidc-provider" | "saml-provider", name)) if !name.is_empty() => {
                Some(Self::Federated(text.to_owned()))
            }
            ("sts", ("assumed-role", rest)) => {
                let (name, _) = rest.split_once('/').filter(|(name, _)| is_iam_name(name, 64))?;
                let role = format!("arn:{}:iam::{}:role/{name}", arn.partition, arn.account);
                let role = IamArn::parse(&role, "role").ok()?;
                Some(Self::Session { role, arn: text.to_owned() })
            }
            _ => None,
        }
    }

    /// Whom an entry of a `Principal` element was meant for, even under the wrong kind. A service
    /// comes without its region.
    pub fn meant_by(kind: Kind, entry: &str) -> Option<Self> {
        // Cognito is an identity provider, under a name that differs in some regions.
        let is_service = without_domain(entry).is_some() && !entry.starts_with("cognito-identity");
        match Self::parse(entry) {
            _ if entry == "*" => None,
            Some(principal) if kind != Kind::Service => Some(principal),
            _ if kind == Kind::Service || is_service => {
                Some(Self::Service(format!("{}.amazonaws.com", service_name(entry))))
            }
            _ => None,
        }
    }

    /// The kind under which a trust policy must list it.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Service(_) => Kind::Service,
            Self::Federated(_) => Kind::Federated,
            Self::Account(_) | Self::Identity(_) | Self::Session { .. } => Kind::Aws,
        }
    }

    /// The STS action with which this principal assumes a role.
    pub fn action(&self) -> &'static str {
        match self {
            Self::Federated(name) if name.contains(":saml-provider/") => "sts:AssumeRoleWithSAML",
            Self::Federated(_) => "sts:AssumeRoleWithWebIdentity",
            _ => "sts:AssumeRole",
        }
    }

    pub fn account(&self) -> Option<&str> {
        match self {
            Self::Account(account) => Some(account),
            Self::Identity(arn) | Self::Session { role: arn, .. } => Some(&arn.account),
            Self::Service(_) | Self::Federated(_) => None,
        }
    }

    /// The region that a service's name spells out.
    pub fn region(&self) -> Option<String> {
        if let Self::Service(name) = self { split_service(name).1 } else { None }
    }

    /// A service as it calls from `region`, unless its name already has one.
    pub fn in_region(&self, region: &str) -> Self {
        match self {
            Self::Service(name) if split_service(name).1.is_none() => {
                Self::Service(format!("{}.{region}.amazonaws.com", service_name(name)))
            }
            _ => self.clone(),
        }
    }

    /// The condition key for a claim of an identity provider's tokens, such as `sub`.
    pub fn claim_key(&self, claim: &str) -> Option<String> {
        let Self::Federated(name) = self else { return None };
        let issuer = match name.split_once(":oidc-provider/") {
            Some((_, issuer)) => issuer,
            None if name.contains(":saml-provider/") => "SAML",
            None => name,
        };
        Some(format!("{issuer}:{claim}"))
    }

    /// The ARN of an OpenID Connect provider that `account` holds.
    pub fn oidc_provider_in(&self, account: &str) -> Option<&str> {
        let Self::Federated(name) = self else { return None };
        let arn = Arn::parse(name)?;
        (arn.account == account && arn.resource.starts_with("oidc-provider/")).then_some(name)
    }

    /// Whether `other` is this principal, one of its sessions, or a member of it.
    pub fn includes(&self, other: &Self) -> bool {
        other.covered_by(Kind::Aws, &self.to_string()).is_some()
    }

    pub(super) fn covered_by(&self, kind: Kind, entry: &str) -> Option<Cover> {
        let itself = match (self, kind) {
            (_, Kind::Aws) if entry == "*" => true,
            (Self::Service(name), Kind::Service) => {
                let ((service, region), (other, other_region)) =
                    (split_service(name), split_service(entry));
                service == other
                    && (region.is_none() || other_region.is_none() || region == other_region)
            }
            (Self::Federated(name), Kind::Federated) => entry == name || entry == "*",
            (Self::Account(account), Kind::Aws) => account_of(entry) == Some(account),
            (Self::Identity(arn), Kind::Aws) => entry == arn.to_string(),
            (Self::Session { role, arn }, Kind::Aws) => {
                let pathless = |named| IamArn { path: "/".to_owned(), ..named };
                entry == arn || IamArn::parse(entry, "role").map(pathless).as_ref() == Ok(role)
            }
            _ => false,
        };
        if itself {
            return Some(Cover::Itself);
        }
        let by_account =
            kind == Kind::Aws && self.account().is_some() && account_of(entry) == self.account();
        by_account.then_some(Cover::Account)
    }

    /// Whether an entry is one of its members or sessions.
    pub(super) fn has_member(&self, entry: &str) -> bool {
        Self::parse(entry).is_some_and(|other| self.includes(&other))
    }

    /// Whether `NotPrincipal` spares this principal. AWS may check the account, the role and
    /// the session in turn, so listing only some of them leaves the outcome open.
    pub(super) fn spared_by(&self, covers: &[Cover]) -> Truth {
        match self {
            _ if covers.is_empty() => Truth::No,
            Self::Identity(arn)
                if arn.kind == "user"
                    && covers.contains(&Cover::Itself)
                    && covers.contains(&Cover::Account) =>
            {
                Truth::Yes
            }
            Self::Identity(_) | Self::Session { .. } => Truth::Maybe,
            _ => Truth::Yes,
        }
    }
}

impl Kind {
    /// Its key in a `Principal` element.
    pub fn name(self) -> &'static str {
        match self {
            Self::Aws => "AWS",
            Self::Service => "Service",
            Self::Federated => "Federated",
            Self::CanonicalUser => "CanonicalUser",
        }
    }
}

impl fmt::Display for Principal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Identity(arn) => arn.fmt(f),
            Self::Service(text)
            | Self::Account(text)
            | Self::Federated(text)
            | Self::Session { arn: text, .. } => f.write_str(text),
        }
    }
}

/// The account that `text` names as a whole: by its id or by its root ARN.
pub(super) fn account_of(text: &str) -> Option<&str> {
    let root = Arn::parse(text).filter(|arn| arn.service == "iam" && arn.resource == "root");
    Some(root.map_or(text, |arn| arn.account)).filter(|account| is_account_id(account))
}

/// A service principal without its domain or region: the part that all its spellings share.
pub fn service_name(principal: &str) -> String {
    split_service(principal).0
}

fn split_service(principal: &str) -> (String, Option<String>) {
    let principal = principal.to_ascii_lowercase();
    let name = without_domain(&principal).unwrap_or(&principal);
    match name.rsplit_once('.') {
        Some((service, region)) if is_region(region) => {
            (service.to_owned(), Some(region.to_owned()))
        }
        _ => (name.to_owned(), None),
    }
}

fn without_domain(principal: &str) -> Option<&str> {
    Partition::all()
        .find_map(|partition| principal.strip_suffix(partition.domain)?.strip_suffix('.'))
}
