//! EC2: dry runs, and bare instances, which are refused while their profile is late.

use serde_json::{Value, json};

use super::consumer::text;
use super::probes::is_dry_run;
use super::reply::{leaf, nest};
use super::{Answer, Api, Reply};
use crate::Error;

pub(super) fn serve(api: &mut Api) -> Answer {
    api.authorize("*")?;
    if is_dry_run(api) {
        return Err(Error::new(
            412,
            "DryRunOperation",
            "Request would have succeeded, but DryRun flag is set.",
        ));
    }
    // An association bears its instance's number, and a filter is taken to be on an instance's id.
    let names = ["InstanceId", "InstanceId.1", "ResourceId.1", "AssociationId", "AssociationId.1"];
    let id = names.into_iter().find_map(|name| api.optional(name)).or_else(|| {
        api.list("Filter", ".Value.1").into_iter().find(|value| value.starts_with("i-"))
    });
    let id = id.unwrap_or_default().replace("iip-assoc-", "i-");
    let instance = api.stored(&id).ok_or_else(|| {
        Error::new(
            400,
            "InvalidInstanceID.NotFound",
            format!("The instance ID '{id}' does not exist"),
        )
    });
    let result = match api.action() {
        "RunInstances" => run(api)?,
        "DescribeInstances" if !id.is_empty() => {
            set("reservationSet", &reservation(api, &instance?))
        }
        "DescribeInstanceAttribute" => attribute(api.required("Attribute")?),
        "DescribeImages" if !api.list("ImageId", "").is_empty() => {
            let image =
                leaf("imageId", api.required("ImageId.1")?) + &leaf("imageState", "available");
            set("imagesSet", &(image + &leaf("rootDeviceType", "instance-store")))
        }
        "DescribeInstanceTypes" => set(
            "instanceTypeSet",
            &leaf("instanceType", api.optional("InstanceType.1").unwrap_or("t3.micro")),
        ),
        "DescribeInstanceCreditSpecifications" => set(
            "instanceCreditSpecificationSet",
            &(leaf("instanceId", &id) + &leaf("cpuCredits", "standard")),
        ),
        "DescribeTags" => tags(api, &id),
        "DescribeIamInstanceProfileAssociations" => match instance {
            Ok(instance) if instance["profile"].is_string() => {
                set("iamInstanceProfileAssociationSet", &association(&instance))
            }
            _ => String::new(),
        },
        action if action.starts_with("Describe") => String::new(),
        "AssociateIamInstanceProfile"
        | "ReplaceIamInstanceProfileAssociation"
        | "DisassociateIamInstanceProfile" => {
            let mut instance = instance?;
            let ready = give_profile(api, &mut instance)?;
            save(api, &instance, ready);
            nest("iamInstanceProfileAssociation", &association(&instance))
        }
        "TerminateInstances" => {
            let mut instance = instance?;
            instance["state"] = json!("terminated");
            save(api, &instance, None);
            String::new()
        }
        "ModifyInstanceAttribute" | "CreateTags" | "DeleteTags" => {
            save(api, &instance?, None);
            leaf("return", true)
        }
        _ => return Err(api.unknown_action()),
    };
    Ok(Reply::ec2(api.action(), &result))
}

/// A list of one item.
fn set(name: &str, item: &str) -> String {
    nest(name, &nest("item", item))
}

fn run(api: &mut Api) -> Result<String, Error> {
    let id = format!("i-{:017x}", api.cloud.events.len() + 1);
    let kind = api.optional("InstanceType").unwrap_or("m1.small");
    let mut instance =
        json!({ "id": id, "image": api.required("ImageId")?, "type": kind, "state": "running" });
    let ready = give_profile(api, &mut instance)?;
    save(api, &instance, ready);
    Ok(reservation(api, &instance))
}

/// Sets the profile that the request names, if any, and says whether its role is ready.
fn give_profile(api: &mut Api, instance: &mut Value) -> Result<Option<bool>, Error> {
    let Some(name) = api
        .optional("IamInstanceProfile.Name")
        .filter(|name| !name.is_empty())
        .or(api.optional("IamInstanceProfile.Arn"))
    else {
        instance["profile"] = Value::Null;
        return Ok(None);
    };
    let arn =
        api.cloud.world.profile_arn(api.now, &api.account(), crate::world::last_segment(name));
    let region = api.region();
    let role = api.cloud.world.profile_role_everywhere(api.now, region, &arn).ok_or_else(|| {
        let message = format!("Value ({name}) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name");
        Error::new(400, "InvalidParameterValue", message)
    })?;
    instance["profile"] = json!(arn);
    Ok(Some(api.ready("ec2", &role)))
}

/// Stores the instance, with whatever the request does to its tags.
fn save(api: &mut Api, instance: &Value, ready: Option<bool>) {
    let id = text(&instance["id"]);
    match api.action() {
        "DeleteTags" => {
            let removed = api.list("Tag", ".Key");
            api.labels(id).tags.retain(|key, _| !removed.contains(&key.as_str()));
        }
        _ => {
            let added = [api.pairs("Tag"), api.pairs("TagSpecification.1.Tag")].concat();
            api.labels(id).tags.extend(added);
        }
    }
    api.store(id, instance);
    api.record(api.action(), id, ready);
}

fn reservation(api: &mut Api, instance: &Value) -> String {
    let id = text(&instance["id"]);
    let code = if instance["state"] == "running" { 16 } else { 48 };
    let fields = [
        leaf("instanceId", id),
        leaf("imageId", text(&instance["image"])),
        leaf("instanceType", text(&instance["type"])),
        nest("instanceState", &(leaf("code", code) + &leaf("name", text(&instance["state"])))),
        nest(
            "placement",
            &(leaf("availabilityZone", format!("{}a", api.region())) + &leaf("tenancy", "default")),
        ),
        nest("monitoring", &leaf("state", "disabled")),
        leaf("rootDeviceType", "instance-store"),
        leaf("sourceDestCheck", true),
        profile(instance),
        tags(api, id),
    ];
    leaf("reservationId", id.replace("i-", "r-"))
        + &leaf("ownerId", api.account())
        + &set("instancesSet", &fields.concat())
}

fn profile(instance: &Value) -> String {
    instance["profile"]
        .as_str()
        .map(|arn| nest("iamInstanceProfile", &leaf("arn", arn)))
        .unwrap_or_default()
}

fn association(instance: &Value) -> String {
    let id = text(&instance["id"]);
    let state = if instance["profile"].is_string() { "associated" } else { "disassociated" };
    [
        leaf("associationId", id.replace("i-", "iip-assoc-")),
        leaf("instanceId", id),
        leaf("state", state),
        profile(instance),
    ]
    .concat()
}

fn attribute(name: &str) -> String {
    match name {
        "instanceInitiatedShutdownBehavior" => nest(name, &leaf("value", "stop")),
        "disableApiStop" | "disableApiTermination" => nest(name, &leaf("value", false)),
        _ => nest("userData", ""),
    }
}

fn tags(api: &mut Api, id: &str) -> String {
    let wanted = api
        .list("Filter", ".Name")
        .into_iter()
        .zip(api.list("Filter", ".Value.1"))
        .find(|(name, _)| *name == "key");
    let tags = api
        .labels(id)
        .tags
        .iter()
        .filter(|(key, _)| wanted.is_none_or(|(_, wanted)| wanted == *key));
    let item = |(key, value)| nest("item", &(leaf("key", key) + &leaf("value", value)));
    nest("tagSet", &tags.map(item).collect::<String>())
}
