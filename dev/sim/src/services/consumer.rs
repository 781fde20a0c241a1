//! What the services that consume roles have in common.
//!
//! Each keeps its resources as the JSON that it answers with. Every status is final at once, so no
//! client polls. A consumer lands on the slowest host of its region, so a race is lost every time.

use serde_json::{Value, json};

use super::Api;
use crate::Error;

/// How a service spells a list of tags: the list, a key, a value, and the keys to remove.
pub(super) struct TagFields(pub [&'static str; 4]);

pub(super) const UPPER_CASE_TAGS: TagFields = TagFields(["Tags", "Key", "Value", "TagKeys"]);

impl Api<'_> {
    /// Whether `service` can assume the role on the slowest host.
    pub(super) fn assumable(&mut self, service: &str, role_arn: &str) -> bool {
        let (region, principal) = (self.region(), format!("{service}.amazonaws.com"));
        self.cloud.world.assumable_everywhere(self.now, region, &principal, role_arn)
    }

    /// Whether the role is assumable there, with every policy written so far in force.
    pub(super) fn ready(&mut self, service: &str, role_arn: &str) -> bool {
        let region = self.region();
        self.assumable(service, role_arn)
            && self.cloud.world.in_force_everywhere(self.now, region, role_arn)
    }

    /// Checks the caller's own permission for the called action on the slowest host.
    pub(super) fn authorize_everywhere(&mut self, resource: &str) -> Result<(), Error> {
        let (key, action) =
            (self.key(), format!("{}:{}", self.request.call.service, self.action()));
        let region = self.region();
        let world = &mut self.cloud.world;
        world
            .hosts(region)
            .into_iter()
            .try_for_each(|host| world.authorize(self.now, host, key, &action, resource))
    }

    pub(super) fn stored(&self, arn: &str) -> Option<Value> {
        self.cloud.resources.get(arn).cloned()
    }

    pub(super) fn store(&mut self, arn: &str, resource: &Value) {
        self.cloud.resources.insert(arn.to_owned(), resource.clone());
    }

    pub(super) fn forget(&mut self, arn: &str) {
        self.cloud.resources.remove(arn);
        self.cloud.labels.remove(arn);
    }

    /// The time in seconds, as JSON services give it.
    pub(super) fn timestamp(&self) -> i64 {
        (self.cloud.epoch + self.now).as_second()
    }

    /// Adds and removes whatever tags the request names.
    pub(super) fn retag(&mut self, arn: &str, fields: &TagFields) {
        let [list, key, value, removed] = fields.0;
        let request = &self.request.json;
        let tags = &mut self.labels(arn).tags;
        tags.extend(
            items(&request[list])
                .map(|tag| (text(&tag[key]).to_owned(), text(&tag[value]).to_owned())),
        );
        tags.retain(|key, _| !items(&request[removed]).any(|removed| removed == key));
    }

    pub(super) fn tag_list(&mut self, arn: &str, fields: &TagFields) -> Value {
        let [_, key, value, _] = fields.0;
        self.labels(arn).tags.iter().map(|tag| json!({ key: tag.0, value: tag.1 })).collect()
    }
}

/// Empty for anything but a string.
pub(super) fn text(json: &Value) -> &str {
    json.as_str().unwrap_or_default()
}

/// Empty for anything but a list.
pub(super) fn items(json: &Value) -> impl Iterator<Item = &Value> {
    json.as_array().into_iter().flatten()
}

/// Replaces the fields of `base` that `changes` has, but for those in `except`.
pub(super) fn overlay(base: &mut Value, changes: &Value, except: &[&str]) {
    for (name, value) in changes.as_object().into_iter().flatten() {
        if !except.contains(&name.as_str()) {
            base[name] = value.clone();
        }
    }
}

/// Gives `value` whatever it lacks of `defaults`, at any depth.
pub(super) fn fill(value: &mut Value, defaults: &Value) {
    match (value, defaults) {
        (Value::Object(fields), Value::Object(defaults)) => {
            for (name, default) in defaults {
                fill(fields.entry(name).or_insert(Value::Null), default);
            }
        }
        (value @ Value::Null, _) => *value = defaults.clone(),
        _ => {}
    }
}
