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
mod spelling;
mod text;
mod trust;
mod truth;
mod variable;

pub use access::{Access, Applies, Request, evaluate_access};
pub use arn::{Arn, IamArn, is_account_id, is_iam_name, is_unique_id};
pub use condition::Condition;
pub use context::Context;
pub use document::{Document, Effect, MAX_DOCUMENT_BYTES, Statement};
pub use key::Key;
pub use parse_error::ParseError;
pub use partition::{Partition, is_region};
pub use principal::{Kind, Principal, service_name};
pub use secret::{Chance, REDACTED, could_be_secret, redact, shown, shown_file};
pub use spelling::{is_near, meant_service};
pub use text::{escape, list, quote, shorten};
pub use trust::{Trust, evaluate_trust};
