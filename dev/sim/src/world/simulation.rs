//! IAM's policy simulator. Like IAM's reads it shows what is configured, not what has arrived.

use std::time::Duration;

use super::entities::{last_segment, locate};
use super::{View, World};
use crate::Error;
use crate::policy::{Decision, Question};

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
    pub(crate) fn simulate_each(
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
        Ok(answers.collect())
    }

    fn simulate_one(&self, view: View, index: usize, question: Question) -> Simulated {
        let role = &self.roles[index];
        let mut missing = Vec::new();
        let mut decision = Decision::ImplicitDeny;
        let mut sources = Vec::new();
        for (name, policy) in self.role_policies(view, index) {
            let ruling = policy.decide(question, &mut missing);
            // IAM lists the keys of unrelated statements too, and none of a boundary's.
            missing.extend(policy.missing_keys(question.context));
            decision = decision.or(ruling);
            sources.push((name, ruling));
        }
        let allowed_by_boundary = role.boundary.seen(&self.lags, view).map(|arn| {
            let ruling = self.boundary_ruling(view, arn, question, &mut Vec::new());
            decision = decision.and(ruling);
            if ruling == Decision::ExplicitDeny {
                sources.push((arn, ruling));
            }
            ruling == Decision::Allowed
        });
        let organization = self.organization_ruling(question.action);
        decision = decision.and(organization);
        sources.retain(|&(_, ruling)| ruling == decision && ruling != Decision::ImplicitDeny);
        let source_id = |(name, _): (&str, Decision)| {
            if name.starts_with("arn:") {
                last_segment(name).to_owned()
            } else {
                format!("role_{}_{name}", role.name)
            }
        };
        missing.sort();
        missing.dedup();
        Simulated {
            resource: question.resource.to_owned(),
            decision,
            matched_policies: sources.into_iter().map(source_id).collect(),
            missing_context: missing,
            allowed_by_boundary,
            allowed_by_organizations: (!self.organization_denies.is_empty())
                .then_some(organization == Decision::Allowed),
        }
    }
}
