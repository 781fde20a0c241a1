//! The flags, and the same inputs that an engine would send for them.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Parser, Subcommand};

use super::files::read_policy;
use crate::readiness::Failure;
use crate::resource::{Inputs, MAX_ENTRIES, Object, Value};

const EXIT_CODES: &str = "Exit codes:
  0    Ready
  1    Contradicted, or --min-evidence is out of reach
  2    Invalid or over-limit input
  3    Timed out with something absent or not yet confirmed (for check: not yet)
  4    Cannot check: bad credentials, no usable answer, or IAM cannot be read
  130  Interrupted";

/// Waits until an AWS IAM role and its policies are usable, and says why when they are not.
#[derive(Parser)]
#[command(name = "iamready", bin_name = "iamready", version, after_help = EXIT_CODES)]
pub struct Arguments {
    #[command(subcommand)]
    pub(super) command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Wait until the role is ready
    #[command(after_help = EXIT_CODES)]
    Wait {
        #[command(flatten)]
        gate: Gate,
        /// Time allowed for what cannot be observed; 0s skips it [default: 15s]
        #[arg(long, value_name = "DURATION")]
        settle: Option<String>,
    },
    /// Look once, and print each check, the caller and the endpoints
    #[command(after_help = EXIT_CODES)]
    Check {
        #[command(flatten)]
        gate: Gate,
    },
}

#[derive(Args)]
pub(super) struct Gate {
    /// The role's ARN, or its name in the caller's account
    role: String,
    /// The role's AROA… id, which reveals a role created again under its old name
    #[arg(long, value_name = "ID")]
    role_unique_id: Option<String>,
    /// A service that the trust policy must admit, such as ecs-tasks (repeatable)
    #[arg(long, value_name = "SERVICE")]
    trusted_service: Vec<String>,
    /// An account, IAM ARN or identity provider that the trust policy must admit (repeatable)
    #[arg(long, value_name = "PRINCIPAL")]
    trusted_principal: Vec<String>,
    /// The trust policy that must be in force
    #[arg(long, value_name = "FILE")]
    trust_policy: Option<PathBuf>,
    /// A managed policy that must be attached (repeatable)
    #[arg(long, value_name = "ARN")]
    policy_arn: Vec<String>,
    /// An inline policy that must exist (repeatable)
    #[arg(long, value_name = "NAME")]
    inline_policy_name: Vec<String>,
    /// A policy that must be in force, inline or attached (repeatable)
    #[arg(long, value_name = "FILE")]
    policy_document: Vec<PathBuf>,
    /// What the role's own policies must allow (repeatable)
    #[arg(long, value_name = "ACTION[=RESOURCE]")]
    permission: Vec<String>,
    /// The name or ARN of an instance profile that must hold the role
    #[arg(long, value_name = "PROFILE")]
    instance_profile: Option<String>,
    /// Where live checks run; the first is also where the caller is looked up (repeatable)
    #[arg(long)]
    region: Vec<String>,
    /// The external id for the trial AssumeRole
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    external_id: Option<String>,
    /// The session name for the trial AssumeRole [default: iamready]
    #[arg(long, value_name = "NAME")]
    session_name: Option<String>,
    /// Which of IAM and STS may be asked: auto, iam_only or sts_only [default: auto]
    #[arg(long)]
    mode: Option<String>,
    /// Whether to ask KMS if a role that is not assumed has arrived: auto, required or off
    /// [default: auto, or off under --mode iam_only]
    #[arg(long, value_name = "WHEN")]
    arrival_check: Option<String>,
    /// Fail rather than open on less: configured, assumed or exercised [default: configured]
    #[arg(long, value_name = "EVIDENCE")]
    min_evidence: Option<String>,
    /// Bounds everything, loading credentials included [default: 5m]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<String>,
    /// The AWS profile to use; it beats keys in the environment
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    profile: Option<String>,
    /// The URL for every STS call
    #[arg(long, value_name = "URL", value_parser = NonEmptyStringValueParser::new())]
    sts_endpoint: Option<String>,
    /// The URL for IAM
    #[arg(long, value_name = "URL", value_parser = NonEmptyStringValueParser::new())]
    iam_endpoint: Option<String>,
    /// Print one JSON object: the outputs, or an error
    #[arg(long)]
    pub json: bool,
}

impl Gate {
    pub fn settings(&self) -> Inputs {
        let endpoints =
            object([("sts", text(&self.sts_endpoint)), ("iam", text(&self.iam_endpoint))]);
        let region = text(&self.region.first().cloned());
        object([
            ("region", region),
            ("profile", text(&self.profile)),
            ("endpoints", Value::List(vec![Value::Map(endpoints)])),
        ])
        .into()
    }

    /// The inputs, and what was wrong with any file, which is then left out of them.
    pub fn inputs(&self, settle: Option<String>) -> (Inputs, Vec<Failure>) {
        let mut problems = Vec::new();
        let mut read = |path, attribute| {
            read_policy(path, attribute).map_err(|problem| problems.push(problem)).ok()
        };
        let trust_policy = self.trust_policy.as_deref().and_then(|path| read(path, "trust_policy"));
        let documents: Vec<String> = match self.policy_document.len() {
            // So many are refused by their count alone, without being read.
            count if count > MAX_ENTRIES => vec![String::new(); count],
            _ => self
                .policy_document
                .iter()
                .filter_map(|path| read(path, "policy_documents"))
                .collect(),
        };
        let permission = |flag: &String| {
            let (action, resource) = flag.split_once('=').unwrap_or((flag, "*"));
            Value::Map(object([
                ("actions", Value::texts([action])),
                ("resources", Value::texts([resource])),
            ]))
        };
        let inputs = object([
            ("role_arn", Value::Text(self.role.clone())),
            ("role_unique_id", text(&self.role_unique_id)),
            ("trusted_services", Value::texts(&self.trusted_service)),
            ("trusted_principals", Value::texts(&self.trusted_principal)),
            ("trust_policy", text(&trust_policy)),
            ("policy_arns", Value::texts(&self.policy_arn)),
            ("inline_policy_names", Value::texts(&self.inline_policy_name)),
            ("policy_documents", Value::texts(documents)),
            ("permissions", Value::List(self.permission.iter().map(permission).collect())),
            ("instance_profile", text(&self.instance_profile)),
            ("regions", Value::texts(&self.region)),
            ("external_id", text(&self.external_id)),
            ("session_name", text(&self.session_name)),
            ("mode", text(&self.mode)),
            ("arrival_check", text(&self.arrival_check)),
            ("min_evidence", text(&self.min_evidence)),
            ("settle", text(&settle)),
            ("timeout", text(&self.timeout)),
        ]);
        (inputs.into(), problems)
    }
}

fn text(flag: &Option<String>) -> Value {
    flag.clone().map_or(Value::Null, Value::Text)
}

fn object<const N: usize>(fields: [(&str, Value); N]) -> Object {
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
