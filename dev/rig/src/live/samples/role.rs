//! The only two writes: making a role with no permissions, and deleting it.

use anyhow::{Context, Result, anyhow};
use aws_sdk_iam::error::{ProvideErrorMetadata, SdkError};
use iamready::policy::escape;
use serde_json::json;
use tokio::time::Instant;

use super::account::{Account, BETWEEN_TRIES, SignedIn, TRIES};
use super::ask::Subject;

pub enum Creation {
    Made(Subject),
    /// IAM said no, so there is nothing of ours to delete.
    Refused(String),
    /// No clear answer came, so the role may exist.
    Unclear(String),
}

impl Creation {
    pub fn subject(&self) -> Result<&Subject> {
        match self {
            Self::Made(subject) => Ok(subject),
            Self::Refused(why) | Self::Unclear(why) => Err(anyhow!("cannot create it: {why}")),
        }
    }
}

/// The role trusts the caller alone.
pub async fn create(caller: &SignedIn, name: &str) -> Creation {
    let trust = json!({
        "Version": "2012-10-17",
        "Statement": [{
            "Effect": "Allow",
            "Action": "sts:AssumeRole",
            "Principal": {"AWS": caller.principal},
        }],
    });
    let request = caller.writes.create_role().role_name(name);
    match request.assume_role_policy_document(trust.to_string()).send().await {
        Ok(output) => match output.role.filter(|role| !role.role_id.is_empty()) {
            Some(role) => Creation::Made(Subject {
                name: name.to_owned(),
                arn: role.arn,
                id: role.role_id,
                made: Instant::now(),
            }),
            None => Creation::Unclear("IAM's answer holds no role".to_owned()),
        },
        Err(error) if is_refusal(&error) => Creation::Refused(describe(error)),
        Err(error) => Creation::Unclear(describe(error)),
    }
}

/// Deletes the role if it may exist. The error says how to finish by hand.
pub async fn remove(
    account: &Account,
    mut caller: SignedIn,
    name: &str,
    creation: &Creation,
) -> Result<()> {
    if matches!(creation, Creation::Refused(_)) {
        return Ok(());
    }
    let mut must_exist = matches!(creation, Creation::Made(_));
    let mut outcome = Ok(());
    for attempt in 0..TRIES {
        if attempt > 0 {
            tokio::time::sleep(BETWEEN_TRIES).await;
            // The keys may have expired while the role was watched.
            caller = account.sign_in().await.unwrap_or(caller);
        }
        let Err(error) = caller.writes.delete_role().role_name(name).send().await else {
            return Ok(());
        };
        // A call whose answer was lost may have deleted it.
        must_exist &= is_refusal(&error);
        // IAM may not show a new role yet, so even a harmless "no such role" is asked again.
        let is_gone = error.code() == Some("NoSuchEntity") && !must_exist;
        outcome = if is_gone { Ok(()) } else { Err(anyhow!(describe(error))) };
    }
    outcome.with_context(|| {
        format!(
            "a role may be left in the account. Remove it with:\n  \
             aws iam delete-role --region {} --role-name {name}\n",
            caller.region
        )
    })
}

/// Whether IAM answered that it did nothing.
fn is_refusal<E: ProvideErrorMetadata>(error: &SdkError<E>) -> bool {
    error.code().is_some()
        && error.raw_response().is_some_and(|response| response.status().is_client_error())
}

fn describe<E>(error: SdkError<E>) -> String
where
    E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static,
{
    escape(&match error.code() {
        Some(code) => format!("{code}: {}", error.message().unwrap_or_default()),
        None => format!("{:#}", anyhow::Error::new(error)),
    })
}
