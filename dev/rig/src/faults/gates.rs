//! Draws a gate's inputs, and gives its role what they name.

use std::time::Duration;

use fastrand::Rng;
use iamready::policy::{Document, Principal};
use iamready::readiness::{
    ArrivalCheck, Effort, Evidence, FailureKind, Input, Mode, Permission, Secret, Spec, Target,
};
use iamready_sim::{ACCOUNT, DEPLOYER_ARN, World};

use crate::seeded::{gate, grant, trust};

/// Each has a probe.
pub const ACTIONS: [&str; 3] = ["ec2:DescribeSubnets", "ec2:DescribeVpcs", "ec2:DescribeRegions"];
/// What the one managed policy allows.
pub const MANAGED_ACTION: &str = "logs:PutLogEvents";

pub fn draw(rng: &mut Rng, admits_deployer: bool) -> Spec {
    let mut spec = gate("app");
    spec.mode = [Mode::Auto, Mode::Auto, Mode::Auto, Mode::IamOnly, Mode::StsOnly]
        [rng.usize(..if admits_deployer { 5 } else { 4 })];
    if admits_deployer && spec.mode != Mode::IamOnly {
        spec.min_evidence =
            [Evidence::Configured, Evidence::Assumed, Evidence::Exercised][rng.usize(..3)];
    }
    spec.effort = if rng.u8(..8) == 0 { Effort::LOOK } else { Effort::WAIT };
    // A third of the gates name nothing that needs IAM, and so may go on without it.
    let may_need_iam = spec.mode != Mode::StsOnly && rng.u8(..3) > 0;
    for input in Input::ALL {
        set(&mut spec, *input, may_need_iam, admits_deployer, rng);
    }
    spec
}

/// Every input has an arm, so that a new one cannot be left out of the stories.
fn set(spec: &mut Spec, input: Input, may_need_iam: bool, admits_deployer: bool, rng: &mut Rng) {
    let (sometimes, often) = (rng.u8(..6) == 0, rng.bool());
    let names = may_need_iam && rng.u8(..5) == 0;
    let names_consumer = !spec.trusted_services.is_empty() || !spec.trusted_principals.is_empty();
    match input {
        // The story fills in the id.
        Input::RoleUniqueId => spec.role_unique_id = often.then(String::new),
        Input::TrustedServices => {
            let is_named = may_need_iam && often && !admits_deployer;
            spec.trusted_services.extend(Principal::service("ecs-tasks").filter(|_| is_named));
        }
        Input::TrustedPrincipals => {
            spec.trusted_principals
                .extend(Principal::parse(DEPLOYER_ARN).filter(|_| names && admits_deployer));
        }
        Input::TrustContext => {
            let context = ("aws:SourceAccount".to_owned(), vec![ACCOUNT.to_owned()]);
            spec.trust_context.extend((names_consumer && often).then_some(context));
        }
        Input::TrustActions => {
            spec.trust_actions
                .extend((names_consumer && often).then(|| "sts:AssumeRole".to_owned()));
        }
        Input::TrustPolicy => {
            spec.trust_policy = Document::parse(&trust(admits_deployer)).ok().filter(|_| names);
        }
        Input::PolicyArns => {
            spec.policy_arns.extend(names.then(|| format!("arn:aws:iam::{ACCOUNT}:policy/logs")))
        }
        Input::InlinePolicyNames => {
            spec.inline_policy_names.extend(names.then(|| "app".to_owned()))
        }
        Input::PolicyDocuments => {
            let inline = ACTIONS.iter().take(if names { rng.usize(1..=3) } else { 0 }).copied();
            let managed = (often && !spec.policy_arns.is_empty()).then_some(MANAGED_ACTION);
            let documents =
                inline.chain(managed).filter_map(|action| Document::parse(&grant(action)).ok());
            spec.policy_documents = documents.collect();
        }
        Input::MinPolicies => spec.min_policies = if names { rng.usize(1..=3) } else { 0 },
        Input::Permissions => {
            let is_named = names || spec.min_evidence == Evidence::Exercised;
            let count = if sometimes { 3 } else { 1 } * usize::from(is_named);
            spec.permissions = ACTIONS[..count].iter().map(|action| permission(action)).collect();
        }
        Input::InstanceProfile => {
            spec.instance_profile = names.then(|| Target::Name("app".to_owned()))
        }
        Input::Regions => spec.regions.extend(
            ["eu-west-1", "us-east-2"].map(str::to_owned).into_iter().filter(|_| sometimes),
        ),
        Input::ExternalId => spec.external_id = sometimes.then(|| Secret::new("made-up")),
        Input::SessionName => spec.session_name.push_str(if often { "-ci" } else { "" }),
        Input::ArrivalCheck => {
            spec.arrival_check = if often {
                ArrivalCheck::Auto
            } else {
                [ArrivalCheck::Required, ArrivalCheck::Off][rng.usize(..2)]
            };
        }
        Input::Settle => {
            spec.settle = Duration::from_secs(if spec.effort == Effort::LOOK {
                0
            } else {
                [0, 0, 2, 8, 15][rng.usize(..5)]
            });
        }
        // These are drawn first, or by the story.
        Input::RoleArn | Input::Mode | Input::MinEvidence | Input::Timeout => {}
        // These only give other inputs, before there is a spec.
        Input::Role | Input::Policies => {}
        // These never reach a wait.
        Input::Triggers => {}
    }
}

fn permission(action: &str) -> Permission {
    Permission {
        action: action.to_owned(),
        resources: vec!["*".to_owned()],
        context: Default::default(),
    }
}

pub fn furnish(world: &mut World, now: Duration, spec: &Spec) {
    let count = [1, spec.policy_documents.len(), spec.permissions.len(), spec.min_policies]
        .into_iter()
        .max();
    for (name, action) in ["app", "app2", "app3"].into_iter().zip(ACTIONS).take(count.unwrap_or(1))
    {
        world.put_inline_policy(now, "app", name, &grant(action));
    }
    if !spec.policy_arns.is_empty() {
        let arn = world.put_managed_policy(now, "logs", &grant(MANAGED_ACTION));
        world.attach_policy(now, "app", &arn);
    }
    if spec.instance_profile.is_some() {
        world.put_instance_profile(now, "app", Some("app"));
    }
}

/// Names one more thing, which the role contradicts or will never have.
pub fn spoil(spec: &mut Spec, kind: FailureKind, rng: &mut Rng) {
    match rng.u8(..5) {
        _ if kind == FailureKind::Contradicted => {
            spec.trusted_services.extend(Principal::service("lambda"))
        }
        0 => drop(spec.policy_arns.insert(format!("arn:aws:iam::{ACCOUNT}:policy/never"))),
        1 => spec.policy_documents.extend(Document::parse(&grant("sqs:SendMessage"))),
        2 => spec.permissions.push(permission("sqs:SendMessage")),
        3 => spec.instance_profile = Some(Target::Name("never".to_owned())),
        _ => spec.role_unique_id = Some("AROANEVERTHISROLE0001".to_owned()),
    }
}
