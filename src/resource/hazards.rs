//! Changes to a role's policies that can take one off the role while the deploy succeeds.
//!
//! IAM keeps no count of who attached a policy. So when one resource writes it and another then
//! removes it, it is gone, and both engines may remove last, after the gate has opened.

use std::collections::BTreeSet;

use super::entries::{DOCUMENT, NAME, is_resource};
use super::whole::with_arn;
use super::{Inputs, Object, Value};
use crate::policy::list;
use crate::readiness::Input;
use crate::wording::{Note, Spelling};

/// An entry of `policies` that puts one policy on the role: an attachment or an inline policy.
struct Writer<'a> {
    is_inline: bool,
    /// The ARN, or an inline policy's name.
    policy: &'a Value,
    /// The plan creates it.
    is_new: bool,
}

pub fn warnings(prior: Option<&Inputs>, inputs: &Inputs, spelling: Spelling) -> Vec<Note> {
    let is_secret =
        prior.into_iter().chain([inputs]).any(|each| each.secrets.contains(Input::Policies.name()));
    let named = |policies: BTreeSet<String>| match policies.is_empty() {
        true => None,
        false if is_secret => Some("a policy".to_owned()),
        false => Some(list(policies)),
    };
    let (prior, inputs) = (prior.map(|prior| &prior.values), &with_arn(inputs.values.clone()));
    let prior = prior.filter(|prior| is_same_role(prior, inputs));
    let at_risk = |prior| made_again(prior, inputs).into_iter().chain(now_unknown(prior, inputs));
    let loss = named(prior.into_iter().flat_map(at_risk).collect())
        .map(|policies| loss(&policies, spelling));
    let doubled = named(attached_twice(prior, inputs)).map(|policies| Note {
        sentence: format!("The role has two attachments of {policies}."),
        more: format!(
            "Deleting either one detaches the policy, although the other remains. Keep one, and drop the other from state without deleting it: {}.",
            spelling.pick("use a `removed` block", "run `pulumi state delete`", "")
        ),
    });
    loss.into_iter().chain(doubled).collect()
}

/// The policies whose writer the plan removes, and which a new writer may put back.
pub fn made_again(prior: &Object, inputs: &Object) -> BTreeSet<String> {
    let (new, kept): (Vec<_>, Vec<_>) = writers(inputs).partition(|writer| writer.is_new);
    let among = |writers: &[Writer<'_>], old: &Writer<'_>| {
        writers.iter().any(|each| (each.is_inline, each.policy) == (old.is_inline, old.policy))
    };
    // An unknown name is one that the provider makes up, but an unknown ARN may be any.
    let unknown_arns = new.iter().filter(|new| !new.is_inline && new.policy.has_unknown()).count();
    let may_return = |old: &Writer<'_>| {
        among(&new, old) || !old.is_inline && unknown_arns > other_new_policies(inputs, old.policy)
    };
    let removed = writers(prior).filter(|old| !among(&kept, old));
    removed.filter(may_return).filter_map(|old| old.policy.text()).collect()
}

/// The ARNs in `policy_arns` that have given way to an unknown one. If that comes from an
/// attachment, the attachment is being replaced.
fn now_unknown(prior: &Object, inputs: &Object) -> Vec<String> {
    let [old, new] = [prior, inputs].map(|values| Value::field(values, Input::PolicyArns.name()));
    let is_partly_unknown = matches!(new, Value::List(arns) if arns.contains(&Value::Unknown));
    let gone = items(old).iter().filter(|arn| is_partly_unknown && !items(new).contains(arn));
    gone.filter_map(Value::text).collect()
}

/// How many listed managed policies are being made under another name than that of `arn`. Each
/// accounts for one attachment of an unknown ARN.
fn other_new_policies(inputs: &Object, arn: &Value) -> usize {
    let arn = arn.text().unwrap_or_default();
    let is_other_new = |entry: &&Object| {
        is_set(first(entry, &DOCUMENT))
            && first(entry, &["arn", "policy_arn"]).has_unknown()
            && first(entry, &NAME).text().as_deref() != arn.rsplit('/').next()
    };
    entries(inputs).filter(is_other_new).count()
}

/// The policies that the role keeps, and that have or until now had two attachments.
fn attached_twice(prior: Option<&Object>, inputs: &Object) -> BTreeSet<String> {
    let arns = |values| -> Vec<String> {
        let attachments = writers(values).filter(|writer| !writer.is_inline);
        attachments.filter_map(|writer| writer.policy.text()).collect()
    };
    let (now, before) = (arns(inputs), prior.map(arns).unwrap_or_default());
    let is_twice = |arns: &[String], arn| arns.iter().filter(|each| *each == arn).count() > 1;
    now.iter().filter(|arn| is_twice(&now, *arn) || is_twice(&before, *arn)).cloned().collect()
}

fn loss(policies: &str, spelling: Spelling) -> Note {
    const TERRAFORM: &str = "It removes an attachment or an inline policy, and may add the same one again. Under `create_before_destroy` the removal comes last, so the apply succeeds and the role lacks the policy until the next one. Policies inherit that setting from any resource behind this gate.

To tell, find the attachment or inline policy in the plan. `+/-` (create, then destroy) loses the policy, and so may a `-` of one resource with a `+` of another. `-/+`, or a `+` alone, is safe.

The safe form: make attachments with `for_each = toset(arns)`, from ARNs that are known in the plan, and not with `count`. Give inline and managed policies a `name_prefix`, and not a `name`. Rename a resource with a `moved` block.";
    const PULUMI: &str = "It deletes an attachment or an inline policy, and may create the same one again. Pulumi deletes last, so the update succeeds and the role lacks the policy until `pulumi up --refresh`.

To tell, find the attachment or inline policy in the preview. A `create` of one resource with a `delete` of another loses the policy, and so does a replacement that creates first.

The safe form: name each attachment after its policy, and not after its place in a list. Give a renamed resource `aliases`, and one that is replaced `deleteBeforeReplace`.";
    Note {
        sentence: format!(
            "This {} may leave the role without {policies}.",
            spelling.pick("plan", "update", "")
        ),
        more: spelling.pick(TERRAFORM, PULUMI, "").to_owned(),
    }
}

/// Whether the role is known to be the one that the state has.
fn is_same_role(prior: &Object, inputs: &Object) -> bool {
    let marks = |values: &Object| {
        let role = match Value::field(values, Input::Role.name()) {
            Value::Map(role) => Value::field(role, "unique_id").clone(),
            other => other.clone(),
        };
        let own =
            [Input::RoleArn, Input::RoleUniqueId].map(|i| Value::field(values, i.name()).clone());
        own.into_iter().chain([role])
    };
    let may_differ = |(old, new): (Value, Value)| is_set(&old) && is_set(&new) && old != new;
    !marks(prior).zip(marks(inputs)).any(may_differ)
}

fn writers(inputs: &Object) -> impl Iterator<Item = Writer<'_>> {
    entries(inputs).filter(|entry| is_resource(entry)).filter_map(|entry| {
        let (arn, is_inline) = (Value::field(entry, "policy_arn"), is_set(first(entry, &DOCUMENT)));
        let is_managed_policy = is_set(Value::field(entry, "arn")) || is_inline && is_set(arn);
        let policy = if is_inline { first(entry, &NAME) } else { arn };
        let is_new = Value::field(entry, "id").has_unknown();
        (is_set(policy) && !is_managed_policy).then_some(Writer { is_inline, policy, is_new })
    })
}

/// Every policy that the inputs name, by ARN or by name.
pub fn named_in(inputs: &Object) -> BTreeSet<String> {
    const FIELDS: [&str; 6] =
        ["arn", "policy_arn", "policy_arns", NAME[0], NAME[1], "policy_names"];
    let own = [Input::PolicyArns, Input::InlinePolicyNames].map(|i| Value::field(inputs, i.name()));
    let of_entries = entries(inputs).flat_map(|entry| FIELDS.map(|name| Value::field(entry, name)));
    own.into_iter().chain(of_entries).flat_map(items).filter_map(Value::text).collect()
}

fn entries(inputs: &Object) -> impl Iterator<Item = &Object> {
    let listed = items(Value::field(inputs, Input::Policies.name())).iter();
    listed.filter_map(|entry| if let Value::Map(entry) = entry { Some(entry) } else { None })
}

/// A list's items, or any other value alone.
fn items(value: &Value) -> &[Value] {
    if let Value::List(items) = value { items } else { std::slice::from_ref(value) }
}

fn first<'a>(entry: &'a Object, names: &[&str]) -> &'a Value {
    let mut values = names.iter().map(|name| Value::field(entry, name));
    values.find(|value| is_set(value)).unwrap_or(&Value::Null)
}

fn is_set(value: &Value) -> bool {
    *value != Value::Null
}
