//! Turns a gate's inputs into a spec, or into every problem with them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::reader::{Field, Reader};
use super::{Inputs, Value};
use crate::policy::{
    Arn, Document, IamArn, Partition, Principal, is_iam_name, is_unique_id, quote,
};
use crate::readiness::FailureKind::{Contradicted, Invalid};
use crate::readiness::{
    ArrivalCheck, Evidence, Failure, Mode, Permission, Spec, Spelling, Target, show_duration,
};

const MAX_PAIRS: usize = 200;
const MAX_REGIONS: usize = 40;

/// What the provider gives a gate that does not say. Each is `None` while it is not known.
#[derive(Clone, Copy, Default)]
pub struct Defaults {
    pub settle: Option<Duration>,
    pub timeout: Option<Duration>,
    pub mode: Option<Mode>,
    pub arrival_check: Option<ArrivalCheck>,
}

impl Defaults {
    pub const BUILT_IN: Self = Self {
        settle: Some(Spec::DEFAULT_SETTLE),
        timeout: Some(Spec::DEFAULT_TIMEOUT),
        mode: Some(Mode::Auto),
        arrival_check: Some(ArrivalCheck::Auto),
    };
}

/// What bears on a gate from outside it.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    pub defaults: Defaults,
    /// Pulumi's `customTimeouts`, which wins if it is shorter than `timeout`.
    pub limit: Option<Duration>,
}

/// Unknown inputs are passed over, so the spec is whole only if there are none.
pub fn read_spec(
    inputs: &Inputs,
    around: Surroundings,
    spelling: Spelling,
) -> Result<Spec, Vec<Failure>> {
    let reader = Reader::new(inputs, spelling);
    let field = |name| reader.field(name);
    let role = match spelling {
        Spelling::Cli => target(&field("role_arn").required(), "role", 64),
        _ => field("role_arn").required().role_arn().map(Target::Arn),
    };
    let mut spec = Spec::new(role.unwrap_or(Target::Name(String::new())));
    spec.spelling = spelling;
    spec.secret_documents =
        ["trust_policy", "policy_documents"].iter().any(|name| inputs.secrets.contains(*name));
    spec.role_unique_id = field("role_unique_id").check(
        "a role's unique id",
        "that is AROA followed by capitals and digits",
        |text| is_unique_id(text, "AROA"),
    );
    spec.trusted_services = each(&field("trusted_services"), |item| {
        item.parse("a service principal", |text| {
            Principal::service(text).ok_or_else(|| {
                format!(
                    "write it like ecs-tasks.amazonaws.com, and put anything else in {}",
                    spelling.of("trusted_principals")
                )
            })
        })
    });
    spec.trusted_principals = each(&field("trusted_principals"), |item| {
        item.parse("an account id, an IAM ARN or an identity provider", |text| {
            Principal::parse(text).ok_or_else(|| {
                format!(
                    "wildcards are not taken, and services go in {}",
                    spelling.of("trusted_services")
                )
            })
        })
    });
    spec.trust_policy = document(&field("trust_policy"), true);
    spec.policy_arns = each(&field("policy_arns"), |item| {
        item.parse("a policy ARN", |text| IamArn::parse(text, "policy").map(|_| text.to_owned()))
    });
    spec.inline_policy_names = each(&field("inline_policy_names"), |item| {
        item.check("a policy name", "it must be 1 to 128 letters, digits or _+=,.@-", |text| {
            is_iam_name(text, 128)
        })
    });
    spec.policy_documents = each(&field("policy_documents"), |item| document(item, false));
    spec.permissions = permissions(&field("permissions"));
    spec.instance_profile = target(&field("instance_profile"), "instance-profile", 128);
    spec.regions =
        field("regions").items_up_to(MAX_REGIONS).iter().filter_map(Field::region).collect();
    spec.external_id = field("external_id").external_id();
    spec.session_name = field("session_name").session_name().unwrap_or(spec.session_name);
    spec.mode = field("mode").or(around.defaults.mode, Field::mode).unwrap_or(spec.mode);
    // `iam_only` has always meant that no live call is made, so only the gate itself overrides that.
    let unset = match spec.mode {
        Mode::IamOnly => Some(ArrivalCheck::Off),
        Mode::Auto | Mode::StsOnly => around.defaults.arrival_check,
    };
    spec.arrival_check =
        field("arrival_check").or(unset, Field::arrival_check).unwrap_or(spec.arrival_check);
    spec.min_evidence =
        field("min_evidence").choice(&Evidence::NAMES, &Evidence::ALL).unwrap_or(spec.min_evidence);
    for (_, value) in field("triggers").entries() {
        value.text();
    }
    read_timing(&reader, around, &mut spec);
    check_together(&reader, &spec, inputs);
    match reader.problems() {
        problems if problems.is_empty() => Ok(spec),
        problems => Err(problems),
    }
}

fn read_timing(
    reader: &Reader<'_>,
    Surroundings { defaults, limit }: Surroundings,
    spec: &mut Spec,
) {
    let [settle_field, timeout_field] = ["settle", "timeout"].map(|name| reader.field(name));
    let settle = settle_field.or(defaults.settle, Field::duration);
    let own = timeout_field.or(defaults.timeout, Field::duration);
    let timeout = own.into_iter().chain(limit).min();
    if let (Some(settle), Some(timeout)) = (settle, timeout)
        && timeout <= settle
    {
        let name = if own == Some(timeout) {
            spec.spelling.of("timeout")
        } else {
            "`customTimeouts`".to_owned()
        };
        let at_fault = if timeout_field.is_set() { timeout_field } else { settle_field };
        at_fault.refuse(format!(
            "{name} ({}) must be above {} ({}), or the gate could never open.",
            show_duration(timeout),
            spec.spelling.of("settle"),
            show_duration(settle)
        ));
    }
    (spec.settle, spec.timeout) = (settle.unwrap_or(spec.settle), timeout.unwrap_or(spec.timeout));
}

/// Inputs that are each well formed and cannot all hold.
fn check_together(reader: &Reader<'_>, spec: &Spec, inputs: &Inputs) {
    let name = |attribute| spec.spelling.of(attribute);
    let partition = spec.role.arn().map(|arn| arn.partition.as_str());
    let partition =
        partition.or(spec.regions.first().map(|region| Partition::of_region(region).name));
    if let Some(region) =
        spec.regions.iter().find(|region| Some(Partition::of_region(region).name) != partition)
    {
        reader.field("regions").refuse(format!(
            "{} is not in the role's partition, {}.",
            quote(region),
            quote(partition.unwrap_or_default())
        ));
    }
    if !reader.is_sound("min_evidence") {
        return;
    }
    let mode = name(if reader.field("mode").is_set() { "mode" } else { "default_mode" });
    let out_of_reach = |detail: String| {
        let summary = format!("The evidence `{}` is out of reach", spec.min_evidence.name());
        reader.refuse(Failure::new(Contradicted, summary, detail).on("min_evidence"));
    };
    if spec.mode == Mode::IamOnly && spec.min_evidence > Evidence::Configured {
        out_of_reach(format!(
            "It takes live calls to STS, which the {mode} `iam_only` forbids. Change one of the two."
        ));
    } else if spec.min_evidence == Evidence::Exercised
        && reader.is_sound("permissions")
        && spec.probes().is_empty()
    {
        out_of_reach(format!(
            "Nothing in {} can be probed. Name an action that has a probe, on a resource without wildcards and with no context, or lower {}.",
            name("permissions"),
            name("min_evidence")
        ));
    }
    if spec.mode == Mode::StsOnly {
        let is_known = |attribute: &&str| !Value::field(&inputs.values, attribute).has_unknown();
        for attribute in spec.needing_iam().into_iter().filter(is_known) {
            let detail = format!(
                "Only IAM can verify it, and the {mode} `sts_only` forbids asking IAM. Change one of the two."
            );
            reader.refuse(
                Failure::new(Invalid, format!("{} needs IAM", name(attribute)), detail)
                    .on(attribute),
            );
        }
    }
}

fn each<T, C: FromIterator<T>>(field: &Field<'_>, read: impl Fn(&Field<'_>) -> Option<T>) -> C {
    field.items().iter().filter_map(read).collect()
}

fn target(field: &Field<'_>, kind: &'static str, longest: usize) -> Option<Target> {
    field.parse("a name or an ARN", |text| match is_iam_name(text, longest) {
        true => Ok(Target::Name(text.to_owned())),
        false => IamArn::parse(text, kind).map(Target::Arn),
    })
}

/// A trust policy has a principal in every statement, and a role's own policy in none.
fn document(field: &Field<'_>, is_trust: bool) -> Option<Document> {
    field.parse(if is_trust { "a trust policy" } else { "a policy document" }, |text| {
        let document = Document::parse(text)?;
        if document.statements().all(|statement| statement.has_principal() == is_trust) {
            return Ok(document);
        }
        Err(if is_trust {
            "a statement has no Principal"
        } else {
            "a statement has a Principal, which only trust and resource policies do"
        }
        .to_owned())
    })
}

fn permissions(field: &Field<'_>) -> Vec<Permission> {
    let mut permissions = Vec::new();
    let mut pairs = 0;
    for entry in field.objects() {
        let listed = entry.get("actions").required();
        if listed.is_empty_list() {
            listed.refuse("It must name at least one action.");
        }
        let actions: Vec<String> = each(&listed, |item| {
            item.check("an action", "write it like s3:GetObject, without wildcards", is_action)
        });
        let mut resources: Vec<String> = each(&entry.get("resources"), |item| {
            item.check("a resource", "it must be an ARN or *", |text| {
                text == "*" || Arn::parse(text).is_some() && !text.contains(char::is_control)
            })
        });
        resources.sort();
        resources.dedup();
        if resources.is_empty() {
            resources.push("*".to_owned());
        }
        let context = context(&entry.get("context"));
        pairs += actions.len() * resources.len();
        // One simulation has one region, and takes `*` only on its own.
        let mut groups = BTreeMap::<_, Vec<String>>::new();
        for resource in &resources {
            groups
                .entry(Arn::parse(resource).map(|arn| arn.region))
                .or_default()
                .push(resource.clone());
        }
        for resources in groups.into_values().filter(|_| pairs <= MAX_PAIRS) {
            permissions.extend(actions.iter().map(|action| Permission {
                action: action.clone(),
                resources: resources.clone(),
                context: context.clone(),
            }));
        }
    }
    if pairs > MAX_PAIRS {
        field.refuse(format!(
            "It has {pairs} action and resource pairs, and the limit is {MAX_PAIRS}."
        ));
    }
    permissions
}

fn context(field: &Field<'_>) -> BTreeMap<String, Vec<String>> {
    let read = |(key, values): (&str, Field<'_>)| {
        if !(5..=256).contains(&key.len()) || !key.contains(':') || values.is_empty_list() {
            values.refuse(
                "Each key must be a condition key, such as aws:SourceVpc, with at least one value.",
            );
        }
        (key.to_owned(), each(&values.required(), |item| item.text()))
    };
    field.entries().into_iter().map(read).collect()
}

/// The simulator does not expand a wildcard, so its answer would not be about each action.
fn is_action(text: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
    };
    text.len() <= 128
        && text.split_once(':').is_some_and(|(service, action)| is_word(service) && is_word(action))
}
