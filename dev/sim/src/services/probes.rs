//! The harmless calls by which a role's permissions are probed.
//!
//! Every key, bucket, secret and table is taken to exist, and every version or item within one to
//! be missing. The probes of EC2 and SSM are with the rest of those services.

use serde_json::{Value, json};

use super::{Answer, Api, Dialect, Reply};
use crate::Error;

/// Valid base64 too, so it can stand for a blob.
pub(super) const SECRET: &str = "SIMSECRETval";

pub(super) fn serve(api: &mut Api) -> Answer {
    let body = match (api.request.call.service.as_str(), api.action()) {
        ("s3", "HeadBucket" | "HeadObject") => return s3_head(api),
        ("kms", "ListRetirableGrants") => {
            let (region, principal) = (api.region(), api.required("RetiringPrincipal")?);
            api.cloud.world.list_retirable_grants(api.now, region, api.key(), principal)?;
            json!({ "Grants": [], "Truncated": false })
        }
        ("kms", _) => kms(api)?,
        ("ecr", _) => ecr(api)?,
        ("secretsmanager", "GetSecretValue" | "DescribeSecret") => secret(api)?,
        ("sqs", "GetQueueAttributes") => {
            let mut segments = api.required("QueueUrl")?.rsplit('/');
            let name = segments.next().unwrap_or_default();
            let account = segments.next().map_or_else(|| api.account(), str::to_owned);
            api.authorize(&format!(
                "arn:{}:sqs:{}:{account}:{name}",
                api.cloud.world.partition(),
                api.region()
            ))?;
            json!({})
        }
        ("logs", "DescribeLogStreams") => {
            let group = api.required("logGroupIdentifier").or(api.required("logGroupName"))?;
            if group.ends_with('*') {
                return Err(Error::new(
                    400,
                    "InvalidParameterException",
                    "A log group's identifier cannot end in an asterisk.",
                ));
            }
            // Policies name a group both with and without a trailing `:*`, and either grants this.
            let arn = api.arn("log-group:", group);
            api.authorize(&format!("{arn}:log-stream:")).or_else(|denial| {
                if denial.message.contains("explicit deny") {
                    Err(denial)
                } else {
                    api.authorize(&arn)
                }
            })?;
            json!({ "logStreams": [] })
        }
        ("dynamodb", "DescribeTable") => {
            let arn = api.arn("table/", api.required("TableName")?);
            api.authorize(&arn)?;
            json!({ "Table": { "TableName": arn.rsplit('/').next(), "TableArn": arn, "TableStatus": "ACTIVE" } })
        }
        _ => return Err(api.unknown_action()),
    };
    Ok(Reply::json(body))
}

pub(super) fn is_dry_run(api: &Api) -> bool {
    api.optional("DryRun") == Some("true") && !api.cloud.settings.ignore_dry_run
}

/// Authorises a call for something missing, unless the service is set to look first.
pub(super) fn authorize_lookup(api: &mut Api, resource: &str) -> Result<(), Error> {
    match api.authorize(resource) {
        Err(error) if error.code == "AccessDenied" && api.cloud.settings.authorize_after_lookup => {
            Ok(())
        }
        outcome => outcome,
    }
}

fn kms(api: &mut Api) -> Result<Value, Error> {
    let id = api.required("KeyId")?;
    let arn = api.arn(if id.starts_with("alias/") { "" } else { "key/" }, id);
    let has = |name| api.optional(name).is_some();
    let ignores_ciphertext = has("DryRun")
        && api.optional("DryRunModifiers").is_some_and(|list| list.contains("IGNORE_CIPHERTEXT"));
    let sized = has("KeySpec") != has("NumberOfBytes");
    let (complete, answer) = match api.action() {
        "DescribeKey" => (
            true,
            json!({ "KeyMetadata": { "KeyId": id, "Arn": arn, "Enabled": true, "KeyState": "Enabled" } }),
        ),
        "Decrypt" => (
            has("CiphertextBlob") || ignores_ciphertext,
            json!({ "KeyId": arn, "Plaintext": SECRET }),
        ),
        "Encrypt" => (has("Plaintext"), json!({ "KeyId": arn, "CiphertextBlob": "AAAA" })),
        "GenerateDataKey" => {
            (sized, json!({ "KeyId": arn, "CiphertextBlob": "AAAA", "Plaintext": SECRET }))
        }
        "GenerateDataKeyWithoutPlaintext" => {
            (sized, json!({ "KeyId": arn, "CiphertextBlob": "AAAA" }))
        }
        _ => return Err(api.unknown_action()),
    };
    if !complete {
        return Err(Error::new(
            400,
            "ValidationException",
            "The request lacks a parameter that this operation needs.",
        ));
    }
    api.authorize(&arn)?;
    let algorithm = api.optional("EncryptionAlgorithm").unwrap_or("SYMMETRIC_DEFAULT");
    let spec = api.cloud.world.key_spec(&arn);
    // `RSA_2048` takes `RSAES_OAEP_SHA_256`, and `SM2` takes `SM2PKE`.
    if api.action() != "DescribeKey"
        && !algorithm.starts_with(spec.split('_').next().unwrap_or(spec))
    {
        let message = format!("Algorithm {algorithm} is incompatible with key spec {spec}.");
        return Err(Error::new(400, "InvalidKeyUsageException", message));
    }
    if is_dry_run(api) && api.action() != "DescribeKey" {
        return Err(Error::new(
            400,
            "DryRunOperationException",
            "The request would have succeeded, but the DryRun option is set.",
        ));
    }
    Ok(answer)
}

fn s3_head(api: &mut Api) -> Answer {
    let path = api.required("path")?.strip_prefix('/').unwrap_or_default();
    let (bucket, object) = path.split_once('/').unwrap_or((path, ""));
    let home = api
        .cloud
        .settings
        .bucket_regions
        .get(bucket)
        .map_or(api.region(), String::as_str)
        .to_owned();
    let partition = api.cloud.world.partition();
    let outcome = if home != api.region() {
        Err(Error::new(301, "PermanentRedirect", "The bucket is in another region."))
    } else if object.is_empty() {
        api.authorize_as("s3:ListBucket", &format!("arn:{partition}:s3:::{bucket}"))
    } else {
        api.authorize_as("s3:GetObject", &format!("arn:{partition}:s3:::{path}"))
    };
    let reply = match outcome {
        Ok(()) => Reply::new(200, "application/xml", ""),
        Err(error) => Dialect::S3.error(&Dialect::S3.respell(error)),
    };
    Ok(reply.with_header("x-amz-bucket-region", &home).with_header("x-amz-request-id", "SIMULATED"))
}

fn ecr(api: &mut Api) -> Result<Value, Error> {
    let name = api.required("repositoryName")?;
    let account = api.optional("registryId").map_or_else(|| api.account(), str::to_owned);
    let arn = format!(
        "arn:{}:ecr:{}:{account}:repository/{name}",
        api.cloud.world.partition(),
        api.region()
    );
    let asked = |field: &str| api.request.json[field].as_array().into_iter().flatten();
    match api.action() {
        "DescribeImages" => api.authorize(&arn).map(|()| json!({ "imageDetails": [] })),
        "BatchCheckLayerAvailability" => {
            let failure =
                |digest| json!({ "layerDigest": digest, "failureCode": "MissingLayerDigest" });
            let failures: Vec<_> = asked("layerDigests").map(failure).collect();
            api.authorize(&arn).map(|()| json!({ "layers": [], "failures": failures }))
        }
        "BatchGetImage" => {
            let failure = |id| json!({ "imageId": id, "failureCode": "ImageNotFound" });
            let failures: Vec<_> = asked("imageIds").map(failure).collect();
            authorize_lookup(api, &arn).map(|()| json!({ "images": [], "failures": failures }))
        }
        "GetDownloadUrlForLayer" => {
            authorize_lookup(api, &arn)?;
            Err(Error::new(400, "LayersNotFoundException", "The layer does not exist."))
        }
        _ => Err(api.unknown_action()),
    }
}

fn secret(api: &mut Api) -> Result<Value, Error> {
    let id = api.required("SecretId")?;
    // A secret's ARN ends in six characters that its name lacks.
    let arn = if id.starts_with("arn:") {
        id.to_owned()
    } else {
        api.arn("secret:", &format!("{id}-AbCdEf"))
    };
    match (api.action(), api.optional("VersionId")) {
        ("DescribeSecret", _) => api.authorize(&arn).map(|()| json!({ "ARN": arn, "Name": id })),
        (_, None) => {
            api.authorize(&arn).map(|()| json!({ "ARN": arn, "Name": id, "SecretString": SECRET }))
        }
        (_, Some(version)) if !(32..=64).contains(&version.len()) => {
            Err(Error::new(400, "ValidationException", "VersionId must have 32 to 64 characters."))
        }
        (_, Some(version)) => {
            authorize_lookup(api, &arn)?;
            let message = format!(
                "Secrets Manager can't find the specified secret value for VersionId: {version}"
            );
            Err(Error::new(400, "ResourceNotFoundException", message))
        }
    }
}
