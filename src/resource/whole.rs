//! `role` and `policies`: whole resources, and what they add to a spec.
//!
//! Terraform drops the attributes that a type does not declare, so any resource of the right shape
//! fits these tables.

use std::collections::BTreeSet;

use super::Usage::{Refused, Required};
use super::reader::{Field, Reader};
use super::{Attribute as A, Inputs, Kind, Object, Value, parse};
use crate::policy::{IamArn, list, quote};
use crate::readiness::{Input, Spec};
use crate::wording::{Failure, Spelling};

const ARN: &str = "arn";

/// The attributes of `role` besides its ARN, each with the input that it stands for.
pub const ROLE_PARTS: [(&str, Input); 2] =
    [("unique_id", Input::RoleUniqueId), ("assume_role_policy", Input::TrustPolicy)];

#[rustfmt::skip]
pub const ROLE: &[A] = &[
    A::new(ARN, Kind::Text, "The role's ARN.").used(Required),
    A::new(ROLE_PARTS[0].0, Kind::Text, "Its `AROA…` id, which reveals a role that was created again under its old name."),
    A::new(ROLE_PARTS[1].0, Kind::Document, "The trust policy that must be in force. Only IAM can verify it."),
];

#[rustfmt::skip]
pub const POLICY: &[A] = &[
    A::new("policy_arn", Kind::Text, "Of an attachment: a managed policy that must be attached."),
    A::new(ARN, Kind::Text, "Of a managed policy: the same."),
    A::new("policy", Kind::Document, "A document that must be in force."),
    A::new("name", Kind::Text, "With `policy` and no ARN: an inline policy that must exist."),
    A::new("policy_arns", Kind::Set, "Managed policies that must be attached."),
    A::new("policy_names", Kind::Set, "Inline policies that must exist."),
    A::new("role", Kind::Text, "The name of the entry's role, which must be the gate's."),
    A::new("role_name", Kind::Text, "The same."),
    A::new("roles", Kind::Set, "Names of roles, which must include the gate's."),
    A::new("id", Kind::Text, "Shows that the entry is being made again."),
    A::new("policy_id", Kind::Text, "The same, for a managed policy."),
    A::new("bucket", Kind::Text, "It belongs to a bucket. List only the role's own policies and attachments.").used(Refused),
    A::new("user", Kind::Text, OF_A_USER).used(Refused),
    A::new("user_name", Kind::Text, OF_A_USER).used(Refused),
    A::new("group", Kind::Text, OF_A_GROUP).used(Refused),
    A::new("group_name", Kind::Text, OF_A_GROUP).used(Refused),
];

const OF_A_USER: &str = "It belongs to a user. List only the role's own policies and attachments.";
const OF_A_GROUP: &str =
    "It belongs to a group. List only the role's own policies and attachments.";

/// The whole resource that can give the value of `input`.
pub fn source_of(input: Input) -> Option<Input> {
    match input {
        Input::RoleArn | Input::RoleUniqueId | Input::TrustPolicy => Some(Input::Role),
        Input::PolicyArns | Input::InlinePolicyNames | Input::PolicyDocuments => {
            Some(Input::Policies)
        }
        _ => None,
    }
}

/// That source, if the user has set it and not `input` itself.
pub fn given_through(inputs: &Object, input: Input) -> Option<Input> {
    let is_set = |input: Input| *Value::field(inputs, input.name()) != Value::Null;
    source_of(input).filter(|source| is_set(*source) && !is_set(input))
}

/// What a user who gave `input` through a whole resource knows it as, in backticks.
pub fn name_through(inputs: &Object, input: Input, spelling: Spelling) -> Option<String> {
    Some(match given_through(inputs, input)? {
        Input::Role => {
            let part = ROLE_PARTS.iter().find(|(_, stands_for)| *stands_for == input);
            format!("`role.{}`", spelling.bare(part.map_or(ARN, |(name, _)| name)))
        }
        source => spelling.of(source),
    })
}

/// The ARN that `role` gives, if it is set.
pub fn derived_arn(inputs: &Object) -> Option<Value> {
    match Value::field(inputs, Input::Role.name()) {
        Value::Map(role) => Some(Value::field(role, ARN).clone()),
        Value::Unknown => Some(Value::Unknown),
        _ => None,
    }
}

/// The inputs as state has them: with `role_arn`, whichever input gave it.
pub fn with_arn(mut inputs: Object) -> Object {
    if given_through(&inputs, Input::RoleArn).is_some() {
        inputs.extend(derived_arn(&inputs).map(|arn| (Input::RoleArn.name().to_owned(), arn)));
    }
    inputs
}

/// Where the role's ARN is to be read.
pub fn role_arn<'a>(reader: &'a Reader<'a>) -> Field<'a> {
    let [role, arn] = [Input::Role, Input::RoleArn].map(|input| reader.field(input));
    if role.is_set() && !arn.is_set() {
        role.object();
        return role.get(ARN).required();
    }
    if !arn.is_set() {
        let with_role = reader.spelling.pick("`role` is set", "a ReadyRole has `role`", "");
        arn.refuse(format!("It is required, unless {with_role}."));
    } else if role.is_set() && !role.is_unknown() && !arn.is_unknown() {
        arn.refuse(format!("Set only one of it and {}.", reader.spelling.of(Input::Role)));
    }
    arn
}

pub fn add_to(spec: &mut Spec, reader: &Reader<'_>) {
    let role = reader.field(Input::Role);
    let [id, trust] = ROLE_PARTS.map(|(name, input)| (role.get(name), input));
    merge(&mut spec.role_unique_id, parse::unique_id(&id.0), id);
    merge(&mut spec.trust_policy, parse::trust_policy(&trust.0), trust);

    let mut with_document = BTreeSet::new();
    for entry in reader.field(Input::Policies).objects() {
        if !entry.refuse_declared(POLICY) {
            with_document.extend(add_entry(spec, &entry));
        }
    }
    // The command line has no later run that could wait for an edit.
    if reader.spelling != Spelling::Cli {
        let is_editable =
            |arn: &&String| IamArn::parse(arn, "policy").is_ok_and(|arn| arn.account != "aws");
        let unnamed = spec.policy_arns.difference(&with_document);
        spec.policies_without_document = unnamed.filter(is_editable).cloned().collect();
    }
}

/// Takes a part of `role`, which must agree with its own input if that is set too.
fn merge<T: PartialEq>(own: &mut Option<T>, part: Option<T>, (field, input): (Field<'_>, Input)) {
    match (&own, part) {
        (Some(own), Some(part)) if *own != part => field.refuse(format!(
            "It differs from {}, so both cannot hold. Remove one.",
            field.spelling().of(input)
        )),
        (None, part) => *own = part,
        _ => {}
    }
}

/// Gives the entry's ARN, if it is a managed policy with its document.
fn add_entry(spec: &mut Spec, entry: &Field<'_>) -> Option<String> {
    let fields = [ARN, "policy_arn", "policy", "policy_arns", "policy_names"]
        .map(|name| entry.get(name).unless_empty());
    if !fields.iter().any(Field::is_set) {
        entry.refuse(
            "It names no policy. List an attachment, an inline policy or a managed policy.",
        );
    }
    let [own_arn, attached, policy, arns, names] = fields;
    let managed: Vec<String> =
        [&own_arn, &attached].into_iter().filter_map(parse::policy_arn).collect();
    spec.policy_arns.extend(managed.iter().cloned());
    spec.policy_arns.extend(arns.each::<_, Vec<_>>(parse::policy_arn));
    spec.inline_policy_names.extend(names.each::<_, Vec<_>>(parse::policy_name));
    // Managed policies and some attachments have a name too.
    if policy.is_set() && !own_arn.is_set() && !attached.is_set() {
        spec.inline_policy_names.extend(parse::policy_name(&entry.get("name").unless_empty()));
    }
    let document = parse::policy_document(&policy)?;
    if !spec.policy_documents.contains(&document) {
        spec.policy_documents.push(document);
    }
    managed.into_iter().next()
}

/// Refuses the entries of `policies` that belong to another role.
///
/// This is apart from validation, which `terraform test` also runs on the values that mocks make up.
pub fn policies_of_other_roles(inputs: &Inputs, spelling: Spelling) -> Vec<Failure> {
    let values = with_arn(inputs.values.clone());
    let arn = Value::field(&values, Input::RoleArn.name()).text();
    let Some(role) = arn.and_then(|arn| IamArn::parse(&arn, "role").ok()) else {
        return Vec::new();
    };
    let is_secret = [Input::Role, Input::RoleArn, Input::Policies]
        .iter()
        .any(|input| inputs.secrets.contains(input.name()));
    let unmarked = Inputs::from(values);
    let reader = Reader::new(&unmarked, spelling);
    for entry in reader.field(Input::Policies).objects_unchecked() {
        let [one, named, many] = ["role", "role_name", "roles"].map(|name| entry.get(name));
        let is_listed = many.is_set();
        let mut owners = if many.is_unknown() { vec![many] } else { many.items() };
        owners.extend([one, named].into_iter().filter(Field::is_set));
        if owners.iter().any(Field::is_unknown) || owners.is_empty() && !is_listed {
            continue;
        }
        let owners: Vec<String> = owners.iter().filter_map(Field::text).collect();
        // IAM ignores letter case in a role's name, and a plain object may give the ARN.
        let is_ours = |owner: &String| {
            owner.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case(&role.name))
        };
        if owners.iter().any(is_ours) {
            continue;
        }
        entry.refuse(match is_secret || owners.is_empty() {
            true => "It does not belong to this gate's role.".to_owned(),
            false => format!(
                "It belongs to the role {}, and this gate is for {}.",
                list(&owners),
                quote(&role.name)
            ),
        });
    }
    reader.failures()
}
