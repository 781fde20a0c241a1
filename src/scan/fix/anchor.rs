//! What a consumer is to wait for: a gate or a policy, as one module can name it.

use super::draft::Draft;
use super::edit::{Edit, Form};
use super::shape::Shape;
use super::site::{Call, Site};
use crate::scan::order::Node;
use crate::scan::terraform::syntax::Reference;

#[derive(Clone)]
pub struct Anchor<'a> {
    pub call: Call<'a>,
    /// For `depends_on`.
    pub name: String,
    /// For an expression, where the name alone could fail.
    pub code: String,
    /// Its block, or the block that it is to follow.
    pub block: Shape<'a>,
    /// Whatever precedes one of these cannot wait for it.
    pub awaits: Vec<Node>,
    /// `None` unless it is a gate.
    pub outputs: Option<Outputs<'a>>,
}

/// The blocks whose attributes a gate gives back, each instance under the same key.
#[derive(Clone, Copy, Default)]
pub struct Outputs<'a> {
    /// With the attribute that has the ARN.
    pub role: Option<(Shape<'a>, &'a str)>,
    pub profile: Option<Shape<'a>>,
}

impl<'a> Anchor<'a> {
    pub fn at(site: &Site<'a>, node: Node) -> Self {
        let (call, block) = (site.call(node), site.shape(node));
        let name = block.name().to_owned();
        Self { call, code: name.clone(), name, block, awaits: vec![node], outputs: None }
    }

    /// Whether a node can wait for it without a cycle.
    pub fn admits(&self, site: &Site<'_>, node: Node) -> bool {
        !self.awaits.iter().any(|it| *it == node || site.may_precede(node, *it))
    }
}

/// Points each plain reference to the role's ARN, or to its profile's name, at the gate.
pub fn redirect(
    draft: &mut Draft<'_, '_>,
    of: Shape<'_>,
    references: Vec<&Reference>,
    gate: &Anchor<'_>,
) -> bool {
    let Some(Outputs { role, profile }) = &gate.outputs else { return false };
    let count = draft.edits.len();
    for reference in references {
        let of_role = role.and_then(|(it, arn)| it.index_before(&[arn], reference));
        // The gate's copy of a sensitive name is sensitive, and the profile's `id` is not.
        let of_profile = profile.and_then(|it| it.index_before(&["name"], reference));
        let found = of_role.zip(Some("role_arn")).or(of_profile.zip(Some("instance_profile")));
        if let Some((index, output)) = found {
            let code = format!("{}{index}.{output}", gate.name);
            draft.edits.push(Edit::new(of.file(), Form::Replace(reference.span.range()), code));
        }
    }
    draft.edits.len() > count
}
