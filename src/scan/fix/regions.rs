//! A new gate's `regions`: those of its role's consumers, where they are not its provider's.

use itertools::Itertools;

use super::edit::{Item, list};
use super::estate::Estate;
use super::origin::{Config, Hop};
use super::provider::name_at_home;
use super::refusal::{Cause, Refusal};
use super::settings::identity;
use super::shape::Shape;
use super::site::{Call, Site, Sites};
use crate::scan::catalog::Argument;
use crate::scan::graph::Mode;
use crate::scan::order::Node;
use crate::scan::terraform::Root;
use crate::scan::terraform::syntax::{Entry, Expr};

/// One consumer's region, as code beside the gate. `None` is the region of the gate's provider.
type Region = Option<Item>;

/// The argument's value, if the gate needs it. The gate is repeated as `gate` is.
pub fn regions(
    estate: &Estate<'_>,
    sites: &Sites<'_>,
    gate: Shape<'_>,
) -> Result<Option<String>, Refusal> {
    let mut agreed: Option<(Vec<Item>, Refusal)> = None;
    for site in &sites.all {
        let graph = &site.root.graph;
        let own = Hop { call: site.home, name: name_at_home(site)? }.last();
        let uses = site.role.all_uses.iter().filter(|it| !it.is_foreign).map(|it| it.consumer());
        let consumers = uses.filter(|it| {
            graph[*it].mode == Mode::Managed
                && !site.is_installed_with(*it, site.role.node)
                && (graph[*it].exists() || graph[*it].scope == site.home.scope)
        });
        let each = consumers.unique().map(|it| Ok((it, region(estate, site, it, &own, gate)?)));
        let each: Vec<(Node, Region)> = each.collect::<Result<_, Refusal>>()?;
        let Some(&(consumer, _)) = each.iter().find(|(_, it)| it.is_some()).or(each.first()) else {
            continue;
        };
        let (refusal, mut items) = (site.refuse(Cause::UnknownRegion, consumer), Vec::new());
        if each.iter().any(|(_, it)| it.is_some()) {
            let configs = own.configs(estate)?;
            let mut endpoints =
                configs.iter().filter_map(|(_, it)| *it).flat_map(|it| &it.body().0);
            if endpoints.any(|it| *it.name == *"endpoints") {
                return Err(site.refuse(Cause::OneEndpoint, consumer));
            }
            let default = of_provider(site, &own, configs.iter().map(|(_, it)| *it));
            let all = each.into_iter().map(|(_, it)| it.or_else(|| default.clone()));
            items = all.unique().collect::<Option<_>>().ok_or(refusal.clone())?;
        }
        // One text serves every call of the module.
        match &agreed {
            Some((known, first)) if *known != items => {
                return Err(if items.is_empty() { first.clone() } else { refusal });
            }
            _ => agreed = Some((items, refusal)),
        }
    }
    let items = agreed.map(|(items, _)| items).filter(|items| !items.is_empty());
    // A null region means the provider's, and so does an empty list.
    let is_literal = |it: &Item| literal(it.code.trim_matches('"')).as_ref() == Some(it);
    Ok(items.map(|it| {
        if it.iter().all(is_literal) { list(&it) } else { format!("compact({})", list(&it)) }
    }))
}

fn region(
    estate: &Estate<'_>,
    site: &Site<'_>,
    node: Node,
    own: &Hop<'_>,
    gate: Shape<'_>,
) -> Result<Region, Refusal> {
    let (consumer, unknown) = (site.shape(node), || site.refuse(Cause::UnknownRegion, node));
    let theirs = Hop { call: site.call(node), name: consumer.block.provider_name() }.last();
    let mut of_its_provider = Ok(None);
    if (theirs.call.scope, &theirs.name) != (own.call.scope, &own.name) {
        let configs = |hop: &Hop<'_>| -> Result<Vec<_>, Refusal> {
            let written = |it: Option<Config<'_>>| {
                let region = it
                    .and_then(|it| Some(it.text(it.body().entry("region")?.value_span).to_owned()));
                (it.map(identity).unwrap_or_default(), region)
            };
            Ok(hop.configs(estate)?.into_iter().map(|(_, it)| written(it)).collect())
        };
        let pairs = configs(own)?.into_iter().zip(configs(&theirs)?).collect_vec();
        let is_elsewhere = theirs.call.scope != own.call.scope;
        if is_elsewhere || pairs.iter().any(|((ours, _), (theirs, _))| ours != theirs) {
            return Err(site.refuse(Cause::OtherAccount, node));
        }
        if pairs.iter().any(|((_, ours), (_, theirs))| ours != theirs) {
            let configs = theirs.configs(estate)?.into_iter().map(|(_, it)| it);
            of_its_provider = of_provider(site, &theirs, configs).map(Some).ok_or_else(unknown);
        }
    }
    let is_beside = site.call(node).scope == site.home.scope;
    match (consumer.block.body.entry("region"), site.root.graph[node].input(Argument::Region)) {
        (Some(entry), _) if is_beside => {
            Ok(Some(beside(consumer, entry, gate).ok_or_else(unknown)?))
        }
        (_, Some(input)) => {
            Ok(Some(input.value.as_text().and_then(|it| literal(&it)).ok_or_else(unknown)?))
        }
        _ => of_its_provider,
    }
}

/// A provider's region, if all its blocks agree on something that the gate's module can name.
fn of_provider<'c>(
    site: &Site<'_>,
    hop: &Hop<'_>,
    configs: impl Iterator<Item = Option<Config<'c>>>,
) -> Option<Item> {
    let region = |config: Option<Config<'_>>| {
        let entry = config?.body().entry("region")?;
        let can_be_copied = || {
            hop.call.scope == site.home.scope
                && matches!(config, Some(Config::Written(_)))
                && !may_be_ephemeral(hop.call, &entry.value)
        };
        let code = config?.text(entry.value_span).to_owned();
        entry.value.as_text().and_then(literal).or_else(|| can_be_copied().then(|| code.into()))
    };
    configs.map(region).unique().exactly_one().ok()?
}

/// A provider may be given such a value, and a gate may not.
fn may_be_ephemeral(call: Call<'_>, value: &Expr) -> bool {
    let Root { tree, graph, .. } = call.root();
    let is_ephemeral = |node: &&Node| {
        let block = tree.declaration(**node);
        block.is_some_and(|it| {
            it.name.starts_with("ephemeral.") || it.body.get("ephemeral").is_some()
        })
    };
    let mut read = value.references().into_iter().filter_map(|it| tree.resolve(call.scope, it));
    read.any(|read| {
        let mut ephemeral = graph.order.sequence().iter().filter(is_ephemeral);
        ephemeral.any(|it| *it == read.node || graph.order.precedes(*it, read.node))
    })
}

/// The region of a consumer in the gate's own module, for each of its instances. The code may fail
/// while the consumer has none.
fn beside(consumer: Shape<'_>, region: &Entry, gate: Shape<'_>) -> Option<Item> {
    let text = consumer.module.text(region.value_span);
    if let Some(region) = region.value.as_text() {
        return literal(region);
    }
    let may_be_off = consumer.enabled().is_some() && consumer.enabled() != gate.enabled();
    if text.contains('\n') || consumer.is_tofu_only() || may_be_off {
        return None;
    }
    let mut own = region.value.references();
    own.retain(|it| matches!(&*it.root, "each" | "count"));
    if !consumer.is_repeated() || same_repetition(consumer, gate) {
        return Some(text.to_owned().into());
    }
    // A loop over the consumer's own keys, whose variables take the place of `each` and `count`.
    let mut code = text.to_owned();
    for reference in own.into_iter().sorted_by_key(|it| it.span).rev() {
        let at = reference.span.range().start.checked_sub(region.value_span.range().start)?;
        code.replace_range(at..=at + reference.root.len(), "");
    }
    let repetition = consumer.block.repetition()?;
    let over = Some(consumer.module.text(repetition.value_span)).filter(|it| !it.contains('\n'))?;
    // A loop of the user's own could hide those variables.
    let is_plain = !text.contains("for ");
    is_plain.then(|| match &*repetition.name {
        "count" => Item::many(format!("[for index in range({over}) : {code}]")),
        _ => Item::many(format!("[for key, value in {over} : {code}]")),
    })
}

/// Whether `each.value` is the same in both.
fn same_repetition(one: Shape<'_>, other: Shape<'_>) -> bool {
    let [one, other] =
        [one, other].map(|it| it.block.repetition().map(|entry| it.module.text(entry.value_span)));
    one == other
}

fn literal(region: &str) -> Option<Item> {
    let is_plain =
        !region.is_empty() && region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_plain.then(|| format!("\"{region}\"").into())
}
