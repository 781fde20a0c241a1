//! ARNs, and the names and ids that IAM puts in them.

use std::fmt;

use super::ParseError;

const MAX_ARN_BYTES: usize = 2048;

/// The fields of any ARN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arn<'a> {
    pub partition: &'a str,
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut fields = text.strip_prefix("arn:")?.splitn(5, ':');
        let arn = Self {
            partition: fields.next()?,
            service: fields.next()?,
            region: fields.next()?,
            account: fields.next()?,
            resource: fields.next()?,
        };
        (text.len() <= MAX_ARN_BYTES).then_some(arn)
    }
}

/// The ARN of an IAM role, user, policy or instance profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IamArn {
    pub partition: String,
    pub account: String,
    pub kind: &'static str,
    /// Begins and ends with `/`.
    pub path: String,
    pub name: String,
}

impl IamArn {
    /// `kind` is the word before the path, such as `role`. The error says what is wrong with it.
    pub fn parse(text: &str, kind: &'static str) -> Result<Self, ParseError> {
        let shape = || format!("it must look like `arn:aws:iam::123456789012:{kind}/NAME`");
        if text.trim() != text {
            return Err("it has white space around it".into());
        }
        let arn = Arn::parse(text).ok_or_else(shape)?;
        if arn.service == "sts" && arn.resource.starts_with("assumed-role/") {
            return Err(format!("it names a session; {}", shape()).into());
        }
        let rest = arn.resource.strip_prefix(kind).filter(|rest| rest.starts_with('/'));
        let (Some((path, name)), "iam", "") =
            (rest.and_then(|rest| rest.rsplit_once('/')), arn.service, arn.region)
        else {
            return Err(shape().into());
        };
        let mut words = arn.partition.split('-');
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase());
        if words.next() != Some("aws") || !words.all(is_word) {
            return Err(ParseError::about(arn.partition, "is not a partition"));
        }
        if !(is_account_id(arn.account) || kind == "policy" && arn.account == "aws") {
            return Err("its account must be 12 digits".into());
        }
        if path.len() >= 512 || !path.bytes().all(|b| b.is_ascii_graphic()) {
            return Err("its path must be at most 512 printable ASCII characters".into());
        }
        let longest = if matches!(kind, "role" | "user") { 64 } else { 128 };
        if !is_iam_name(name, longest) {
            return Err(
                format!("its name must be 1 to {longest} letters, digits or `_+=,.@-`").into()
            );
        }
        Ok(Self {
            partition: arn.partition.to_owned(),
            account: arn.account.to_owned(),
            kind,
            path: format!("{path}/"),
            name: name.to_owned(),
        })
    }
}

impl fmt::Display for IamArn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { partition, account, kind, path, name } = self;
        write!(f, "arn:{partition}:iam::{account}:{kind}{path}{name}")
    }
}

pub fn is_account_id(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|b| b.is_ascii_digit())
}

pub fn is_iam_name(text: &str, longest: usize) -> bool {
    let allowed = |b: u8| b.is_ascii_alphanumeric() || b"_+=,.@-".contains(&b);
    (1..=longest).contains(&text.len()) && text.bytes().all(allowed)
}

/// Whether `text` is an id that IAM generates: `AROA…` for a role, `AIDA…` for a user.
pub fn is_unique_id(text: &str, prefix: &str) -> bool {
    let allowed = |b: u8| b.is_ascii_uppercase() || b.is_ascii_digit();
    text.starts_with(prefix) && (16..=128).contains(&text.len()) && text.bytes().all(allowed)
}

/// What comes before the 26 hexadecimal digits that end a name which the AWS provider made up.
pub fn name_prefix(name: &str) -> Option<&str> {
    let (prefix, suffix) = name.split_at_checked(name.len().checked_sub(26)?)?;
    suffix.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(prefix)
}
