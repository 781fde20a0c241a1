//! Lambda, which refuses a function whose role it cannot assume. Only image packages are kept.

use serde_json::{Value, json};

use super::consumer::{fill, overlay, text};
use super::{Answer, Api, Reply};
use crate::Error;

/// The action at a path such as `/2015-03-31/functions/NAME/code`.
pub(super) fn action(method: &str, path: &str) -> Option<&'static str> {
    let segments: Vec<_> = path.trim_matches('/').split('/').skip(1).collect();
    Some(match (method, segments.as_slice()) {
        ("POST", ["functions"]) => "CreateFunction",
        ("GET", ["functions", _]) => "GetFunction",
        ("DELETE", ["functions", _]) => "DeleteFunction",
        ("GET", ["functions", _, "configuration"]) => "GetFunctionConfiguration",
        ("PUT", ["functions", _, "configuration"]) => "UpdateFunctionConfiguration",
        ("PUT", ["functions", _, "code"]) => "UpdateFunctionCode",
        ("GET", ["functions", _, "versions"]) => "ListVersionsByFunction",
        ("GET", ["functions", _, "code-signing-config"]) => "GetFunctionCodeSigningConfig",
        ("GET", ["tags", _]) => "ListTags",
        ("POST", ["tags", _]) => "TagResource",
        ("DELETE", ["tags", _]) => "UntagResource",
        _ => return None,
    })
}

pub(super) fn serve(api: &mut Api) -> Answer {
    let in_path = api.optional("path").and_then(|path| path.split('/').nth(3));
    let named = in_path.or(api.optional("FunctionName")).ok_or_else(|| api.unknown_action())?;
    let arn = api.arn("function:", named);
    let name = arn.rsplit(':').next().unwrap_or_default();
    api.authorize_everywhere(&arn)?;
    let function = api.stored(&arn).ok_or_else(|| {
        Error::new(404, "ResourceNotFoundException", format!("Function not found: {arn}"))
    });
    let (status, body) = match api.action() {
        "CreateFunction" if function.is_ok() => {
            return Err(Error::new(
                409,
                "ResourceConflictException",
                format!("Function already exist: {name}"),
            ));
        }
        "CreateFunction" => {
            (201, configure(api, &arn, json!({ "FunctionArn": arn, "FunctionName": name }))?)
        }
        "UpdateFunctionConfiguration" => (200, configure(api, &arn, function?)?),
        "UpdateFunctionCode" => {
            let mut function = function?;
            function["Code"] = json!({ "ImageUri": api.optional("ImageUri") });
            api.store(&arn, &function);
            api.record(api.action(), name, None);
            (200, function)
        }
        "GetFunction" => {
            let function = function?;
            let code = json!({ "RepositoryType": "ECR", "ImageUri": function["Code"]["ImageUri"] });
            (200, json!({ "Configuration": function, "Code": code, "Tags": api.labels(&arn).tags }))
        }
        "GetFunctionConfiguration" => (200, function?),
        "GetFunctionCodeSigningConfig" => {
            (200, json!({ "FunctionName": function?["FunctionName"] }))
        }
        "ListVersionsByFunction" => {
            let mut function = function?;
            function["FunctionArn"] = json!(format!("{arn}:$LATEST"));
            (200, json!({ "Versions": [function] }))
        }
        "ListTags" => (200, json!({ "Tags": api.labels(&arn).tags })),
        "TagResource" | "UntagResource" | "DeleteFunction" => {
            function?;
            retag(api, &arn);
            if api.action() == "DeleteFunction" {
                api.forget(&arn);
            }
            api.record(api.action(), name, None);
            return Ok(Reply::new(204, "application/json", ""));
        }
        _ => return Err(api.unknown_action()),
    };
    Ok(Reply::new(status, "application/json", body.to_string()))
}

fn configure(api: &mut Api, arn: &str, mut function: Value) -> Result<Value, Error> {
    overlay(&mut function, &api.request.json, &["Tags", "FunctionName"]);
    let defaults = json!({
        "State": "Active",
        "LastUpdateStatus": "Successful",
        "LastModified": api.date(api.now),
        "Version": "$LATEST",
        "CodeSha256": "0".repeat(64),
        "PackageType": "Zip",
        "MemorySize": 128,
        "Timeout": 3,
        "Architectures": ["x86_64"],
        "EphemeralStorage": { "Size": 512 },
        "TracingConfig": { "Mode": "PassThrough" },
        "LoggingConfig": { "LogFormat": "Text", "LogGroup": format!("/aws/lambda/{}", text(&function["FunctionName"])) },
    });
    fill(&mut function, &defaults);
    let role = text(&function["Role"]);
    if !api.assumable("lambda", role) {
        return Err(Error::new(
            400,
            "InvalidParameterValueException",
            "The role defined for the function cannot be assumed by Lambda.",
        ));
    }
    let ready = api.ready("lambda", role);
    api.store(arn, &function);
    retag(api, arn);
    api.record(api.action(), text(&function["FunctionName"]), Some(ready));
    Ok(function)
}

/// Unlike other services, Lambda takes tags as a map, and the keys to remove in the query.
fn retag(api: &mut Api, arn: &str) {
    let request = api.request;
    let tags = &mut api.labels(arn).tags;
    let added = request.json["Tags"].as_object().into_iter().flatten();
    tags.extend(added.map(|(key, value)| (key.clone(), text(value).to_owned())));
    for (_, key) in
        form_urlencoded::parse(request.query().as_bytes()).filter(|(name, _)| name == "tagKeys")
    {
        tags.remove(key.as_ref());
    }
}
