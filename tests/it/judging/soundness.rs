//! Over generated policies and contexts: a permission that is verified is allowed under every value
//! of the unknown keys, and one that fails is denied under every value. A trust policy draws no
//! warning if it admits all whom it lists. The simulator's evaluator, which shares no code with the
//! gate, is the judge.

use fastrand::Rng;
use iamready::readiness::{Effort, Input, Verdict};
use iamready_sim::{ACCESS_KEY, AssumeRequest, DEPLOYER_ARN, Decision};
use rig::seeded::for_seeds;

use super::*;

const SEEDS: u64 = 300;
const ACTION: &str = "sqs:SendMessage";
/// Keys that the gate is told only at times. Policies use every value here but the last.
const OPEN_KEYS: [&str; 3] = ["aws:SourceVpc", "aws:ResourceTag/Team", "aws:userid"];
const VALUES: [&str; 3] = ["jobs", "mail", "other"];
/// What the gate knows by itself.
const KNOWN: [(&str, &str); 3] = [
    ("aws:PrincipalAccount", ACCOUNT),
    ("aws:RequestedRegion", "eu-west-1"),
    ("aws:CurrentTime", "2026-09-21T14:13:20Z"),
];

type Context = Vec<(String, Vec<String>)>;

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

fn condition(rng: &mut Rng) -> (&'static str, &'static str, &'static str) {
    #[rustfmt::skip]
    const OPERATORS: [&str; 8] = [
        "StringEquals", "StringNotEquals", "StringLike", "StringNotLike", "StringEqualsIfExists",
        "StringNotEqualsIfExists", "ForAllValues:StringEquals", "ForAnyValue:StringNotEquals",
    ];
    let (operator, key) = (pick(rng, &OPERATORS), pick(rng, &OPEN_KEYS));
    match rng.u8(..10) {
        0 => (operator, KNOWN[0].0, pick(rng, &[ACCOUNT, "444455556666"])),
        1 => (operator, KNOWN[1].0, pick(rng, &["eu-west-1", "us-east-2", "eu-*"])),
        2 => (
            "DateLessThan",
            KNOWN[2].0,
            pick(rng, &["2020-01-01T00:00:00Z", "2099-01-01T00:00:00Z"]),
        ),
        3 => ("Null", key, pick(rng, &["true", "false"])),
        _ => (operator, key, pick(rng, &["jobs", "mail", "j*", "${aws:userid}"])),
    }
}

fn document(rng: &mut Rng) -> String {
    let queues =
        ["jobs", "mail", "*", "${aws:userid}", "${aws:SourceVpc, 'jobs'}", "mail-${aws:userid}"];
    let statement = |index| {
        let effect = if index == 0 { "Allow" } else { pick(rng, &["Allow", "Deny"]) };
        let resources: Vec<_> =
            (0..rng.usize(1..3)).map(|_| QUEUE.replace("jobs", pick(rng, &queues))).collect();
        let mut statement = json!({
            "Effect": effect,
            pick(rng, &["Action", "Action", "Action", "NotAction"]): pick(rng, &["sqs:*", "*", ACTION, "s3:*"]),
            pick(rng, &["Resource", "Resource", "Resource", "NotResource"]): resources,
            "Condition": {},
        });
        for _ in 0..pick(rng, &[0, 0, 1, 1, 2]) {
            let (operator, key, value) = condition(rng);
            statement["Condition"][operator][key] = value.into();
        }
        statement
    };
    let mut statements: Vec<Value> = (0..3).map(statement).collect();
    statements.truncate(rng.usize(1..4));
    policy(statements.into())
}

/// Every request that has `given`, with each other open key absent or at each value.
fn completions(given: &Context) -> Vec<Context> {
    let entry = |key: &str, value: &str| (key.to_owned(), vec![value.to_owned()]);
    let known = KNOWN.iter().map(|(key, value)| entry(key, value)).chain(given.clone());
    let unknown = OPEN_KEYS.iter().filter(|key| given.iter().all(|(known, _)| known != *key));
    unknown.fold(vec![known.collect()], |so_far: Vec<Context>, key| {
        let valued = so_far
            .iter()
            .flat_map(|one| VALUES.map(|value| [&one[..], &[entry(key, value)]].concat()));
        valued.chain(so_far.clone()).collect()
    })
}

/// The gate's verdict, and whether the unknown keys really make a difference.
fn run(seed: u64) -> (Verdict, bool) {
    let rng = &mut Rng::with_seed(seed);
    let mut scene = scene(0, &trusting_service("lambda"));
    let documents = [document(rng), document(rng), document(rng)];
    let (has_second, has_boundary) = (rng.bool(), rng.u8(..3) == 0);
    scene.world.put_inline_policy(ZERO, "app", "first", &documents[0]);
    if has_second {
        scene.world.put_inline_policy(ZERO, "app", "second", &documents[1]);
    }
    if has_boundary {
        let arn = scene.world.put_managed_policy(ZERO, "boundary", &documents[2]);
        scene.world.set_boundary(ZERO, "app", Some(&arn));
    }
    let lacks = pick(rng, &["none:None", "none:None", "iam:GetPolicy", "iam:GetRolePolicy"]);
    let given = OPEN_KEYS
        .map(|key| rng.bool().then(|| (key.to_owned(), vec![pick(rng, &VALUES).to_owned()])));
    let given: Context = given.into_iter().flatten().collect();
    let context: serde_json::Map<_, _> =
        given.iter().map(|(key, values)| (key.clone(), json!(values))).collect();
    let permission = json!({"actions": [ACTION], "resources": [QUEUE], "context": context});
    let mut spec = spec(json!({"permissions": [permission], "mode": "iam_only", "settle": "0s"}));
    spec.effort = Effort::LOOK;
    let (report, mut scene) = without(scene, &[lacks]).wait(&spec, seed);
    let line = report.checks.iter().find(|line| line.input == Input::Permissions).unwrap();

    let allowed = completions(&given).into_iter().map(|context| {
        let answers =
            scene.world.simulate(ZERO, ACCESS_KEY, ROLE_ARN, ACTION, &[QUEUE.into()], &context);
        answers.unwrap()[0].decision == Decision::Allowed
    });
    let allowed: Vec<bool> = allowed.collect();
    let is_sound = match line.verdict {
        Verdict::Satisfied => !allowed.contains(&false),
        // A caller who sees no grant at all cannot tell a conditional one from one still to come.
        Verdict::Pending | Verdict::Contradicted => {
            !allowed.contains(&true) || lacks == "iam:GetRolePolicy"
        }
        Verdict::Unverifiable => true,
    };
    assert!(
        is_sound,
        "seed {seed}: {line:?}\ngiven {given:?}, lacking {lacks}, {has_second} {has_boundary}\n{documents:#?}"
    );
    (line.verdict, allowed.contains(&true) && allowed.contains(&false))
}

on_few_and_many_seeds!(
    what_is_verified_is_always_allowed_and_what_fails_is_always_denied,
    a_trust_policy_that_admits_all_whom_it_lists_draws_no_warning,
);

fn what_is_verified_is_always_allowed_and_what_fails_is_always_denied(factor: u64) {
    let runs = for_seeds(0..SEEDS * factor, run);
    let count = |wanted| runs.iter().filter(|(verdict, _)| *verdict == wanted).count();
    let counts =
        [Verdict::Satisfied, Verdict::Pending, Verdict::Contradicted, Verdict::Unverifiable]
            .map(count);
    let real = runs.iter().filter(|run| **run == (Verdict::Unverifiable, true)).count();
    println!("satisfied, pending, contradicted, unverifiable: {counts:?}; {real} doubts are real");
    // A gate that doubted everything would be sound too.
    assert!(counts.iter().all(|count| *count > runs.len() / 20), "{counts:?}");
    assert!(real * 2 > counts[3], "{real} of {}", counts[3]);
}

const SERVICES: [&str; 4] = [
    "ecs-tasks.amazonaws.com",
    "glue.amazonaws.com",
    "states.eu-west-1.amazonaws.com",
    "events.us-east-1.amazonaws.com",
];

/// A trust policy, and the entries of its Allow statements.
fn trust_policy(rng: &mut Rng) -> (String, Vec<&'static str>) {
    let (mut listed, count) = (Vec::new(), rng.usize(1..4));
    let statement = |index| {
        let effect = if index == 0 { "Allow" } else { pick(rng, &["Allow", "Allow", "Deny"]) };
        let (kind, entry) = match rng.u8(..10) {
            0 => ("Federated", pick(rng, &SERVICES)),
            1..4 => ("AWS", pick(rng, &[ACCOUNT, DEPLOYER_ARN])),
            _ => ("Service", pick(rng, &SERVICES)),
        };
        let is_negated = effect == "Deny" && rng.u8(..4) == 0;
        let actions =
            ["sts:AssumeRole", "sts:AssumeRole", "sts:*", "sts:Assume*", "sts:TagSession"];
        let mut statement = json!({
            "Effect": effect,
            if is_negated { "NotPrincipal" } else { "Principal" }: {kind: entry},
            pick(rng, &["Action", "Action", "Action", "Action", "NotAction"]): pick(rng, &actions),
            "Condition": {},
        });
        if rng.bool() {
            let (operator, key, value) = match rng.u8(..4) {
                0 => ("Bool", "aws:PrincipalIsAWSService", pick(rng, &["true", "false"])),
                1 => ("StringEquals", "aws:SourceAccount", ACCOUNT),
                _ => condition(rng),
            };
            // A `*` under these is rightly warned of, whoever is admitted.
            if !(operator.contains("Equals") && value.contains('*')) {
                statement["Condition"][operator][key] = value.into();
            }
        }
        listed.extend((effect == "Allow").then_some(entry));
        statement
    };
    let statements: Vec<Value> = (0..count).map(statement).collect();
    (policy(statements.into()), listed)
}

/// Whether the simulator admits every consumer that the policy lists, and whether the gate warned.
fn run_presumed(seed: u64) -> (bool, bool) {
    let (trust, listed) = trust_policy(&mut Rng::with_seed(seed));
    let mut scene = scene(0, &trust);
    scene.world.put_inline_policy(ZERO, "app", "own", &allowing("sqs:*", "*"));
    let (report, mut scene) = scene.wait(&look(json!({"mode": "iam_only"})), seed);
    assert!(report.result.is_ok(), "seed {seed}: {trust}");

    let host = scene.world.pick_host(rig::engine::REGION);
    let (role_arn, session_name) = (ROLE_ARN.to_owned(), "run".to_owned());
    let request = AssumeRequest { role_arn, session_name, ..AssumeRequest::default() };
    // A service calls from the gate's region, and the deployer stands for its account.
    let admits_all = listed.iter().all(|entry| match entry.replace("us-east-1", "eu-west-1") {
        name if name.ends_with(".com") => {
            scene.world.service_can_assume(ZERO, host, &name, ROLE_ARN)
        }
        _ => scene.world.assume_role(ZERO, host, ACCESS_KEY, &request).is_ok(),
    });
    assert!(
        !admits_all || report.warnings.is_empty(),
        "seed {seed}: {trust}\n{:#?}",
        report.warnings
    );
    (admits_all, !report.warnings.is_empty())
}

fn a_trust_policy_that_admits_all_whom_it_lists_draws_no_warning(factor: u64) {
    let runs = for_seeds(0..SEEDS * factor, run_presumed);
    let count = |wanted| runs.iter().filter(|run| **run == wanted).count();
    let [right, warned, missed] = [(true, false), (false, true), (false, false)].map(count);
    println!("{right} admit all; of the others {warned} draw a warning and {missed} none");
    // A gate that never warned would be sound too.
    assert!(right > runs.len() / 10 && warned > missed, "{right} {warned} {missed}");
}
