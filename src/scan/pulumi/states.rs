//! Finds the resources' states in what Pulumi printed, and refuses a list that is not whole.

use std::collections::HashSet;

use serde_json::Value;

const COMMANDS: &str = "`pulumi preview --json --show-sames` or `pulumi stack export`";

pub fn parse(text: &str) -> Result<Value, String> {
    if text.trim().is_empty() {
        return Err(format!("it is empty. Give it the output of {COMMANDS}"));
    }
    // This error names a place and a rule of JSON, and never quotes the text.
    serde_json::from_str(text)
        .map_err(|error| format!("it is not JSON ({error}). Give it the output of {COMMANDS}"))
}

/// Each resource that the stack has or will have, by URN.
pub fn select(document: &Value) -> Result<Vec<(&str, &Value)>, String> {
    let states: Vec<&Value> = if document["deployment"].is_object() {
        items(&document["deployment"]["resources"]).collect()
    } else if ["steps", "changeSummary", "diagnostics"].iter().any(|key| !document[key].is_null()) {
        check_preview(document)?;
        let is_kept = |step: &&Value| {
            !step["op"].as_str().is_some_and(|op| op.contains("delete") || op.contains("discard"))
        };
        items(&document["steps"]).filter(is_kept).map(|step| &step["newState"]).collect()
    } else {
        return Err(format!("it is not the output of {COMMANDS}"));
    };
    // A replacement has several steps, and the last has the state that counts.
    let mut seen = HashSet::new();
    let live = states.into_iter().rev().filter(|state| state["delete"] != true);
    let mut states: Vec<_> =
        live.filter_map(|state| Some((state["urn"].as_str()?, state))).collect();
    states.retain(|(urn, _)| seen.insert(*urn));
    states.reverse();
    Ok(states)
}

fn check_preview(preview: &Value) -> Result<(), String> {
    if items(&preview["diagnostics"]).any(|diagnostic| diagnostic["severity"] == "error") {
        return Err(
            "the preview failed, so it may lack resources. Run `pulumi preview` to see why"
                .to_owned(),
        );
    }
    let shown = items(&preview["steps"]).filter(|step| step["op"] == "same").count() as u64;
    match preview["changeSummary"]["same"].as_u64() {
        Some(counted) if counted > shown => Err(format!(
            "the preview leaves out {} of the unchanged resources. Run it with `--show-sames`",
            counted - shown
        )),
        _ => Ok(()),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
