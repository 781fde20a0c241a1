//! Writes a gate beside its role, and orders the role's consumers after it.

use std::collections::HashSet;
use std::ptr;

use itertools::Itertools;

use super::anchor::{Anchor, Outputs};
use super::consumer::follow;
use super::draft::Draft;
use super::estate::Gates;
use super::listing::{self, Lister};
use super::new_gate::NewGate;
use super::refusal::{Cause, Refusal};
use super::shape::Shape;
use super::site::{Site, Sites};
use super::{installed, policies, provider, regions};
use crate::scan::catalog::GATE;
use crate::scan::order::Node;
use crate::scan::rules::{Case, GateBypassed};
use crate::scan::terraform::syntax::Expr;

/// `first` is one of the `sites`.
pub fn add<'a>(
    draft: &mut Draft<'_, '_>,
    first: &Site<'a>,
    sites: &Sites<'a>,
) -> Result<(), Refusal> {
    if draft.estate.gates == Gates::Never {
        return Err(first.refuse(Cause::GatesNever, first.role.node));
    }
    let installed_by = first.installed_by(first.role.node);
    let is_installed = installed_by.is_some();
    let gate = match installed_by {
        Some(module) => installed::gate(first, sites, module)?,
        None => NewGate::on(first.editable(first.role.node)?),
    };
    let block = gate.of.role.nameable()?;
    let name = name(draft, first, sites, &gate);
    let provider = provider::provide(draft, first, sites, block)?;
    let regions = regions::regions(draft.estate, sites, block)?;

    let late = late_policies(sites);
    let awaited = |site: &Site<'_>| {
        let policies = site.role.policies.all().iter().copied();
        policies
            .filter(|it| !late.contains(&ptr::from_ref(site.shape(*it).block).addr()))
            .collect_vec()
    };
    let instance = (!is_installed).then_some(&gate.of);
    let (mut entries, mut beside) =
        (instance.map(policies::within).unwrap_or_default(), Vec::new());
    for site in &sites.all {
        let lister = Lister {
            call: site.home,
            name: &name,
            instance,
            has_at_most_one: block.has_at_most_one(),
        };
        for policy in awaited(site) {
            let is_beside = site.call(policy).scope == site.home.scope;
            // Another caller's inputs may switch on a policy that is beside the role.
            let is_due = is_beside && !is_installed || site.root.graph[policy].exists();
            if is_due && !site.is_installed_with(policy, site.role.node) {
                entries.extend(listing::entries(draft, site, sites, policy, &lister)?);
                beside.extend(is_beside.then(|| site.shape(policy)));
            }
        }
    }
    let profile = profile(sites, block).filter(|_| !is_installed);
    let after = place(draft, block, beside.into_iter().chain(profile));
    draft.add_block(after, gate.text(&name, provider, entries, profile, regions))?;

    let mut calls = sites.calls_like(first.home).iter();
    let outputs = Some(match calls.any(|it| draft.estate.suites.may_mock_gates(*it)) {
        true => Outputs::default(),
        false => Outputs { role: Some((block, gate.arn)), profile },
    });
    for site in &sites.all {
        let mut awaits = awaited(site);
        awaits.extend(site.installed_by(site.role.node).map(|module| module.instance().end()));
        let (call, name, code) = (site.home, name.clone(), name.clone());
        hold_back(draft, site, &Anchor { call, name, code, block: after, awaits, outputs })?;
    }
    Ok(())
}

/// What a gate that is there gives back.
pub fn outputs<'a>(site: &Site<'a>, node: Node) -> Outputs<'a> {
    let gate = site.shape(node);
    let role = listing::instance_of(site, node).filter(|it| {
        let is_own_key = gate.own_key().is_some_and(|key| it.index == format!("[{key}]"));
        gate.is_repeated_like(it.role) && (is_own_key || it.role.has_at_most_one())
    });
    let profiles = site.role.profiles.iter().map(|link| link.slot.node);
    let beside = profiles.filter(|it| site.call(*it).scope == site.call(node).scope);
    let profile =
        beside.map(|it| site.shape(it)).find(|it| match gate.block.body.get("instance_profile") {
            Some(Expr::Reference(given)) => it.index_before(&["name", "id"], given) == Some(""),
            _ => false,
        });
    Outputs {
        role: role.map(|it| (it.role, "arn")),
        profile: profile.filter(|_| !gate.is_repeated()),
    }
}

/// A name that no block has, and that no `moved` or `removed` block has retired.
fn name(
    draft: &mut Draft<'_, '_>,
    first: &Site<'_>,
    sites: &Sites<'_>,
    gate: &NewGate<'_>,
) -> String {
    let (module, around) =
        (first.home.module(), sites.calls_like(first.home).iter().flat_map(|it| it.outward()));
    let retired: HashSet<&str> =
        around.flat_map(|it| &it.module().retired).map(String::as_str).collect();
    let is_usable = |name: &str| module.find(name).is_none() && !retired.contains(name);
    let purpose = first.root.graph.address(first.role.node);
    format!("{GATE}.{}", draft.names.claim(module, GATE, &gate.label, &purpose, is_usable))
}

/// The blocks, by address in memory, of the policies that must follow a consumer in some call.
fn late_policies(sites: &Sites<'_>) -> HashSet<usize> {
    let mut late = HashSet::new();
    for site in &sites.all {
        let consumers = site.ungated.iter().map(|used| used.consumer());
        for consumer in consumers.filter(|it| !site.is_installed_with(*it, site.role.node)) {
            let after = site.role.policies.maybe_after(consumer);
            late.extend(
                site.role
                    .policies
                    .nodes(&after)
                    .map(|it| ptr::from_ref(site.shape(it).block).addr()),
            );
        }
    }
    late
}

/// The role's profile, if there is one for each instance of the role, and no choice.
fn profile<'a>(sites: &Sites<'a>, role: Shape<'a>) -> Option<Shape<'a>> {
    let beside = |site: &Site<'a>| {
        let nodes = site.role.profiles.iter().map(|it| it.slot.node);
        nodes
            .filter(|it| site.call(*it).scope == site.home.scope)
            .map(|it| site.shape(it))
            .collect_vec()
    };
    let profile = sites.all.iter().flat_map(beside).unique_by(|it| it.name()).exactly_one().ok()?;
    let is_sole = role.has_at_most_one() && profile.takes_only("role", role);
    let is_paired =
        profile.is_keyed_like("role", role) || is_sole && profile.is_repeated_like(role);
    let is_plain =
        profile.block.type_name() == "aws_iam_instance_profile" && !profile.is_tofu_only();
    (is_paired && is_plain).then_some(profile)
}

/// The block that the gate follows: the last of its role's, in the role's own file if any is there.
fn place<'a>(
    draft: &Draft<'_, '_>,
    role: Shape<'a>,
    others: impl Iterator<Item = Shape<'a>>,
) -> Shape<'a> {
    let good = others.filter(|it| draft.estate.is_good(it.module, it.file()));
    let is_beside = |it: &Shape<'_>| it.block.span.file() == role.block.span.file();
    let last = good.max_by_key(|it| (is_beside(it), it.block.span));
    last.filter(|it| !is_beside(it) || it.block.span > role.block.span).unwrap_or(role)
}

/// Once a role has a gate, every consumer that can must wait for it, whether it had a finding or not.
fn hold_back<'a>(
    draft: &mut Draft<'_, '_>,
    site: &Site<'a>,
    gate: &Anchor<'a>,
) -> Result<(), Refusal> {
    let racing: HashSet<Node> = site.ungated.iter().map(|used| used.consumer()).collect();
    let is_due = |consumer: Node| {
        let may_bypass = site.judge.is_ignored(GateBypassed::RULE, consumer)
            || gate.awaits.iter().any(|it| site.may_precede(consumer, *it));
        (site.root.graph[consumer].exists() || site.call(consumer).scope == site.home.scope)
            && !site.is_installed_with(consumer, site.role.node)
            && (racing.contains(&consumer) || !may_bypass)
    };
    let inputs =
        site.role.all_uses.iter().map(|it| it.link.slot).filter(|it| is_due(it.node)).collect_vec();
    let held: HashSet<Node> = inputs.iter().map(|input| input.node).collect();
    for input in inputs {
        // One that takes the role from another consumer waits with that one.
        let path = site.judge.wiring.traces.path(input, site.role.node);
        if !path.iter().skip(1).any(|(slot, _)| held.contains(&slot.node)) {
            follow(draft, site, input, gate)?;
        }
    }
    Ok(())
}
