//! The named account, and credentials that have been shown to belong to it.
//!
//! Reads go through the product's own client, so they are routed as a gate's are, each on a new
//! connection and with no retry. That client cannot write, so writes have an SDK client here.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::{BehaviorVersion, Region};
use aws_sdk_iam::config::{Credentials, ProvideCredentials, SharedCredentialsProvider};
use iamready::policy::{Arn, Partition, is_region, quote};
use iamready::readiness::{CallError, Cloud, Secret, Session, Settings};

use super::http::Http;

/// How often a call that is not a measurement is made before its failure is final.
pub const TRIES: u32 = 4;
pub const BETWEEN_TRIES: Duration = Duration::from_secs(1);

pub struct Account {
    id: String,
    region: String,
    http: Http,
    credentials: SharedCredentialsProvider,
}

/// One set of keys, whose account was checked. Every call for one role is signed with them.
pub struct SignedIn {
    pub reads: Box<dyn Cloud>,
    pub writes: aws_sdk_iam::Client,
    pub keys: Session,
    pub partition: &'static Partition,
    pub region: String,
    pub account: String,
    /// The caller's ARN, as STS gives it.
    pub arn: String,
    /// The user or role behind that ARN, as a trust policy names it.
    pub principal: String,
}

impl Account {
    /// Calls nothing.
    pub async fn new(id: &str, region: &str) -> Result<Self> {
        ensure!(is_region(region), "{} is not a region: write it like `eu-west-1`", quote(region));
        let http = Http::new()?;
        let config = aws_config::defaults(BehaviorVersion::latest())
            .region(Region::new(region.to_owned()))
            .http_client(http.clone())
            .load()
            .await;
        let credentials = config.credentials_provider().context("there are no credentials")?;
        Ok(Self { id: id.to_owned(), region: region.to_owned(), http, credentials })
    }

    /// Loads credentials afresh, since a long run outlasts a session, and refuses any other
    /// account's.
    pub async fn sign_in(&self) -> Result<SignedIn> {
        let credentials =
            self.credentials.provide_credentials().await.context("cannot load credentials")?;
        let keys = Session {
            role_id: String::new(),
            access_key: Secret::new(credentials.access_key_id()),
            secret_key: Secret::new(credentials.secret_access_key()),
            token: Secret::new(credentials.session_token().unwrap_or_default()),
        };
        let settings = Settings {
            region: Some(self.region.clone()),
            access_key: Some(keys.access_key.clone()),
            secret_key: Some(keys.secret_key.clone()),
            token: credentials.session_token().map(Secret::new),
            ..Settings::default()
        };
        let partition = Partition::of_region(&self.region);
        let reads = iamready::aws::connect(Arc::new(settings), partition).await;
        let reads = reads.map_err(anyhow::Error::msg)?;
        let caller = patiently(|| reads.identify(&self.region, None)).await;
        let caller = caller.context("cannot tell whose credentials these are")?;
        ensure!(
            caller.account == self.id,
            "the credentials are for the account {}, and `--account` allows only {}",
            caller.account,
            self.id
        );
        Ok(SignedIn {
            principal: principal(&*reads, &caller.arn).await?,
            writes: self.writer(reads.endpoint("iam", &self.region), partition, credentials),
            reads,
            keys,
            partition,
            region: self.region.clone(),
            account: caller.account,
            arn: caller.arn,
        })
    }

    /// It does not retry: a role's age is counted from the one call that made it.
    fn writer(&self, url: String, partition: &Partition, keys: Credentials) -> aws_sdk_iam::Client {
        let config = aws_sdk_iam::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .http_client(self.http.clone())
            .endpoint_url(url)
            .region(Region::new(partition.iam_region))
            .credentials_provider(keys)
            .retry_config(RetryConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        aws_sdk_iam::Client::from_conf(config.build())
    }
}

/// A session's ARN lacks its role's path, which only IAM can supply.
async fn principal(reads: &dyn Cloud, caller: &str) -> Result<String> {
    let resource = Arn::parse(caller).map(|arn| arn.resource).unwrap_or_default();
    match resource.split('/').collect::<Vec<_>>()[..] {
        ["user", ..] => Ok(caller.to_owned()),
        ["assumed-role", name, _session] => {
            let role = patiently(|| reads.role(name)).await;
            Ok(role.context("cannot read the caller's own role")?.arn)
        }
        _ => bail!("the caller must be an IAM user or role, and is {}", quote(caller)),
    }
}

/// Repeats a read through throttling and network faults.
pub async fn patiently<T, F>(call: impl Fn() -> F) -> Result<T, CallError>
where
    F: Future<Output = Result<T, CallError>>,
{
    for _ in 1..TRIES {
        match call().await {
            Err(error) if error.is_transient() => tokio::time::sleep(BETWEEN_TRIES).await,
            outcome => return outcome,
        }
    }
    call().await
}
