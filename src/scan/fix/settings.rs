//! Copies the settings of a `provider "aws"` block that the iamready provider shares.

use super::layout::arguments;
use super::refusal::Refusal;
use crate::scan::terraform::module::Module;
use crate::scan::terraform::syntax::{Body, Entry, Expr};

/// Each block, where "" is the provider's own, with the arguments and blocks that it takes.
#[rustfmt::skip]
pub const COPIED: [(&str, &[&str]); 4] = [
    ("", &[
        "region", "profile", "shared_config_files", "shared_credentials_files", "access_key",
        "secret_key", "token", "assume_role", "assume_role_with_web_identity", "endpoints",
        "http_proxy", "https_proxy", "no_proxy", "custom_ca_bundle", "use_fips_endpoint",
        "use_dualstack_endpoint", "allowed_account_ids",
    ]),
    ("assume_role", &[
        "role_arn", "session_name", "external_id", "duration", "source_identity", "tags",
        "transitive_tag_keys",
    ]),
    ("assume_role_with_web_identity", &[
        "role_arn", "session_name", "duration", "web_identity_token", "web_identity_token_file",
    ]),
    ("endpoints", &[
        "sts", "iam", "kms", "dynamodb", "ec2", "ecr", "logs", "s3", "secretsmanager", "sqs", "ssm",
    ]),
];

const SECRETS: [&str; 5] =
    ["access_key", "secret_key", "token", "external_id", "web_identity_token"];

/// They choose the identity or the instance, and have no counterpart.
const UNMATCHED: [&str; 2] = ["for_each", "shared_credentials_file"];

/// The body of the iamready provider's block. It is empty if there is nothing to copy.
pub fn copy(module: &Module, aws: &Body, alias: Option<&str>) -> Result<String, Refusal> {
    if UNMATCHED.iter().any(|name| aws.entry(name).is_some()) {
        return Err(Refusal::UnclearProvider);
    }
    let alias = alias.map(|alias| ("alias", format!("\"{alias}\"")));
    body(module, aws, "", alias.into_iter().collect(), "  ")
}

fn body<'a>(
    module: &Module,
    from: &'a Body,
    of: &str,
    mut pairs: Vec<(&'a str, String)>,
    indent: &str,
) -> Result<String, Refusal> {
    let mut blocks = Vec::new();
    for entry in from.0.iter().filter(|entry| takes(of, entry)) {
        check_for_secrets(module, entry)?;
        match &entry.value {
            Expr::Block(inner) => {
                let inner = body(module, inner, &entry.name, Vec::new(), &format!("{indent}  "))?;
                let block = format!("{indent}{} {{\n{inner}\n{indent}}}", entry.name);
                blocks.extend((!inner.is_empty()).then_some(block));
            }
            Expr::Dynamic(each) => {
                let Expr::Block(content) = &each.value else { continue };
                content.0.iter().try_for_each(|inner| check_for_secrets(module, inner))?;
                if !content.0.iter().all(|inner| takes(&entry.name, inner)) {
                    return Err(Refusal::UnclearProvider);
                }
                blocks.push(format!("{indent}{}", module.text(entry.span)));
            }
            _ => {
                let value = module.text(entry.value_span);
                pairs.push((&entry.name, value.to_owned()));
                // The AWS provider uses a lone `http_proxy` for `https` too, and ours does not.
                if *entry.name == *"http_proxy" && from.entry("https_proxy").is_none() {
                    pairs.push(("https_proxy", value.to_owned()));
                }
            }
        }
    }
    let pairs = (!pairs.is_empty()).then(|| arguments(&pairs, indent));
    Ok(pairs.into_iter().chain(blocks).collect::<Vec<_>>().join("\n\n"))
}

fn takes(block: &str, entry: &Entry) -> bool {
    COPIED.iter().any(|(name, entries)| *name == block && entries.contains(&&*entry.name))
}

fn check_for_secrets(module: &Module, entry: &Entry) -> Result<(), Refusal> {
    let has_password =
        entry.name.ends_with("_proxy") && module.text(entry.value_span).contains('@');
    let is_secret = has_password || SECRETS.contains(&&*entry.name);
    if is_secret && has_literal(&entry.value) { Err(Refusal::LiteralSecret) } else { Ok(()) }
}

/// Whether text that is written out can be, or be part of, the value. A key or a file's name cannot.
fn has_literal(value: &Expr) -> bool {
    match value {
        Expr::Null | Expr::Bool(_) | Expr::Reference(_) => false,
        Expr::Text(text) => !text.is_empty(),
        Expr::Traversal(of, _) => has_literal(of),
        Expr::Conditional(parts) => parts[1..].iter().any(has_literal),
        Expr::Template(parts) | Expr::List(parts) => parts.iter().any(has_literal),
        Expr::Call(call) => call.function != "file" && call.arguments.iter().any(has_literal),
        _ => true,
    }
}
