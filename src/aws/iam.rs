//! The IAM reads. The SDK fills a missing field with an empty one, so each is checked here.

use std::time::Duration;

use aws_credential_types::Credentials;
use aws_sdk_iam::types::{
    ContextEntry, ContextKeyTypeEnum, EvaluationResult, PolicyEvaluationDecisionType, Statement,
};
use percent_encoding::percent_decode_str;

use super::errors::from_sdk;
use super::{Route, client};
use crate::policy::{Key, Partition};
use crate::readiness::{
    CallError, Decision, InstanceProfile, Page, PolicyVersion, Role, Ruling, Simulation,
};

pub struct Iam {
    client: aws_sdk_iam::Client,
    url: String,
}

impl Iam {
    pub fn new(route: &Route, region: &str, caller: Credentials) -> Result<Self, CallError> {
        let url = route.endpoints.url("iam", region)?;
        // Given a URL, the SDK would sign for the caller's region, which IAM rejects.
        let client = client!(
            aws_sdk_iam,
            route,
            &url,
            Partition::of_region(region).iam_region,
            Some(caller)
        );
        Ok(Self { client, url })
    }

    pub async fn role(self, name: &str) -> Result<Role, CallError> {
        let output = self
            .client
            .get_role()
            .role_name(name)
            .send()
            .await
            .map_err(|e| from_sdk(&self.url, &e))?;
        let role = self.required(
            output.role.filter(|role| !role.arn.is_empty() && !role.role_id.is_empty()),
            "role",
        )?;
        Ok(Role {
            trust_policy: self.document(role.assume_role_policy_document)?,
            arn: role.arn,
            id: role.role_id,
            created: jiff::Timestamp::from_second(role.create_date.secs())
                .ok()
                .filter(|created| *created != jiff::Timestamp::UNIX_EPOCH),
            longest_session: role
                .max_session_duration
                .and_then(|seconds| seconds.try_into().ok())
                .map(Duration::from_secs),
            boundary: role
                .permissions_boundary
                .and_then(|boundary| boundary.permissions_boundary_arn),
        })
    }

    pub async fn attached_policies(
        self,
        role: &str,
        marker: Option<String>,
    ) -> Result<Page<String>, CallError> {
        let request = self.client.list_attached_role_policies().role_name(role).set_marker(marker);
        let output = request.send().await.map_err(|e| from_sdk(&self.url, &e))?;
        let arns =
            output.attached_policies.into_iter().flatten().filter_map(|policy| policy.policy_arn);
        self.page(arns.collect(), output.is_truncated, output.marker)
    }

    pub async fn inline_policies(
        self,
        role: &str,
        marker: Option<String>,
    ) -> Result<Page<String>, CallError> {
        let request = self.client.list_role_policies().role_name(role).set_marker(marker);
        let output = request.send().await.map_err(|e| from_sdk(&self.url, &e))?;
        self.page(output.policy_names, output.is_truncated, output.marker)
    }

    pub async fn inline_document(self, role: &str, policy: &str) -> Result<String, CallError> {
        let request = self.client.get_role_policy().role_name(role).policy_name(policy);
        self.document(Some(
            request.send().await.map_err(|e| from_sdk(&self.url, &e))?.policy_document,
        ))
    }

    pub async fn default_version(self, policy_arn: &str) -> Result<PolicyVersion, CallError> {
        let output = self
            .client
            .get_policy()
            .policy_arn(policy_arn)
            .send()
            .await
            .map_err(|e| from_sdk(&self.url, &e))?;
        let version = output.policy.and_then(|policy| {
            let policy_id = policy.policy_id.unwrap_or_default();
            Some(PolicyVersion { policy_id, version_id: policy.default_version_id? })
        });
        self.required(version, "default version")
    }

    pub async fn version_document(
        self,
        policy_arn: &str,
        version: &str,
    ) -> Result<String, CallError> {
        let request = self.client.get_policy_version().policy_arn(policy_arn).version_id(version);
        let output = request.send().await.map_err(|e| from_sdk(&self.url, &e))?;
        self.document(output.policy_version.and_then(|version| version.document))
    }

    pub async fn instance_profile(self, name: &str) -> Result<InstanceProfile, CallError> {
        let request = self.client.get_instance_profile().instance_profile_name(name);
        let output = request.send().await.map_err(|e| from_sdk(&self.url, &e))?;
        let profile = self.required(
            output.instance_profile.filter(|profile| !profile.arn.is_empty()),
            "instance profile",
        )?;
        Ok(InstanceProfile {
            arn: profile.arn,
            role: profile.roles.into_iter().next().map(|role| (role.arn, role.role_id)),
        })
    }

    pub async fn client_ids(self, provider_arn: &str) -> Result<Vec<String>, CallError> {
        let request =
            self.client.get_open_id_connect_provider().open_id_connect_provider_arn(provider_arn);
        let output = request.send().await.map_err(|e| from_sdk(&self.url, &e))?;
        self.required(output.url, "identity provider")?;
        Ok(output.client_id_list.unwrap_or_default())
    }

    pub async fn simulate(
        self,
        simulation: &Simulation<'_>,
        marker: Option<String>,
    ) -> Result<Page<Ruling>, CallError> {
        let request = self
            .client
            .simulate_principal_policy()
            .policy_source_arn(simulation.role_arn)
            .set_action_names(Some(
                simulation.actions.iter().map(|&name| name.to_owned()).collect(),
            ))
            .set_resource_arns(
                Some(simulation.resources.to_vec()).filter(|resources| *resources != ["*"]),
            )
            .set_context_entries(Some(simulation.context.entries().map(context_entry).collect()))
            .set_marker(marker);
        let output = request.send().await.map_err(|e| from_sdk(&self.url, &e))?;
        let rulings: Option<Vec<Vec<Ruling>>> =
            output.evaluation_results().iter().map(rulings).collect();
        self.page(
            self.required(rulings, "known decision")?.concat(),
            output.is_truncated,
            output.marker,
        )
    }

    /// IAM percent-encodes documents, and the SDK does not undo that. A `+` stays a `+`.
    fn document(&self, encoded: Option<String>) -> Result<String, CallError> {
        let decoded = encoded
            .and_then(|text| Some(percent_decode_str(&text).decode_utf8().ok()?.into_owned()));
        self.required(decoded.filter(|text| !text.is_empty()), "policy document")
    }

    fn page<T>(
        &self,
        items: Vec<T>,
        is_truncated: bool,
        marker: Option<String>,
    ) -> Result<Page<T>, CallError> {
        let marker =
            is_truncated.then(|| self.required(marker, "marker for its next page")).transpose()?;
        Ok(Page { items, marker })
    }

    fn required<T>(&self, field: Option<T>, name: &str) -> Result<T, CallError> {
        field.ok_or_else(|| CallError::malformed(&self.url, format!("it holds no {name}")))
    }
}

/// The simulator needs a type for each key, which is read off the values.
fn context_entry((key, values): (&str, &[String])) -> ContextEntry {
    let all = |is: fn(&str) -> bool| values.iter().all(|value| is(value));
    let kind = match () {
        () if key.eq_ignore_ascii_case("aws:EpochTime")
            && all(|value| value.parse::<u64>().is_ok()) =>
        {
            "numeric"
        }
        () if all(|value| value == "true" || value == "false") => "boolean",
        () if all(|value| value.parse::<std::net::IpAddr>().is_ok()) => "ip",
        () if all(|value| value.parse::<jiff::Timestamp>().is_ok()) => "date",
        () => "string",
    };
    let kind = format!("{kind}{}", if values.len() > 1 { "List" } else { "" });
    ContextEntry::builder()
        .context_key_name(key)
        .set_context_key_values(Some(values.to_vec()))
        .context_key_type(ContextKeyTypeEnum::from(kind.as_str()))
        .build()
}

/// IAM answers either with one result per resource, or with one per action that nests them.
/// In the second shape the outer resource name is only a template.
fn rulings(result: &EvaluationResult) -> Option<Vec<Ruling>> {
    let sources = |statements: &[Statement]| {
        statements.iter().filter_map(|statement| statement.source_policy_id.clone()).collect()
    };
    let overall = decision(&result.eval_decision)?;
    let outer = Ruling {
        action: result.eval_action_name.clone(),
        resource: result.eval_resource_name.clone(),
        decision: overall,
        overall,
        policies: sources(result.matched_statements()),
        missing_context: result.missing_context_values().iter().map(Key::new).collect(),
        outside_boundary: result
            .permissions_boundary_decision_detail
            .as_ref()
            .is_some_and(|detail| !detail.allowed_by_permissions_boundary),
        denied_by_organization: result
            .organizations_decision_detail
            .as_ref()
            .is_some_and(|detail| !detail.allowed_by_organizations),
    };
    if result.resource_specific_results().is_empty() {
        return Some(vec![outer]);
    }
    let nested = result.resource_specific_results().iter().map(|nested| {
        Some(Ruling {
            resource: Some(nested.eval_resource_name.clone()),
            decision: decision(&nested.eval_resource_decision)?,
            policies: sources(nested.matched_statements()),
            // For `*` they are listed on the outer result only.
            missing_context: nested
                .missing_context_values()
                .iter()
                .map(Key::new)
                .chain(outer.missing_context.clone())
                .collect(),
            outside_boundary: nested
                .permissions_boundary_decision_detail
                .as_ref()
                .map_or(outer.outside_boundary, |detail| !detail.allowed_by_permissions_boundary),
            ..outer.clone()
        })
    });
    nested.collect()
}

fn decision(decision: &PolicyEvaluationDecisionType) -> Option<Decision> {
    match decision {
        PolicyEvaluationDecisionType::Allowed => Some(Decision::Allowed),
        PolicyEvaluationDecisionType::ImplicitDeny => Some(Decision::ImplicitDeny),
        PolicyEvaluationDecisionType::ExplicitDeny => Some(Decision::ExplicitDeny),
        _ => None,
    }
}
