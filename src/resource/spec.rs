//! Turns a gate's inputs into a spec, or into all that is wrong with them.

use std::collections::BTreeSet;
use std::time::Duration;

use super::reader::Reader;
use super::{Defaults, Inputs, attributes, parse, whole};
use crate::policy::{Partition, quote};
use crate::readiness::FailureKind::{Contradicted, Invalid};
use crate::readiness::{Evidence, Input, Mode, Setting, Spec, show_duration};
use crate::wording::{Failure, Spelling};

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
    let mut spec = attributes::read(&reader, around.defaults);
    read_timing(&reader, around, &mut spec);
    check_together(&reader, &spec);
    match reader.failures() {
        failures if failures.is_empty() => Ok(spec),
        failures => Err(failures),
    }
}

fn read_timing(
    reader: &Reader<'_>,
    Surroundings { defaults, limit }: Surroundings,
    spec: &mut Spec,
) {
    let [settle_field, timeout_field] =
        [Input::Settle, Input::Timeout].map(|name| reader.field(name));
    let settle = settle_field.or(defaults.settle, parse::duration);
    let own = timeout_field.or(defaults.timeout, parse::duration);
    let timeout = own.into_iter().chain(limit).min();
    if let (Some(settle), Some(timeout)) = (settle, timeout)
        && timeout <= settle
    {
        let name = if own == Some(timeout) {
            reader.spelling.of(Input::Timeout)
        } else {
            "`customTimeouts`".to_owned()
        };
        let at_fault = if timeout_field.is_set() { timeout_field } else { settle_field };
        at_fault.refuse(format!(
            "{name} ({}) must be above {} ({}), or the gate could never open.",
            show_duration(timeout),
            reader.spelling.of(Input::Settle),
            show_duration(settle)
        ));
    }
    (spec.settle, spec.timeout) = (settle.unwrap_or(spec.settle), timeout.unwrap_or(spec.timeout));
}

/// Inputs that are each well formed and cannot all hold.
fn check_together(reader: &Reader<'_>, spec: &Spec) {
    let name = |attribute: Input| reader.spelling.of(attribute);
    let partition = spec.role.arn().map(|arn| arn.partition.as_str());
    let partition =
        partition.or(spec.regions.first().map(|region| Partition::of_region(region).name));
    if let Some(region) =
        spec.regions.iter().find(|region| Some(Partition::of_region(region).name) != partition)
    {
        reader.field(Input::Regions).refuse(format!(
            "{} is not in the role's partition, {}.",
            quote(region),
            quote(partition.unwrap_or_default())
        ));
    }
    if !reader.is_sound(Input::MinEvidence) {
        return;
    }
    let mode = match reader.field(Input::Mode).is_set() {
        true => name(Input::Mode),
        false => reader.spelling.of(Setting::DefaultMode),
    };
    let out_of_reach = |detail: String| {
        let summary = format!("The evidence `{}` is out of reach", spec.min_evidence.name());
        reader.refuse(Failure::new(Contradicted, summary, detail).on(Input::MinEvidence));
    };
    if spec.mode == Mode::IamOnly && spec.min_evidence > Evidence::Configured {
        out_of_reach(format!(
            "It takes live calls to STS, which the {mode} `iam_only` forbids. Change one of the two."
        ));
    } else if spec.min_evidence == Evidence::Exercised
        && reader.is_sound(Input::Permissions)
        && spec.probes().is_empty()
    {
        out_of_reach(format!(
            "Nothing in {} can be probed. Name an action that has a probe, on a resource without wildcards and with no context, or lower {}.",
            name(Input::Permissions),
            name(Input::MinEvidence)
        ));
    }
    if spec.mode == Mode::StsOnly {
        let values = &reader.inputs.values;
        let known = spec.needing_iam().into_iter().filter(|input| reader.is_known(*input));
        let as_given = |input| {
            let given = whole::name_through(values, input, reader.spelling);
            (whole::given_through(values, input).unwrap_or(input), given.unwrap_or(name(input)))
        };
        for (attribute, name) in known.map(as_given).collect::<BTreeSet<_>>() {
            let detail = format!(
                "Only IAM can verify it, and the {mode} `sts_only` forbids asking IAM. Change one of the two."
            );
            reader.refuse(Failure::new(Invalid, format!("{name} needs IAM"), detail).on(attribute));
        }
    }
}
