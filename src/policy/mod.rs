//! IAM's languages: ARNs, policy documents and their three-valued evaluation. Pure.

mod access;
mod arn;
mod condition;
mod context;
mod document;
mod key;
mod parse_error;
mod partition;
mod pattern;
mod principal;
mod secret;
mod service;
mod spelling;
mod text;
mod trust;
mod truth;
mod variable;

pub use access::Request;
pub(crate) use access::{Access, Applies, evaluate_access};
pub use arn::{Arn, IamArn};
pub(crate) use arn::{is_account_id, is_iam_name, is_unique_id, name_prefix};
pub(crate) use condition::Condition;
pub use context::Context;
pub use document::Document;
pub(crate) use document::{Effect, Statement};
pub use key::Key;
pub(crate) use parse_error::ParseError;
pub use partition::{Partition, is_region};
pub(crate) use principal::service_name;
pub use principal::{Kind, Principal};
pub(crate) use secret::{Chance, REDACTED, could_be_secret, redact, shown, shown_file};
pub(crate) use spelling::{is_near, meant_service};
pub use text::{escape, quote};
pub(crate) use text::{list, shorten};
pub use trust::{Trust, evaluate_trust};
