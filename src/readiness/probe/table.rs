//! Every probe, and how its request is built.
//!
//! Left out on purpose: calls that return a credential or a plaintext key when a dry run is
//! ignored, Lambda's dry run, which then invokes, and ECR pulls, which can fill a cache.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Authorised::{self, Error, ErrorNaming, Success};
use super::{DENY_ALL, Recipe, Request, Service, Subject};
use crate::policy::{Arn, IamArn, Partition};

const fn service(
    name: &'static str,
    id: &'static str,
    host: &'static str,
    fips_host: &'static str,
) -> Service {
    Service { name, id, host, fips_host }
}

static DYNAMODB: Service = service("dynamodb", "DynamoDB", "dynamodb", "dynamodb-fips");
static EC2: Service = service("ec2", "EC2", "ec2", "ec2-fips");
static ECR: Service = service("ecr", "ECR", "api.ecr", "api.ecr-fips");
static KMS: Service = service("kms", "KMS", "kms", "kms-fips");
static LOGS: Service = service("logs", "CloudWatch Logs", "logs", "logs-fips");
static S3: Service = service("s3", "S3", "s3", "s3-fips");
static SECRETS: Service =
    service("secretsmanager", "Secrets Manager", "secretsmanager", "secretsmanager-fips");
static SQS: Service = service("sqs", "SQS", "sqs", "sqs-fips");
static SSM: Service = service("ssm", "SSM", "ssm", "ssm-fips");
static STS: Service = service("sts", "STS", "sts", "sts-fips");

pub static SERVICES: [&Service; 10] =
    [&DYNAMODB, &EC2, &ECR, &KMS, &LOGS, &S3, &SECRETS, &SQS, &SSM, &STS];

/// Versions and a digest that are well formed and that nothing has.
const NO_SECRET_VERSION: &str = "69616d72-6561-6479-8000-70726f626500";
const NO_PARAMETER_VERSION: &str = "999999999";
const NO_DIGEST: &str = "sha256:0000000000000000000000000000000000000000000000000000000000000000";

const KMS_DRY_RUN: Authorised = Error(&["DryRunOperationException"]);

const fn recipe(
    action: &'static str,
    target: &'static str,
    call: &'static str,
    authorised: Authorised,
    build: fn(&Subject<'_>) -> Option<Request>,
) -> Recipe {
    Recipe { action, target, call, authorised, needs_control: false, build }
}

const fn with_control(mut recipe: Recipe) -> Recipe {
    recipe.needs_control = true;
    recipe
}

const fn ec2_describe(action: &'static str) -> Recipe {
    recipe(action, "`*`", "A dry run", Error(&["DryRunOperation"]), |s| {
        (s.resource == "*").then(|| query(&EC2, s, "2016-11-15", &[("DryRun", "true")]))
    })
}

#[rustfmt::skip]
pub static RECIPES: [Recipe; 22] = [
    recipe("dynamodb:DescribeTable", "a table", "The call itself", Success("Table"), |s| {
        named(s, "dynamodb", "table/").filter(|name| !name.contains('/'))?;
        Some(json_call(&DYNAMODB, "DynamoDB_20120810", "1.0", s, json!({"TableName": s.resource})))
    }),
    ec2_describe("ec2:DescribeInstances"),
    ec2_describe("ec2:DescribeNetworkInterfaces"),
    ec2_describe("ec2:DescribeRegions"),
    ec2_describe("ec2:DescribeSecurityGroups"),
    ec2_describe("ec2:DescribeSubnets"),
    ec2_describe("ec2:DescribeVpcs"),
    recipe("ecr:BatchCheckLayerAvailability", "a repository", "Asks after a layer that does not exist", Success("failures"),
        |s| ecr(s, "layerDigests", json!([NO_DIGEST]))),
    recipe("ecr:DescribeImages", "a repository", "Asks for one image's metadata", Success("imageDetails"),
        |s| ecr(s, "maxResults", json!(1))),
    recipe("kms:Decrypt", "a key", "A dry run with no ciphertext", KMS_DRY_RUN,
        |s| kms(s, json!({"DryRun": true, "DryRunModifiers": ["IGNORE_CIPHERTEXT"]}))),
    recipe("kms:DescribeKey", "a key", "The call itself", Success("KeyMetadata"),
        |s| kms(s, json!({}))),
    recipe("kms:Encrypt", "a key", "A dry run on one zero byte", KMS_DRY_RUN,
        |s| kms(s, json!({"DryRun": true, "Plaintext": "AA=="}))),
    recipe("kms:GenerateDataKeyWithoutPlaintext", "a symmetric key", "A dry run", KMS_DRY_RUN,
        |s| kms(s, json!({"DryRun": true, "KeySpec": "AES_256"}))),
    recipe("logs:DescribeLogStreams", "a log group, with or without `:*`", "Asks for one stream's metadata", Success("logStreams"), |s| {
        let body = json!({"logGroupIdentifier": log_group(s.resource)?, "limit": 1});
        Some(json_call(&LOGS, "Logs_20140328", "1.1", s, body))
    }),
    recipe("s3:GetObject", "an object that exists", "`HEAD` on the object", Success("x-amz-request-id"), |s| {
        let (bucket, key) = named(s, "s3", "")?.split_once('/')?;
        // URL parsers resolve dot segments, which would aim the call at another object.
        let is_plain = !key.is_empty() && !key.split('/').any(|segment| segment == "." || segment == "..");
        head(bucket, key).filter(|_| is_plain)
    }),
    recipe("s3:ListBucket", "a bucket", "`HEAD` on the bucket", Success("x-amz-request-id"),
        |s| head(named(s, "s3", "")?, "")),
    recipe("secretsmanager:DescribeSecret", "a secret, by its full ARN", "The call itself", Success("ARN"),
        |s| secret(s, json!({}))),
    with_control(recipe("secretsmanager:GetSecretValue", "a secret, by its full ARN", "Asks for a version that does not exist",
        ErrorNaming("ResourceNotFoundException", NO_SECRET_VERSION),
        |s| secret(s, json!({"VersionId": NO_SECRET_VERSION})))),
    recipe("sqs:GetQueueAttributes", "a queue", "Asks for no attributes", Success("{}"), |s| {
        let (name, arn) = (named(s, "sqs", "")?, Arn::parse(s.resource)?);
        let domain = Partition::of_region(arn.region).domain;
        let url = format!("https://sqs.{}.{domain}/{}/{name}", arn.region, arn.account);
        Some(json_call(&SQS, "AmazonSQS", "1.0", s, json!({"QueueUrl": url})))
    }),
    with_control(recipe("ssm:GetParameter", "a parameter", "Asks for a version that does not exist, undecrypted",
        Error(&["ParameterVersionNotFound", "ParameterNotFound"]),
        |s| parameter(s, |name| json!({"Name": name, "WithDecryption": false})))),
    with_control(recipe("ssm:GetParameters", "a parameter", "Asks for a version that does not exist, undecrypted",
        Success("InvalidParameters"),
        |s| parameter(s, |name| json!({"Names": [name], "WithDecryption": false})))),
    recipe("sts:AssumeRole", "a role", "Opens a 900 s session that denies everything, and discards it", Success("AssumeRoleResponse"), |s| {
        IamArn::parse(s.resource, "role").ok().filter(|_| is_exact(s.resource))?;
        let fields = [("RoleArn", s.resource), ("RoleSessionName", s.session_name), ("DurationSeconds", "900"), ("Policy", DENY_ALL)];
        Some(query(&STS, s, "2011-06-15", &fields))
    }),
];

fn is_exact(resource: &str) -> bool {
    !resource.contains(['*', '?']) && !resource.contains("${")
}

/// What follows `prefix` in the subject's ARN, if that names one resource of `service`.
fn named<'a>(subject: &Subject<'a>, service: &str, prefix: &str) -> Option<&'a str> {
    let arn = Arn::parse(subject.resource)
        .filter(|arn| arn.service == service && is_exact(subject.resource))?;
    let is_placed = arn.region.is_empty() == (service == "s3");
    arn.resource.strip_prefix(prefix).filter(|name| is_placed && !name.is_empty())
}

/// The ARN of the one log group that `resource` names, without any wildcard for its streams.
pub fn log_group(resource: &str) -> Option<&str> {
    let resource = [":log-stream:*", ":*"]
        .iter()
        .find_map(|suffix| resource.strip_suffix(suffix))
        .unwrap_or(resource);
    let name = named(&Subject { operation: "", resource, session_name: "" }, "logs", "log-group:")?;
    (!name.contains(':')).then_some(resource)
}

fn kms(subject: &Subject<'_>, mut body: Value) -> Option<Request> {
    named(subject, "kms", "key/")?;
    body["KeyId"] = subject.resource.into();
    Some(kms_call(subject, body))
}

pub(super) fn kms_call(subject: &Subject<'_>, body: Value) -> Request {
    json_call(&KMS, "TrentService", "1.1", subject, body)
}

fn secret(subject: &Subject<'_>, mut body: Value) -> Option<Request> {
    named(subject, "secretsmanager", "secret:")?;
    body["SecretId"] = subject.resource.into();
    Some(json_call(&SECRETS, "secretsmanager", "1.1", subject, body))
}

fn parameter(subject: &Subject<'_>, body: fn(String) -> Value) -> Option<Request> {
    // A colon would start a selector of the user's own, and that version may exist.
    named(subject, "ssm", "parameter/").filter(|name| !name.contains(':'))?;
    let name = format!("{}:{NO_PARAMETER_VERSION}", subject.resource);
    Some(json_call(&SSM, "AmazonSSM", "1.1", subject, body(name)))
}

fn ecr(subject: &Subject<'_>, key: &str, value: Value) -> Option<Request> {
    let (name, account) =
        (named(subject, "ecr", "repository/")?, Arn::parse(subject.resource)?.account);
    let body = json!({"registryId": account, "repositoryName": name, key: value});
    Some(json_call(&ECR, "AmazonEC2ContainerRegistry_V20150921", "1.1", subject, body))
}

fn head(bucket: &str, key: &str) -> Option<Request> {
    const KEY: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    let is_bucket = (3..=63).contains(&bucket.len())
        && bucket.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
    let path =
        if key.is_empty() { String::new() } else { format!("/{}", utf8_percent_encode(key, KEY)) };
    is_bucket.then(|| Request {
        service: &S3,
        method: "HEAD",
        bucket: Some(bucket.to_owned()),
        path,
        headers: Vec::new(),
        body: String::new(),
    })
}

fn json_call(
    service: &'static Service,
    prefix: &str,
    version: &str,
    subject: &Subject<'_>,
    body: Value,
) -> Request {
    let headers = vec![
        ("content-type", format!("application/x-amz-json-{version}")),
        ("x-amz-target", format!("{prefix}.{}", subject.operation)),
    ];
    post(service, headers, body.to_string())
}

fn query(
    service: &'static Service,
    subject: &Subject<'_>,
    version: &str,
    fields: &[(&str, &str)],
) -> Request {
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    form.append_pair("Action", subject.operation)
        .append_pair("Version", version)
        .extend_pairs(fields);
    post(
        service,
        vec![("content-type", "application/x-www-form-urlencoded".to_owned())],
        form.finish(),
    )
}

fn post(service: &'static Service, headers: Vec<(&'static str, String)>, body: String) -> Request {
    Request { service, method: "POST", bucket: None, path: "/".to_owned(), headers, body }
}
