//! Gives a new gate a provider with the settings of its role's, in every call of its module, or says
//! why that cannot be shown.

use super::draft::Draft;
use super::edit::{Edit, Form};
use super::estate::Gates;
use super::origin::{Config, Hop};
use super::refusal::{Cause, Refusal};
use super::requirement::{check_source, check_version, require};
use super::shape::Shape;
use super::site::{Call, Site, Sites};
use super::{generate, settings};

/// The names of folders whose roots only show how a module is used.
const SAMPLES: [&str; 5] = ["example", "examples", "fixtures", "test", "tests"];

/// Gives the gate's `provider` argument, if it needs one. The gate stands near `block`.
pub fn provide<'a>(
    draft: &mut Draft<'_, '_>,
    first: &Site<'a>,
    sites: &Sites<'a>,
    block: Shape<'a>,
) -> Result<Option<String>, Refusal> {
    let (calls, name) = (sites.calls_like(first.home), name_at_home(first)?);
    let mut is_used = false;
    for &call in calls {
        if let Some(suite) = draft.estate.suites.unprepared(call) {
            return Err(Cause::Tests.at(suite.clone()));
        }
        let chain = Hop { call, name: name.clone() }.chain();
        let Some(last) = chain.last() else { continue };
        let is_seen = last.is_configured() || draft.estate.is_deployed(last.call.module());
        if !is_seen && !is_sample(call) && draft.estate.gates == Gates::Auto {
            return Err(block.refuse(Cause::NoCaller));
        }
        is_used |= last.call.scope == call.scope || !is_sample(call);
        for module in call.outward().map(Call::module) {
            check_source(draft.estate, module).and_then(|()| check_version(module))?;
        }
        require(draft, &chain[0].counterpart(), block)?;
        let mut near = block;
        for pair in chain.windows(2) {
            near = hand_down(draft, &pair[0], &pair[1], near)?;
        }
        configure(draft, last, near)?;
    }
    if !is_used && draft.estate.gates == Gates::Auto {
        return Err(block.refuse(Cause::NoCaller));
    }
    let own = Hop { call: first.home, name }.counterpart();
    Ok(own.alias().is_some().then_some(own.name))
}

/// The name of the role's provider in the module where the gate goes.
pub fn name_at_home(site: &Site<'_>) -> Result<String, Refusal> {
    let role = site.role.node;
    let chain = Hop { call: site.call(role), name: site.shape(role).block.provider_name() }.chain();
    let at_home = chain.into_iter().find(|hop| hop.call.scope == site.home.scope);
    let name = at_home.ok_or_else(|| site.refuse(Cause::Installed, role))?.name;
    match name.split('.').next() {
        Some("aws") => Ok(name),
        _ => Err(site.refuse(Cause::OtherProvider, role)),
    }
}

/// Whether the root is in a folder such as `examples`, and the module is not.
fn is_sample(call: Call<'_>) -> bool {
    let apart =
        call.root().folder.ancestors().take_while(|it| !call.module().folder.starts_with(it));
    apart.filter_map(|it| it.file_name()?.to_str()).any(|name| SAMPLES.contains(&name))
}

/// Makes a call pass iamready on as it does `aws`, and gives the call's block.
fn hand_down<'a>(
    draft: &mut Draft<'_, '_>,
    inner: &Hop<'a>,
    outer: &Hop<'a>,
    near: Shape<'a>,
) -> Result<Shape<'a>, Refusal> {
    let (ours, given) = (inner.counterpart(), outer.counterpart());
    let call = inner.call.caller().map_or(near, |(_, call)| call);
    if let Some(own) = ours.block().filter(|_| ours.is_configured()) {
        return Err(own.refuse(Cause::OtherSettings));
    }
    match (ours.passed(), inner.passed().and(call.block.body.entry("providers"))) {
        (Some(passed), _) if passed != given.name => return Err(call.refuse(Cause::OtherSettings)),
        (None, Some(providers)) => {
            // Without this, a module that only hands the provider down takes it for HashiCorp's.
            require(draft, &ours, near)?;
            require(draft, &given, call)?;
            let form = Form::AddPairs(providers.value_span.range());
            draft.edits.push(Edit::new(
                call.editable()?.file(),
                form,
                format!("{} = {}", ours.name, given.name),
            ));
        }
        _ => {}
    }
    Ok(call)
}

/// Writes iamready's settings beside each block that `aws` may be configured by.
fn configure<'a>(draft: &mut Draft<'_, '_>, aws: &Hop<'a>, near: Shape<'a>) -> Result<(), Refusal> {
    let (estate, ours) = (draft.estate, aws.counterpart());
    let is_unit = estate.workspace.is_deployed(&aws.call.root().folder);
    if let Some(place) = estate.units.all.iter().find_map(|unit| unit.unknown_source.as_ref())
        && (is_unit || !aws.is_configured())
    {
        return Err(Cause::UnknownSource.at(place.clone()));
    }
    for (unit, config) in aws.configs(estate)? {
        let Some(config) = config else {
            match aws.alias() {
                Some(_) => return Err(near.refuse(Cause::UnconfiguredAlias)),
                None => continue,
            }
        };
        if let Some(existing) = ours.config_in(unit) {
            settings::check_covers(existing, config)?;
            continue;
        }
        let Some(text) = settings::counterpart(config, aws.alias())? else { continue };
        match config {
            Config::Generated(generated, contents, _) => {
                generate::configure(draft, generated, &ours, &text, contents.is_template)?;
            }
            Config::Written(shape) => {
                let shape = shape.editable()?.nameable()?;
                if let Some(cause) = estate.flaw(&shape.module.folder, shape.file()) {
                    return Err(shape.refuse(cause));
                }
                draft.add_block(shape, text)?;
                require(draft, &ours, shape)?;
            }
        }
    }
    Ok(())
}
