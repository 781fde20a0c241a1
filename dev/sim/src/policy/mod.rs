//! Policy documents, parsed once, and what one of them says of a request.

mod condition;
mod pattern;

use std::sync::Arc;

use serde_json::Value;

use crate::Error;
use condition::Condition;
pub(crate) use pattern::fits;

#[derive(Debug)]
pub(crate) struct Policy {
    /// The document exactly as it was written.
    pub text: String,
    statements: Vec<Statement>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Allowed,
    ImplicitDeny,
    ExplicitDeny,
}

impl Decision {
    /// The decision of two policies of which either may grant.
    pub(crate) fn or(self, other: Decision) -> Decision {
        match (self, other) {
            (Decision::ExplicitDeny, _) | (_, Decision::ExplicitDeny) => Decision::ExplicitDeny,
            (Decision::ImplicitDeny, other) => other,
            (Decision::Allowed, _) => Decision::Allowed,
        }
    }

    /// The decision of two policies of which both must grant.
    pub(crate) fn and(self, other: Decision) -> Decision {
        match (self, other) {
            (Decision::ExplicitDeny, _) | (_, Decision::ExplicitDeny) => Decision::ExplicitDeny,
            (Decision::Allowed, other) => other,
            (Decision::ImplicitDeny, _) => Decision::ImplicitDeny,
        }
    }
}

/// The values of a condition key; none if the request lacks it.
pub(crate) type Context<'a> = &'a dyn Fn(&str) -> Vec<String>;

#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub action: &'a str,
    pub resource: &'a str,
    pub context: Context<'a>,
}

/// Who asks, for a trust policy.
pub(crate) struct Principal<'a> {
    /// `AWS`, `Service` or `Federated`.
    pub kind: &'a str,
    pub names: &'a [&'a str],
}

#[derive(Debug)]
struct Statement {
    deny: bool,
    actions: Patterns,
    /// Absent in a trust policy.
    resources: Option<Patterns>,
    principals: Vec<(String, String)>,
    not_principal: bool,
    conditions: Vec<Condition>,
}

#[derive(Debug)]
struct Patterns {
    list: Vec<String>,
    negated: bool,
    has_variables: bool,
}

impl Policy {
    pub fn parse(text: &str) -> Result<Arc<Policy>, Error> {
        let statements = serde_json::from_str::<Value>(text).ok().and_then(|document| {
            one_or_many(document.get("Statement")?).iter().map(Statement::parse).collect()
        });
        match statements {
            Some(statements) => Ok(Arc::new(Policy { text: text.to_owned(), statements })),
            None => Err(Error::new(400, "MalformedPolicyDocument", "Syntax errors in policy.")),
        }
    }

    pub fn decide(&self, question: Question) -> Decision {
        let applies = |statement: &&Statement| {
            statement.covers(question)
                && statement.conditions.iter().all(|condition| condition.holds(question.context))
        };
        let effects = self.statements.iter().filter(applies).map(Statement::effect);
        effects.fold(Decision::ImplicitDeny, Decision::or)
    }

    /// The keys of every condition and variable, whichever statement they are in.
    pub fn keys(&self) -> Vec<&str> {
        let mut keys = Vec::new();
        for statement in &self.statements {
            let resources = statement.resources.iter().flat_map(|patterns| &patterns.list);
            let values = statement.conditions.iter().flat_map(|condition| &condition.values);
            keys.extend(resources.chain(values).flat_map(|text| pattern::variables(text)));
            keys.extend(statement.conditions.iter().map(|condition| condition.key.as_str()));
        }
        keys
    }

    /// Decides as a trust policy. A service's `aws:SourceArn` names a resource that the simulator
    /// does not model, so it is taken to be the one that the policy's author had in mind.
    pub fn admits(&self, principal: &Principal, question: Question) -> Decision {
        let mut decision = Decision::ImplicitDeny;
        for statement in &self.statements {
            let applies = statement.names(principal)
                && statement.covers(question)
                && statement.conditions.iter().all(|condition| {
                    if principal.kind == "Service"
                        && condition.key.eq_ignore_ascii_case("aws:SourceArn")
                    {
                        !statement.deny
                    } else {
                        condition.holds(question.context)
                    }
                });
            if applies {
                decision = decision.or(statement.effect());
            }
        }
        decision
    }

    pub fn trusts_an_identity_provider(&self) -> bool {
        let mut allows = self.statements.iter().filter(|statement| !statement.deny);
        allows.any(|statement| statement.principals.iter().any(|(kind, _)| kind == "Federated"))
    }
}

impl Statement {
    fn parse(json: &Value) -> Option<Statement> {
        let deny = match json.get("Effect")?.as_str()? {
            "Allow" => false,
            "Deny" => true,
            _ => return None,
        };
        let mut principals = Vec::new();
        match json.get("Principal").or(json.get("NotPrincipal")) {
            Some(Value::Object(kinds)) => {
                for (kind, names) in kinds {
                    principals.extend(strings(names).into_iter().map(|name| (kind.clone(), name)));
                }
            }
            Some(everyone) if everyone == "*" => {
                principals.push(("AWS".to_owned(), "*".to_owned()))
            }
            Some(_) => return None,
            None => {}
        }
        let mut conditions = Vec::new();
        if let Some(block) = json.get("Condition") {
            for (operator, keys) in block.as_object()? {
                for (key, values) in keys.as_object()? {
                    conditions.push(Condition::new(operator, key, strings(values)));
                }
            }
        }
        Some(Statement {
            deny,
            actions: Patterns::parse(json, "Action", "NotAction")?,
            resources: Patterns::parse(json, "Resource", "NotResource"),
            principals,
            not_principal: json.get("NotPrincipal").is_some(),
            conditions,
        })
    }

    fn effect(&self) -> Decision {
        if self.deny { Decision::ExplicitDeny } else { Decision::Allowed }
    }

    fn covers(&self, question: Question) -> bool {
        self.actions.cover(question.action, true, question.context)
            && self
                .resources
                .as_ref()
                .is_none_or(|resources| resources.cover(question.resource, false, question.context))
    }

    fn names(&self, principal: &Principal) -> bool {
        let listed = |(kind, name): &(String, String)| {
            kind == "AWS" && name == "*"
                || kind == principal.kind && principal.names.contains(&name.as_str())
        };
        self.principals.iter().any(listed) != self.not_principal
    }
}

impl Patterns {
    fn parse(statement: &Value, key: &str, negated_key: &str) -> Option<Patterns> {
        let list = strings(statement.get(key).or(statement.get(negated_key))?);
        Some(Patterns {
            negated: statement.get(key).is_none(),
            has_variables: list.iter().any(|pattern| pattern.contains("${")),
            list,
        })
    }

    fn cover(&self, text: &str, ignore_case: bool, context: Context) -> bool {
        let listed = self.list.iter().any(|pattern| {
            if self.has_variables {
                pattern::expand(pattern, context)
                    .is_some_and(|pattern| fits(&pattern, text, ignore_case))
            } else {
                fits(pattern, text, ignore_case)
            }
        });
        listed != self.negated
    }
}

fn one_or_many(json: &Value) -> &[Value] {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
}

fn strings(json: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    one_or_many(json).iter().map(text).collect()
}
