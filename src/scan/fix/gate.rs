//! Writes a gate beside its role, and reads what the fixer must know of one that is there.

use super::edit::{Edits, Item, list};
use super::files::is_in_own_file;
use super::layout::{arguments, indented};
use super::policies::Instance;
use super::shape::Shape;
use super::site::Site;
use crate::scan::catalog::GATE;
use crate::scan::order::Node;
use crate::scan::terraform::syntax::{Expr, Span, is_json};

/// A gate, as its consumers see it.
pub struct Gate<'a> {
    /// Its address in its module.
    pub name: String,
    /// Its role, if the gate has an instance under each of the role's keys.
    pub role: Option<Shape<'a>>,
    /// The instance profile that it gives back, if that has the same keys too.
    pub profile: Option<Shape<'a>>,
}

/// A gate that is yet to be written.
pub struct NewGate<'a> {
    pub instance: Instance<'a>,
    pub policies: Vec<Item>,
    /// The blocks that it should stand after.
    pub after: Vec<Span>,
    pub profile: Option<Shape<'a>>,
    pub provider: Option<String>,
}

impl<'a> NewGate<'a> {
    pub fn on(role: Shape<'a>) -> Self {
        let key = role.own_key().map(|key| if role.has_at_most_one() { "0" } else { key });
        let instance =
            Instance { role, index: key.map(|key| format!("[{key}]")).unwrap_or_default() };
        Self { instance, policies: Vec::new(), after: Vec::new(), profile: None, provider: None }
    }

    /// The role's profile, if there is one for each instance of the role, and no choice.
    pub fn take_profile(&mut self, profiles: &[Shape<'a>]) {
        let role = self.instance.role;
        self.profile = profiles.first().copied().filter(|profile| {
            let is_sole = role.has_at_most_one() && profile.takes_only("role", role);
            profiles.iter().all(|other| other.name() == profile.name())
                && profile.block.type_name() == "aws_iam_instance_profile"
                && (profile.is_keyed_like("role", role)
                    || is_sole && profile.is_repeated_like(role))
        });
    }

    /// The block that it follows: the last of its role's, in the role's own file if any is there.
    pub fn anchor(&self) -> Span {
        let role = self.instance.role;
        let own = role.block.span;
        let mut spans = self.after.clone();
        spans.retain(|span| is_in_own_file(role.module, *span));
        let beside = spans.iter().filter(|span| span.file() == own.file()).max();
        beside.map(|last| own.max(*last)).or(spans.iter().max().copied()).unwrap_or(own)
    }

    pub fn write(self, edits: &mut Edits) -> Gate<'a> {
        let Instance { role, index } = &self.instance;
        let label = role.block.label();
        let numbered =
            (2..role.module.declarations.len() + 2).map(|number| format!("{label}_{number}"));
        let mut labels = std::iter::once(label.to_owned()).chain(numbered);
        let label = labels
            .find(|it| role.module.find(&format!("{GATE}.{it}")).is_none())
            .unwrap_or_default();

        let mut meta = Vec::from_iter(repetition(*role));
        meta.extend(self.provider.clone().map(|provider| ("provider", provider)));
        let mut inputs = vec![("role", format!("{}{index}", role.name()))];
        if !self.policies.is_empty() {
            inputs
                .push(("policies", indented(&list(&self.policies), "  ").trim_start().to_owned()));
        }
        inputs.extend(
            self.profile.map(|it| ("instance_profile", format!("{}{index}.name", it.name()))),
        );
        let groups = [meta, inputs].into_iter().filter(|group| !group.is_empty());
        let mut body: Vec<String> = groups.map(|group| arguments(&group, "  ")).collect();
        body.extend(role.enabled().map(|it| format!("  lifecycle {{\n    enabled = {it}\n  }}")));
        let block = format!("resource \"{GATE}\" \"{label}\" {{\n{}\n}}", body.join("\n\n"));
        edits.add_block_after(role.module, self.anchor(), &block);
        Gate { name: format!("{GATE}.{label}"), role: Some(*role), profile: self.profile }
    }
}

/// The role's own `count` or `for_each` if it fits a line, and otherwise one over the role.
fn repetition(role: Shape<'_>) -> Option<(&str, String)> {
    let entry = role.block.repetition()?;
    let text = role.module.text(entry.value_span);
    let is_copied = !text.contains('\n') && !is_json(&role.module.files[entry.span.file()]);
    let over_the_role = || match &*entry.name {
        "count" => format!("length({})", role.name()),
        _ => role.name().to_owned(),
    };
    Some((&entry.name, if is_copied { text.to_owned() } else { over_the_role() }))
}

impl<'a> Gate<'a> {
    pub fn existing(site: &Site<'a>, node: Node) -> Self {
        let gate = site.shape(node);
        let role = instance_of(site, node).filter(|it| {
            let is_own_key = gate.own_key().is_some_and(|key| it.index == format!("[{key}]"));
            gate.is_repeated_like(it.role) && (is_own_key || it.role.has_at_most_one())
        });
        let profiles = site.role.profiles.iter().map(|link| link.slot.node);
        let mut profiles =
            profiles.filter(|it| site.scope(*it) == site.scope(node)).map(|it| site.shape(it));
        let profile = profiles.find(|profile| match gate.block.body.get("instance_profile") {
            Some(Expr::Reference(it)) => profile.index_before(&["name", "id"], it) == Some(""),
            _ => false,
        });
        let profile = profile.filter(|_| !gate.is_repeated());
        Self { name: gate.name().to_owned(), role: role.map(|it| it.role), profile }
    }
}

/// The instance of the role that a gate names, if it names it outright.
pub fn instance_of<'a>(site: &Site<'a>, node: Node) -> Option<Instance<'a>> {
    let (gate, role) = (site.shape(node), site.shape(site.role.node));
    if site.scope(node) != site.scope(site.role.node) {
        return None;
    }
    let given = gate.block.body.get("role").or(gate.block.body.get("role_arn"))?;
    let reference = match given {
        Expr::Object(pairs) => &pairs.iter().find(|(key, _)| key.as_text() == Some("arn"))?.1,
        other => other,
    };
    let Expr::Reference(reference) = reference else { return None };
    let text = gate.module.text(reference.span).trim_end_matches(".arn");
    let is_over_it =
        gate.block.body.get("for_each").and_then(Expr::as_name).as_deref() == Some(role.name());
    let index = match text {
        "each.value" if is_over_it => "[each.key]",
        _ => {
            text.strip_prefix(role.name()).filter(|_| role.steps_after_name(reference).is_some())?
        }
    };
    Some(Instance { role, index: index.to_owned() })
}
