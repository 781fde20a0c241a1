//! App Runner, which refuses a service whose roles it cannot assume.

use serde_json::{Value, json};

use super::consumer::{UPPER_CASE_TAGS, fill, overlay, text};
use super::{Answer, Api, REQUEST_ID, Reply};
use crate::Error;

pub(super) fn serve(api: &mut Api) -> Answer {
    let arn = api.optional("ServiceArn").or(api.optional("ResourceArn")).unwrap_or("*");
    api.authorize_everywhere(arn)?;
    let service = api.stored(arn).ok_or_else(|| {
        Error::new(400, "ResourceNotFoundException", format!("Service {arn} was not found."))
    });
    let body = match api.action() {
        "CreateService" => {
            let service = new_service(api)?;
            deploy(api, service)?
        }
        "UpdateService" => deploy(api, service?)?,
        "DescribeService" => json!({ "Service": service? }),
        "DescribeCustomDomains" => {
            json!({ "ServiceArn": arn, "DNSTarget": service?["ServiceUrl"], "CustomDomains": [], "VpcDNSTargets": [] })
        }
        "ListOperations" => {
            json!({ "OperationSummaryList": [{ "Id": REQUEST_ID, "Status": "SUCCEEDED", "TargetArn": arn }] })
        }
        "DeleteService" => {
            let mut service = service?;
            service["Status"] = json!("DELETED");
            api.forget(arn);
            api.record(api.action(), text(&service["ServiceName"]), None);
            json!({ "Service": service, "OperationId": REQUEST_ID })
        }
        "ListTagsForResource" => json!({ "Tags": api.tag_list(arn, &UPPER_CASE_TAGS) }),
        "TagResource" | "UntagResource" => {
            api.record(api.action(), text(&service?["ServiceName"]), None);
            api.retag(arn, &UPPER_CASE_TAGS);
            json!({})
        }
        _ => return Err(api.unknown_action()),
    };
    Ok(Reply::json(body))
}

fn invalid(message: String) -> Error {
    Error::new(400, "InvalidRequestException", message)
}

fn new_service(api: &mut Api) -> Result<Value, Error> {
    let name = api.required("ServiceName")?;
    let prefix = api.arn("service/", &format!("{name}/"));
    if api.cloud.resources.keys().any(|arn| arn.starts_with(&prefix)) {
        return Err(invalid(format!("Service with the provided name already exists: {name}.")));
    }
    let id = format!("{:032x}", api.cloud.events.len());
    Ok(json!({
        "ServiceArn": format!("{prefix}{id}"),
        "ServiceId": id,
        "ServiceUrl": format!("{name}.apprunner.invalid"),
        "Status": "RUNNING",
        "CreatedAt": api.timestamp(),
    }))
}

fn deploy(api: &mut Api, mut service: Value) -> Result<Value, Error> {
    overlay(&mut service, &api.request.json, &["Tags"]);
    let scaling = api.arn(
        "autoscalingconfiguration/",
        "DefaultConfiguration/1/00000000000000000000000000000001",
    );
    let defaults = json!({
        "UpdatedAt": api.timestamp(),
        "SourceConfiguration": { "AutoDeploymentsEnabled": false },
        "InstanceConfiguration": { "Cpu": "1024", "Memory": "2048" },
        "HealthCheckConfiguration": {
            "Protocol": "TCP", "Path": "/", "Interval": 5, "Timeout": 2,
            "HealthyThreshold": 1, "UnhealthyThreshold": 5,
        },
        "NetworkConfiguration": {
            "EgressConfiguration": { "EgressType": "DEFAULT" },
            "IngressConfiguration": { "IsPubliclyAccessible": true },
            "IpAddressType": "IPV4",
        },
        "AutoScalingConfigurationSummary": {
            "AutoScalingConfigurationArn": service["AutoScalingConfigurationArn"].as_str().unwrap_or(&scaling),
        },
    });
    fill(&mut service, &defaults);

    let roles = [
        (
            "access",
            "build.apprunner",
            &service["SourceConfiguration"]["AuthenticationConfiguration"]["AccessRoleArn"],
        ),
        ("instance", "tasks.apprunner", &service["InstanceConfiguration"]["InstanceRoleArn"]),
    ];
    let mut ready = true;
    for (kind, principal, role) in roles.into_iter().filter(|(.., role)| !text(role).is_empty()) {
        if !api.assumable(principal, text(role)) {
            return Err(invalid(format!("Error in assuming {kind} role {}", text(role))));
        }
        ready &= api.ready(principal, text(role));
    }
    let arn = text(&service["ServiceArn"]);
    api.store(arn, &service);
    api.retag(arn, &UPPER_CASE_TAGS);
    api.record(api.action(), text(&service["ServiceName"]), Some(ready));
    Ok(json!({ "Service": service, "OperationId": REQUEST_ID }))
}
