//! ECS, which accepts a service whatever its roles. Only the task that it starts finds out.

use serde_json::{Value, json};

use super::consumer::{TagFields, fill, items, overlay, text};
use super::{Answer, Api, Reply};
use crate::Error;
use crate::world::last_segment;

const TAGS: TagFields = TagFields(["tags", "key", "value", "tagKeys"]);

pub(super) fn serve(api: &mut Api) -> Answer {
    api.authorize_everywhere("*")?;
    let body = match api.action() {
        "CreateCluster" => {
            let name = api.optional("clusterName").unwrap_or("default");
            let arn = api.arn("cluster/", name);
            let settings = json!([{ "name": "containerInsights", "value": "disabled" }]);
            let cluster = json!({ "clusterArn": arn, "clusterName": name, "status": "ACTIVE", "settings": settings });
            json!({ "cluster": write(api, &arn, cluster) })
        }
        "UpdateCluster" => {
            let (arn, cluster) = cluster(api)?;
            json!({ "cluster": write(api, &arn, cluster) })
        }
        "DeleteCluster" => json!({ "cluster": retire(api, cluster(api)?) }),
        "DescribeClusters" => describe(api, "clusters", "cluster/"),
        "RegisterTaskDefinition" => {
            let family = api.required("family")?;
            let revision = newest_revision(api, family) + 1;
            let arn = api.arn("task-definition/", &format!("{family}:{revision}"));
            let definition =
                json!({ "taskDefinitionArn": arn, "revision": revision, "status": "ACTIVE" });
            json!({ "taskDefinition": write(api, &arn, definition), "tags": api.tag_list(&arn, &TAGS) })
        }
        "DescribeTaskDefinition" => {
            let (arn, definition) = task_definition(api, api.required("taskDefinition")?)?;
            json!({ "taskDefinition": definition, "tags": api.tag_list(&arn, &TAGS) })
        }
        "DeregisterTaskDefinition" => {
            json!({ "taskDefinition": retire(api, task_definition(api, api.required("taskDefinition")?)?) })
        }
        "CreateService" => json!({ "service": deploy(api, new_service(api)?)? }),
        "UpdateService" => json!({ "service": deploy(api, service(api)?)? }),
        "DeleteService" => json!({ "service": retire(api, service(api)?) }),
        "DescribeServices" => describe(api, "services", &service_prefix(api)),
        "ListServiceDeployments" => json!({ "serviceDeployments": [] }),
        "ListTagsForResource" => {
            json!({ "tags": api.tag_list(api.required("resourceArn")?, &TAGS) })
        }
        "TagResource" | "UntagResource" => {
            let arn = api.required("resourceArn")?;
            api.retag(arn, &TAGS);
            api.record(api.action(), last_segment(arn), None);
            json!({})
        }
        _ => return Err(api.unknown_action()),
    };
    Ok(Reply::json(body))
}

/// An ARN, and what is stored under it.
type Found = (String, Value);

fn find(api: &Api, arn: String, code: &str) -> Result<Found, Error> {
    let resource = api
        .stored(&arn)
        .ok_or_else(|| Error::new(400, code, format!("Unable to describe {arn}.")))?;
    Ok((arn, resource))
}

fn cluster(api: &Api) -> Result<Found, Error> {
    find(
        api,
        api.arn("cluster/", api.optional("cluster").unwrap_or("default")),
        "ClusterNotFoundException",
    )
}

fn service_prefix(api: &Api) -> String {
    format!("service/{}/", last_segment(api.optional("cluster").unwrap_or("default")))
}

fn service(api: &Api) -> Result<Found, Error> {
    find(api, api.arn(&service_prefix(api), api.required("service")?), "ServiceNotFoundException")
}

fn newest_revision(api: &Api, family: &str) -> usize {
    let prefix = api.arn("task-definition/", &format!("{family}:"));
    api.cloud.resources.keys().filter(|arn| arn.starts_with(&prefix)).count()
}

fn task_definition(api: &Api, name: &str) -> Result<Found, Error> {
    let name = if last_segment(name).contains(':') {
        name.to_owned()
    } else {
        format!("{name}:{}", newest_revision(api, name))
    };
    find(api, api.arn("task-definition/", &name), "ClientException")
}

fn describe(api: &mut Api, field: &str, prefix: &str) -> Value {
    let (mut found, mut failures) = (Vec::new(), Vec::new());
    for name in items(&api.request.json[field]) {
        let arn = api.arn(prefix, text(name));
        match api.stored(&arn) {
            Some(mut resource) => {
                resource["tags"] = api.tag_list(&arn, &TAGS);
                found.push(resource);
            }
            None => failures.push(json!({ "arn": arn, "reason": "MISSING" })),
        }
    }
    json!({ field: found, "failures": failures })
}

/// Stores the resource with the request's fields laid over it.
fn write(api: &mut Api, arn: &str, mut resource: Value) -> Value {
    overlay(&mut resource, &api.request.json, &["tags", "cluster", "service"]);
    api.store(arn, &resource);
    api.retag(arn, &TAGS);
    api.record(api.action(), last_segment(arn), None);
    resource
}

/// ECS keeps what is deleted, as inactive.
fn retire(api: &mut Api, (arn, mut resource): Found) -> Value {
    resource["status"] = json!("INACTIVE");
    api.store(&arn, &resource);
    api.labels(&arn).tags.clear();
    api.record(api.action(), last_segment(&arn), None);
    resource
}

fn new_service(api: &Api) -> Result<Found, Error> {
    let arn = api.arn(&service_prefix(api), api.required("serviceName")?);
    if api.stored(&arn).is_some_and(|service| service["status"] == "ACTIVE") {
        return Err(Error::new(
            400,
            "InvalidParameterException",
            "Creation of service was not idempotent.",
        ));
    }
    let service = json!({ "serviceArn": arn, "clusterArn": cluster(api)?.0, "status": "ACTIVE", "createdAt": api.timestamp() });
    Ok((arn, service))
}

fn deploy(api: &mut Api, (arn, before): Found) -> Result<Value, Error> {
    let named = api.optional("taskDefinition").unwrap_or(text(&before["taskDefinition"]));
    let (definition_arn, definition) = task_definition(api, named)?;
    let redeploys = before["taskDefinition"] != definition_arn
        || api.optional("forceNewDeployment") == Some("true");
    if redeploys && definition["status"] != "ACTIVE" {
        return Err(Error::new(400, "ClientException", "TaskDefinition is inactive"));
    }
    let running = before["runningCount"].as_u64().unwrap_or(0);
    let mut service = write(api, &arn, before);
    let defaults = json!({
        "desiredCount": 0,
        "schedulingStrategy": "REPLICA",
        "platformVersion": "LATEST",
        "propagateTags": "NONE",
        "availabilityZoneRebalancing": "DISABLED",
        "deploymentController": { "type": "ECS" },
        "deploymentConfiguration": { "maximumPercent": 200, "minimumHealthyPercent": 100, "strategy": "ROLLING", "bakeTimeInMinutes": 0 },
    });
    fill(&mut service, &defaults);
    let desired = service["desiredCount"].as_u64().unwrap_or(0);
    let deployment = json!({
        "id": "ecs-svc/1", "status": "PRIMARY", "rolloutState": "COMPLETED", "createdAt": api.timestamp(),
        "taskDefinition": definition_arn, "desiredCount": desired, "runningCount": desired,
    });
    let outcome = json!({ "taskDefinition": definition_arn, "runningCount": desired, "deployments": [deployment] });
    overlay(&mut service, &outcome, &[]);
    api.store(&arn, &service);
    if desired > running || redeploys && desired > 0 {
        let mut roles = ["executionRoleArn", "taskRoleArn"]
            .into_iter()
            .filter_map(|field| definition[field].as_str());
        let ready = roles.all(|role| {
            api.ready("ecs-tasks", role) && api.cloud.world.has_a_policy(api.now, role)
        });
        api.record("StartTask", last_segment(&arn), Some(ready));
    }
    Ok(service)
}
