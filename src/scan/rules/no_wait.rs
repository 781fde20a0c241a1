//! `no-wait`: a consumer that needs its role when it is made, with no gate, no sleep and no retry by
//! its provider.

use std::collections::HashSet;

use super::case::{Case, Judge, Subject};
use super::phrases::Phrases;
use super::unordered::Unordered;
use crate::scan::catalog::{Class, Need};
use crate::scan::graph::Mode;
use crate::scan::order::Node;
use crate::scan::report::Explanation;
use crate::scan::rule::{Rule, Severity};
use crate::scan::trace::Slot;
use crate::scan::wiring::{Pause, Role, Use, Wiring};

const RULE: Rule = Rule {
    name: "no-wait",
    severity: Severity::Warning,
    is_fixable: true,
    summary: "A consumer uses a new role with no gate, sleep or retry",
    why: "A new role takes seconds or minutes to reach other services, so the first deploy can fail \
          however well it is ordered. Add a gate. A consumer that is `unordered` gets only that \
          finding. This one is a note where something that takes minutes comes in between, such as a \
          cluster or a database. It is also a note for an ECS service, which starts its tasks again, \
          unless that waits for a steady state or has a circuit breaker.",
    bad: r#"
resource "aws_db_proxy" "app" {
  role_arn   = aws_iam_role.app.arn
  depends_on = [aws_iam_role_policy.app]
}
"#,
    good: r#"
resource "iamready_role_readiness" "app" {
  role     = aws_iam_role.app
  policies = [aws_iam_role_policy.app]
}

resource "aws_db_proxy" "app" {
  role_arn = iamready_role_readiness.app.role_arn
}
"#,
};

pub struct NoWait {
    pub consumer: Slot,
    is_foreign: bool,
    relief: Option<Relief>,
}

/// Why the race is unlikely to fail a deploy.
enum Relief {
    /// ECS starts a task again.
    Restart,
    /// This resource takes minutes, between the policies and the consumer.
    Slow(Node),
}

impl Case for NoWait {
    const RULE: &'static Rule = &RULE;
    const REMAINS_OF: Option<&'static Rule> = Some(Unordered::RULE);

    fn check(judge: &Judge<'_>, role: &Role<'_>) -> Vec<Self> {
        let wiring = judge.wiring;
        let mut uses: Vec<&Use> =
            role.uses().filter(|used| is_exposed(wiring, role, used)).collect();
        uses.retain(|used| role.pauses(used, Pause::Unread).is_empty());
        if !uses.is_empty() {
            let unordered: HashSet<Node> =
                judge.cases::<Unordered>(role).iter().filter_map(Case::consumer).collect();
            uses.retain(|used| !unordered.contains(&used.consumer()));
        }
        let case = |used: &Use| Self {
            consumer: used.link.slot,
            is_foreign: used.is_foreign,
            relief: relief(wiring, role, used),
        };
        uses.into_iter().map(case).collect()
    }

    fn severity(&self) -> Severity {
        if self.relief.is_some() { Severity::Note } else { RULE.severity }
    }

    fn subject(&self) -> Subject {
        Subject::Input(self.consumer)
    }

    fn consumer(&self) -> Option<Node> {
        Some(self.consumer.node)
    }

    fn explain(&self, phrases: &Phrases<'_>) -> Explanation {
        let (consumer, role) = (self.consumer.node, phrases.role());
        let retry = match self.is_foreign {
            true => "its provider is not known to try again",
            false => "its provider does not try again",
        };
        Explanation {
            message: format!("{} uses a new role without waiting for it", phrases.name(consumer)),
            risk: match self.relief {
                None => format!(
                    "AWS may not know {role} yet, and {retry}, so the first deploy can fail."
                ),
                Some(Relief::Restart) => {
                    format!(
                        "Its first tasks can fail before {role} has arrived, and ECS then starts them again."
                    )
                }
                Some(Relief::Slow(slow)) => format!(
                    "{role} has time to arrive while {} is made, but not if only the role is new.",
                    phrases.name(slow)
                ),
            },
            remedy: phrases.add_a_gate(consumer),
        }
    }
}

/// Whether nothing in sight makes a consumer wait for a new role, or try again.
pub fn is_exposed(wiring: &Wiring<'_>, role: &Role<'_>, used: &Use) -> bool {
    wiring.graph[role.node].mode != Mode::Lookup
        && used.need != Need::Unknown
        && !used.is_retried
        && !role.is_gated(used)
        && role.pauses(used, Pause::Sleep).is_empty()
}

fn relief(wiring: &Wiring<'_>, role: &Role<'_>, used: &Use) -> Option<Relief> {
    let consumer = &wiring.graph[used.consumer()];
    let input = &consumer.inputs[used.link.slot.input].name;
    if matches!(Class::of(consumer), Class::Consumer(row) if row.restarts(consumer, input)) {
        return Some(Relief::Restart);
    }
    let follows_policies = |slow: &Node| {
        !used.needs_policies()
            || wiring.due(role, &used.link).without(&role.policies.maybe_before(*slow)).is_empty()
    };
    role.pauses(used, Pause::Slow).into_iter().find(follows_policies).map(Relief::Slow)
}
