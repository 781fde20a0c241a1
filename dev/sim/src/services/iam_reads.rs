//! IAM's reads over HTTP, and the XML of its entities.

use std::time::Duration;

use jiff::SignedDuration;

use super::reply::{document, leaf, members, nest};
use super::{Answer, Api, Reply, iam_simulation, iam_writes};
use crate::world::last_segment;
use crate::{Error, ProfileInfo, RoleInfo};

pub(super) fn serve(api: &mut Api) -> Answer {
    let (now, key) = (api.now, api.key());
    let (role, policy) = (api.required("RoleName"), api.required("PolicyArn"));
    let (policy_name, version) = (api.required("PolicyName"), api.required("VersionId"));
    let profile = api.required("InstanceProfileName");
    let provider = api.required("OpenIDConnectProviderArn");
    let world = &mut api.cloud.world;
    let result = match api.request.call.action.as_str() {
        "GetRole" => {
            let role = world.get_role(now, key, role?)?;
            nest("Role", &role_xml(api, &role))
        }
        "ListAttachedRolePolicies" => {
            let arns = world.list_attached_policies(now, key, role?)?;
            let items = arns
                .iter()
                .map(|arn| leaf("PolicyName", last_segment(arn)) + &leaf("PolicyArn", arn));
            page(api, "AttachedPolicies", items.collect())?
        }
        "ListRolePolicies" => {
            // A policy's name has no character that XML would need escaped.
            let names = world.list_inline_policies(now, key, role?)?;
            page(api, "PolicyNames", names)?
        }
        "GetRolePolicy" => {
            let (role, name) = (role?, policy_name?);
            let text = world.get_inline_policy(now, key, role, name)?;
            leaf("RoleName", role) + &leaf("PolicyName", name) + &document("PolicyDocument", &text)
        }
        "GetPolicy" => {
            let arn = policy?;
            let default = world.get_default_version(now, key, arn)?;
            nest("Policy", &policy_xml(api, arn, &default))
        }
        "GetPolicyVersion" => {
            let (arn, id) = (policy?, version?);
            let managed = world.read_policy(now, key, "iam:GetPolicyVersion", arn)?;
            let number = managed.number(id)?;
            let text = managed.version(number).map_or("", |policy| &policy.text);
            let (text, is_default) = (document("Document", text), number == managed.default);
            nest("PolicyVersion", &(text + &version_xml(api, arn, number, is_default)))
        }
        "ListPolicyVersions" => {
            let arn = policy?;
            let managed = world.read_policy(now, key, "iam:ListPolicyVersions", arn)?.clone();
            let numbers = managed.versions.iter().rev().map(|(number, _)| *number);
            let items = numbers
                .map(|number| version_xml(api, arn, number, number == managed.default))
                .collect();
            page(api, "Versions", items)?
        }
        "GetInstanceProfile" => {
            let profile = world.get_instance_profile(now, key, profile?)?;
            nest("InstanceProfile", &profile_xml(api, &profile))
        }
        "GetOpenIDConnectProvider" => {
            let arn = provider?;
            let ids = world.get_oidc_provider(now, key, arn)?;
            let ids: String = ids.iter().map(|id| leaf("member", id)).collect();
            leaf("Url", arn.split_once('/').unwrap_or_default().1) + &nest("ClientIDList", &ids)
        }
        "ListInstanceProfilesForRole" => {
            let profiles = world.list_profiles_for_role(now, key, role?)?;
            let items = profiles.iter().map(|profile| profile_xml(api, profile)).collect();
            page(api, "InstanceProfiles", items)?
        }
        "ListRoleTags" | "ListPolicyTags" | "ListInstanceProfileTags" => {
            let arn = iam_writes::admit(api)?;
            tags_xml(api, &arn) + &leaf("IsTruncated", false)
        }
        "SimulatePrincipalPolicy" => {
            let results = iam_simulation::results(api)?;
            page(api, "EvaluationResults", results)?
        }
        _ => iam_writes::serve(api)?,
    };
    Ok(Reply::query(api.action(), &result))
}

/// The part of a list that the call's `Marker` asks for.
fn page(api: &Api, name: &str, items: Vec<String>) -> Result<String, Error> {
    let start = api.number("Marker")?.unwrap_or(0) as usize;
    let asked = api.number("MaxItems")?.unwrap_or(100) as usize;
    let size = api.cloud.settings.page_size.unwrap_or(asked).min(asked).max(1);
    let more = api.endless_pages || start + size < items.len();
    let marker = if more { leaf("Marker", start + size) } else { String::new() };
    Ok(members(name, items.into_iter().skip(start).take(size))
        + &leaf("IsTruncated", more)
        + &marker)
}

pub(super) fn role_xml(api: &mut Api, role: &RoleInfo) -> String {
    let longest =
        api.cloud.world.longest_session(api.now, &role.arn).map_or(3600, |seconds| *seconds);
    let boundary = role.boundary.iter().map(|arn| {
        nest(
            "PermissionsBoundary",
            &(leaf("PermissionsBoundaryType", "Policy") + &leaf("PermissionsBoundaryArn", arn)),
        )
    });
    [
        entity_xml(api, "Role", &role.arn, &role.id, Some(role.created)),
        document("AssumeRolePolicyDocument", &role.trust),
        leaf("MaxSessionDuration", longest),
        boundary.collect(),
    ]
    .concat()
}

pub(super) fn policy_xml(api: &mut Api, arn: &str, default_version: &str) -> String {
    let id = id_from_arn("ANPA", &api.cloud.world.policy_life(api.now, arn));
    entity_xml(api, "Policy", arn, &id, None)
        + &leaf("DefaultVersionId", default_version)
        + &leaf("IsAttachable", true)
}

/// Versions are dated a second apart, since clients prune the oldest by date.
pub(super) fn version_xml(api: &mut Api, arn: &str, number: u32, is_default: bool) -> String {
    let created = api.labels(arn).created + Duration::from_secs(number.into());
    leaf("VersionId", format!("v{number}"))
        + &leaf("IsDefaultVersion", is_default)
        + &leaf("CreateDate", api.date(created))
}

pub(super) fn profile_xml(api: &mut Api, profile: &ProfileInfo) -> String {
    let roles = members("Roles", profile.role.iter().map(|role| role_xml(api, role)));
    entity_xml(api, "InstanceProfile", &profile.arn, &id_from_arn("AIPA", &profile.arn), None)
        + &roles
}

/// `created` is given for an entity whose age the world itself keeps.
fn entity_xml(
    api: &mut Api,
    kind: &str,
    arn: &str,
    id: &str,
    created: Option<SignedDuration>,
) -> String {
    let labels = api.labels(arn).clone();
    let created = created.map_or_else(|| api.date(labels.created), |created| api.date(created));
    let path = arn.find('/').zip(arn.rfind('/')).map_or("/", |(first, last)| &arn[first..=last]);
    let description = Some(labels.description).filter(|text| !text.is_empty());
    [
        leaf("Path", path),
        leaf(&format!("{kind}Name"), last_segment(arn)),
        leaf(&format!("{kind}Id"), id),
        leaf("Arn", arn),
        leaf("CreateDate", created),
        description.map(|text| leaf("Description", text)).unwrap_or_default(),
        tags_xml(api, arn),
    ]
    .concat()
}

fn tags_xml(api: &mut Api, arn: &str) -> String {
    members(
        "Tags",
        api.labels(arn).tags.iter().map(|(key, value)| leaf("Key", key) + &leaf("Value", value)),
    )
}

/// Unlike a role's id, this one survives recreation.
fn id_from_arn(prefix: &str, arn: &str) -> String {
    let hash =
        arn.bytes().fold(0_u64, |hash, byte| hash.wrapping_mul(131).wrapping_add(byte.into()));
    format!("{prefix}{hash:017X}")
}
