//! How a call to AWS can fail, and what each failure means for a wait.

use crate::policy::{escape, quote, shorten};

/// A call that brought no result. It holds no credential and no response body.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// AWS answered with one of its error codes.
    #[error("{}: {}", escape(code), cut(message))]
    Refused { status: u16, code: String, message: String },
    #[error("{} {}: {}", kind.lead(), quote(url), cut(detail))]
    Network { kind: Network, url: String, detail: String },
    /// The caller's own credentials could not be had.
    #[error("{step}: {cause}")]
    Credentials { step: String, cause: Box<Fault> },
    /// AWS does not know the caller's temporary key, which may have been issued a moment ago.
    #[error("{0}")]
    UnknownSession(Box<Fault>),
    /// Something on this machine is wrong, such as a file or a setting.
    #[error("{}", cut(.0))]
    Local(String),
    /// A source of credentials that has worked before failed to renew them, and may work again.
    #[error("{}", cut(.0))]
    Renewal(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    Dns,
    Connection,
    Proxy,
    Tls,
    Timeout,
    /// What came back is not an AWS answer.
    Malformed,
    /// Something in between, such as a proxy, says that it is busy or cannot reach AWS.
    Gateway,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Denied,
    Missing,
    /// Throttled, or a fault on AWS's side: it says nothing of the role.
    Busy,
    /// No usable answer came.
    Unreachable,
    /// The key is unknown or expired. A new key is unknown until it has propagated.
    BadKey,
    /// The caller's own session, role or token is refused. If that is new, it lags like any role.
    CallerLags,
    /// Asking again cannot help.
    Fatal,
}

impl Fault {
    pub fn malformed(url: impl Into<String>, detail: impl Into<String>) -> Self {
        Self::Network { kind: Network::Malformed, url: url.into(), detail: detail.into() }
    }

    /// For an answer with this status and none of AWS's codes.
    pub fn not_from_aws(url: impl Into<String>, status: u16) -> Self {
        let kind =
            if matches!(status, 429 | 500..) { Network::Gateway } else { Network::Malformed };
        let detail = format!("HTTP {status} with a body that is not an AWS answer");
        Self::Network { kind, url: url.into(), detail }
    }

    /// Whether the same call may well succeed a moment later.
    pub fn is_passing(&self) -> bool {
        matches!(self.meaning(), Meaning::Busy | Meaning::Unreachable)
    }

    /// Whether something at the address answered, if only to say that it cannot now.
    pub fn is_from_gateway(&self) -> bool {
        match self {
            Self::Credentials { cause, .. } => cause.is_from_gateway(),
            other => matches!(other, Self::Network { kind: Network::Gateway, .. }),
        }
    }

    pub fn meaning(&self) -> Meaning {
        match self {
            Self::Refused { status, code, .. } => match code.as_str() {
                "AccessDenied" | "AccessDeniedException" | "UnauthorizedOperation" => {
                    Meaning::Denied
                }
                "NoSuchEntity" => Meaning::Missing,
                "InvalidClientTokenId"
                | "UnrecognizedClientException"
                | "InvalidAccessKeyId"
                | "AuthFailure" => Meaning::BadKey,
                "IDPCommunicationError"
                | "PriorRequestNotComplete"
                | "RequestTimeout"
                | "RequestTimeoutException" => Meaning::Busy,
                // STS also says so when it could not fetch the identity provider's keys in time.
                "InvalidIdentityToken" => Meaning::CallerLags,
                _ if self.is_expiry() => Meaning::BadKey,
                _ if self.is_throttling() || *status >= 500 => Meaning::Busy,
                _ => Meaning::Fatal,
            },
            Self::Network { .. } => Meaning::Unreachable,
            // A denial on the way to the caller's identity is not a denial of the gated role.
            Self::Credentials { cause, .. } => match cause.meaning() {
                passing @ (Meaning::Busy | Meaning::Unreachable | Meaning::CallerLags) => passing,
                Meaning::Denied => Meaning::CallerLags,
                _ => Meaning::Fatal,
            },
            Self::UnknownSession(_) => Meaning::CallerLags,
            Self::Local(_) => Meaning::Fatal,
            Self::Renewal(_) => Meaning::Busy,
        }
    }

    pub fn is_throttling(&self) -> bool {
        const CODES: [&str; 3] = ["RequestLimitExceeded", "TooManyRequestsException", "SlowDown"];
        let Self::Refused { status, code, .. } = self else { return false };
        *status == 429 || code.contains("Throttl") || CODES.contains(&code.as_str())
    }

    pub fn is_expiry(&self) -> bool {
        matches!(self, Self::Refused { code, .. } if code.starts_with("ExpiredToken"))
    }
}

impl Network {
    fn lead(self) -> &'static str {
        match self {
            Self::Dns => "DNS lookup failed for",
            Self::Connection => "connection failed to",
            Self::Proxy => "proxy failed on the way to",
            Self::Tls => "TLS handshake failed with",
            Self::Timeout => "no answer from",
            Self::Malformed | Self::Gateway => "unusable answer from",
        }
    }
}

/// AWS's messages are shown whole, as their endings name the denying policy; this bounds
/// only what no real message reaches.
fn cut(text: &str) -> String {
    shorten(text, 2000)
}
