//! `unordered`: a consumer that needs permissions when it is made, or starts work at once, and is
//! not ordered after all of its role's policies.

use super::case::{Case, Judge, Subject};
use super::phrases::Phrases;
use crate::scan::catalog::Need;
use crate::scan::order::{Node, Subset};
use crate::scan::report::Explanation;
use crate::scan::rule::{Rule, Severity};
use crate::scan::trace::Slot;
use crate::scan::wiring::{Role, Use};

const RULE: Rule = Rule {
    name: "unordered",
    severity: Severity::Warning,
    is_fixable: true,
    summary: "A consumer can start before its role has all its policies",
    why: "A reference to a role orders a consumer after the role alone, so it is made alongside the \
          role's policies. A provider's retry does not help one that starts and then fails. Name the \
          policies in `depends_on`, at least. The deploy can still fail while IAM catches up. A gate also waits for that.",
    bad: r#"
resource "aws_eks_cluster" "app" {
  role_arn = aws_iam_role.app.arn
}
"#,
    good: r#"
resource "aws_eks_cluster" "app" {
  role_arn   = aws_iam_role.app.arn
  depends_on = [aws_iam_role_policy.app]
}
"#,
};

pub struct Unordered {
    pub consumer: Slot,
    pub policies: Subset,
    need: Need,
}

impl Case for Unordered {
    const RULE: &'static Rule = &RULE;

    fn check(judge: &Judge<'_>, role: &Role<'_>) -> Vec<Self> {
        let silenced = judge.silenced(&RULE, role);
        let case = |used: &Use| {
            let able = judge.wiring.due(role, &used.link).without(&silenced);
            let mut policies = able.without(&role.policies.maybe_before(used.consumer()));
            // What a gate could wait for is left to the rules about gates.
            if !policies.is_empty() && role.is_gated(used) {
                for gate in role.gates.nodes(&role.gates.sharing(&used.link)) {
                    policies = policies.unless_empty()?.and(&role.policies.after(gate));
                }
            }
            Some(Self {
                consumer: used.link.slot,
                policies: policies.unless_empty()?,
                need: used.need,
            })
        };
        let uses = role.uses().filter(|used| used.needs_policies());
        uses.filter_map(case).collect()
    }

    fn subject(&self) -> Subject {
        Subject::Input(self.consumer)
    }

    fn consumer(&self) -> Option<Node> {
        Some(self.consumer.node)
    }

    fn policies(&self) -> Option<&Subset> {
        Some(&self.policies)
    }

    fn explain(&self, phrases: &Phrases<'_>) -> Explanation {
        let (consumer, policies) = (self.consumer.node, phrases.policies(&self.policies));
        let outcome = match self.need {
            Need::Work => "it can start work without its permissions",
            _ => "AWS can refuse to make it for lack of a permission",
        };
        let order = phrases.order_after(consumer, &policies);
        Explanation {
            message: format!(
                "{} can start before its role has all its policies",
                phrases.name(consumer)
            ),
            risk: format!(
                "Nothing makes it wait until {} has {}, so {outcome}.",
                phrases.role(),
                phrases.list(&policies)
            ),
            remedy: match phrases.one_line(consumer) {
                Some(line) => format!("{line}\nOr order it by hand. {order}"),
                None => format!(
                    "{order}\nThe deploy can still fail while IAM catches up. A gate also waits for that."
                ),
            },
        }
    }
}
