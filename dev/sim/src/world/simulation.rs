//! IAM's policy simulator. Like IAM's reads it shows what is configured, not what has arrived.

use std::collections::BTreeSet;
use std::time::Duration;

use super::entities::{last_segment, locate};
use super::{View, World, actions};
use crate::Error;
use crate::policy::{Decision, Policy, Question};

/// How SimulatePrincipalPolicy lays out its answer over HTTP.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SimulationShape {
    /// One result per action, with the resources nested in it.
    #[default]
    PerAction,
    /// One result per action and resource.
    PerResource,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Simulated {
    pub resource: String,
    pub decision: Decision,
    /// The policies that decided: a managed policy's name, or `role_<role>_<inline name>`.
    pub matched_policies: Vec<String>,
    /// Only beside an implicit denial, in no fixed order: the absent keys of every statement.
    pub missing_context: Vec<String>,
    /// `None` where the role has no boundary.
    pub allowed_by_boundary: Option<bool>,
    /// `None` where the world has no service control policy.
    pub allowed_by_organizations: Option<bool>,
}

impl World {
    /// One answer per resource, or one for `*`. Only `context` supplies condition keys.
    pub fn simulate(
        &mut self,
        now: Duration,
        key: &str,
        role_arn: &str,
        action: &str,
        resources: &[String],
        context: &[(String, Vec<String>)],
    ) -> Result<Vec<Simulated>, Error> {
        let mut answers = self.simulate_each(now, key, role_arn, &[action], resources, context)?;
        Ok(answers.swap_remove(0))
    }

    /// The same for several actions, as one call.
    pub fn simulate_each(
        &mut self,
        now: Duration,
        key: &str,
        role_arn: &str,
        actions: &[&str],
        resources: &[String],
        context: &[(String, Vec<String>)],
    ) -> Result<Vec<Vec<Simulated>>, Error> {
        let view = self.admit_read(now, key, "iam:SimulatePrincipalPolicy", role_arn)?;
        if actions.is_empty() || actions.iter().any(|action| !(3..=128).contains(&action.len())) {
            return Err(Error::validation("actionNames", "have length between 3 and 128"));
        }
        let (account, name) = locate(role_arn);
        if !role_arn.starts_with("arn:") || account != self.account_of(key) {
            return Err(Error::new(400, "InvalidInput", format!("Invalid Entity Arn: {role_arn}")));
        }
        validate(actions, resources, context)?;
        let role = self.role_named(view, account, name)?;
        let context = |key: &str| {
            let entry = context.iter().find(|(known, _)| known.eq_ignore_ascii_case(key));
            entry.map(|(_, values)| values.clone()).unwrap_or_default()
        };
        let everything = ["*".to_owned()];
        let resources = if resources.is_empty() { &everything } else { resources };
        let answers = actions.iter().map(|action| {
            let questions =
                resources.iter().map(|resource| Question { action, resource, context: &context });
            questions.map(|question| self.simulate_one(view, role, question)).collect()
        });
        let mut answers: Vec<Vec<Simulated>> = answers.collect();
        for answer in answers.iter_mut().flatten() {
            self.rng.shuffle(&mut answer.missing_context);
        }
        Ok(answers)
    }

    fn simulate_one(&self, view: View, index: usize, question: Question) -> Simulated {
        let role = &self.roles[index];
        let boundary = role.boundary.seen(&self.lags, view);
        let mut sources: Vec<_> = self
            .role_policies(view, index)
            .map(|(name, policy)| (name, policy.decide(question)))
            .collect();
        let identity = sources.iter().fold(Decision::ImplicitDeny, |all, (_, one)| all.or(*one));
        let limit = boundary.map(|arn| self.boundary_ruling(view, arn, question));
        if let (Some(arn), Some(Decision::ExplicitDeny)) = (boundary, limit) {
            sources.push((arn, Decision::ExplicitDeny));
        }
        let organization = self.organization_ruling(question);
        let decision = match actions::takes(question.action, question.resource) {
            true => identity.and(limit.unwrap_or(Decision::Allowed)).and(organization),
            false => Decision::ImplicitDeny,
        };
        // An organisation's denial hides the statements and the keys of every other layer.
        let is_shown = organization == Decision::Allowed;
        let is_implicit = decision == Decision::ImplicitDeny;
        sources.retain(|&(_, ruling)| is_shown && !is_implicit && ruling == decision);
        let source_id = |(name, _): (&str, Decision)| {
            if name.starts_with("arn:") {
                last_segment(name).to_owned()
            } else {
                format!("role_{}_{name}", role.name)
            }
        };
        let policies = self.role_policies(view, index).map(|(_, policy)| policy);
        let missing: BTreeSet<&str> = policies
            .chain(boundary.and_then(|arn| self.default_document(view, arn)))
            .filter(|_| is_shown && is_implicit)
            .flat_map(Policy::keys)
            .filter(|key| (question.context)(key).is_empty())
            .collect();
        Simulated {
            resource: question.resource.to_owned(),
            decision,
            matched_policies: sources.into_iter().map(source_id).collect(),
            missing_context: missing.into_iter().map(str::to_owned).collect(),
            allowed_by_boundary: limit.map(|ruling| ruling == Decision::Allowed),
            allowed_by_organizations: self.organization.as_ref().map(|_| is_shown),
        }
    }
}

fn validate(
    actions: &[&str],
    resources: &[String],
    context: &[(String, Vec<String>)],
) -> Result<(), Error> {
    let is_arn = |text: &str| text.starts_with("arn:") && text.split(':').count() >= 6;
    let keys: BTreeSet<_> = context.iter().map(|(key, _)| key.to_ascii_lowercase()).collect();
    let (apart, ordinary): (Vec<&str>, Vec<&str>) =
        actions.iter().partition(|action| actions::stands_apart(action));
    let is_mixed = !apart.is_empty() && !ordinary.is_empty();
    let message = if actions.iter().any(|action| !action.contains(':')) {
        "An action has no service prefix.".to_owned()
    } else if resources.iter().any(|resource| resource != "*" && !is_arn(resource)) {
        "A resource is not a valid ARN.".to_owned()
    } else if keys.len() < context.len() {
        "A context key is given twice.".to_owned()
    } else if context.iter().any(|(_, values)| values.is_empty()) {
        "A context key has no value.".to_owned()
    } else if is_mixed && resources.iter().any(|resource| resource != "*") {
        format!(
            "Invalid Input Actions: [{}] and [{}] require different authorization information.",
            ordinary.join(","),
            apart.join(",")
        )
    } else {
        return Ok(());
    };
    Err(Error::new(400, "InvalidInput", message))
}
