//! Parameter Store: real parameters for a provider to manage, and imagined ones for probes.

use serde_json::{Value, json};

use super::consumer::{UPPER_CASE_TAGS, fill, items, text};
use super::probes::{SECRET, authorize_lookup};
use super::{Answer, Api, Reply};
use crate::Error;

pub(super) fn serve(api: &mut Api) -> Answer {
    let body = match api.action() {
        "GetParameter" => json!({ "Parameter": look_up(api, api.required("Name")?)? }),
        "GetParameters" => get_parameters(api)?,
        "DescribeParameters" => {
            api.authorize("*")?;
            let names = items(&api.request.json["ParameterFilters"][0]["Values"]);
            let found = names.filter_map(|name| api.stored(&arn_of(api, text(name))));
            json!({ "Parameters": found.filter(Value::is_object).collect::<Vec<_>>() })
        }
        "ListTagsForResource" => {
            let arn = arn_of(api, api.required("ResourceId")?);
            api.authorize(&arn)?;
            json!({ "TagList": api.tag_list(&arn, &UPPER_CASE_TAGS) })
        }
        "PutParameter" | "DeleteParameter" | "AddTagsToResource" | "RemoveTagsFromResource" => {
            write(api)?
        }
        _ => return Err(api.unknown_action()),
    };
    Ok(Reply::json(body))
}

fn arn_of(api: &Api, name: &str) -> String {
    api.arn("parameter/", name.trim_start_matches('/'))
}

fn not_found(name: &str) -> Error {
    Error::new(400, "ParameterNotFound", format!("Parameter {name} not found."))
}

/// A parameter is taken to exist unless it was deleted, and a selected version never is.
fn look_up(api: &mut Api, selected: &str) -> Result<Value, Error> {
    let colons_in_name = if selected.starts_with("arn:") { 5 } else { 0 };
    if let Some((at, _)) = selected.match_indices(':').nth(colons_in_name) {
        let (name, version) = (&selected[..at], &selected[at + 1..]);
        authorize_lookup(api, &arn_of(api, name))?;
        let message = format!("Systems Manager could not find version {version} of {name}.");
        return Err(Error::new(400, "ParameterVersionNotFound", message));
    }
    let arn = arn_of(api, selected);
    api.authorize(&arn)?;
    match api.stored(&arn) {
        Some(Value::Null) => Err(not_found(selected)),
        Some(parameter) => Ok(parameter),
        None => Ok(
            json!({ "Name": selected, "ARN": arn, "Type": "String", "Value": SECRET, "Version": 1 }),
        ),
    }
}

fn get_parameters(api: &mut Api) -> Result<Value, Error> {
    api.required("Names")?;
    let (mut found, mut invalid) = (Vec::new(), Vec::new());
    for name in items(&api.request.json["Names"]) {
        match look_up(api, text(name)) {
            Ok(parameter) => found.push(parameter),
            Err(error) if error.code.ends_with("NotFound") => invalid.push(name),
            Err(error) => return Err(error),
        }
    }
    Ok(json!({ "Parameters": found, "InvalidParameters": invalid }))
}

fn write(api: &mut Api) -> Result<Value, Error> {
    let name = api.required("ResourceId").or(api.required("Name"))?;
    let arn = arn_of(api, name);
    api.authorize_everywhere(&arn)?;
    let before = api.stored(&arn).unwrap_or_default();
    let version = before["Version"].as_u64().unwrap_or(0) + 1;
    match (api.action(), before.is_object()) {
        ("PutParameter", true) if api.optional("Overwrite") != Some("true") => {
            return Err(Error::new(400, "ParameterAlreadyExists", "The parameter already exists."));
        }
        ("PutParameter", _) => {
            let mut parameter = json!({ "ARN": arn, "Version": version });
            fill(&mut parameter, &api.request.json);
            if before.is_object() {
                fill(&mut parameter, &before);
            }
            fill(&mut parameter, &json!({ "Tier": "Standard", "DataType": "text" }));
            api.store(&arn, &parameter);
        }
        (_, false) => return Err(not_found(name)),
        ("DeleteParameter", _) => {
            api.forget(&arn);
            api.store(&arn, &Value::Null);
        }
        _ => {}
    }
    api.retag(&arn, &UPPER_CASE_TAGS);
    api.record(api.action(), name, None);
    Ok(if api.action() == "PutParameter" {
        json!({ "Version": version, "Tier": "Standard" })
    } else {
        json!({})
    })
}
