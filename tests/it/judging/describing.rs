//! `iamready check` says what a role is, through the real SDK.

use iamready_sim::Server;
use rig::engine::Output;

use super::*;

const SESSION: &str = "arn:aws:sts::111122223333:assumed-role/app/i-0123456789abcdef0";
const GITHUB: &str = "arn:aws:iam::111122223333:oidc-provider/token.actions.githubusercontent.com";

fn account() -> Server {
    let trust = policy(json!([
        {"Effect": "Allow", "Action": ["sts:AssumeRole", "sts:TagSession"], "Principal": {"AWS": "444455556666"},
         "Condition": {"StringEquals": {"sts:ExternalId": "vendor-password"}}},
        {"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": {"Federated": GITHUB},
         "Condition": {"StringLike": {"token.actions.githubusercontent.com:sub": "repo:acme/\u{1b}shop:*"}}},
        {"Effect": "Deny", "NotAction": "sts:Assume*", "Principal": {"Service": "ec2.amazonaws.com"}},
    ]));
    let in_vpc = json!({"StringEquals": {"aws:SourceVpc": "vpc-1"}});
    let own =
        policy(json!({"Effect": "Allow", "Action": "sqs:*", "Resource": "*", "Condition": in_vpc}));
    let server = simulator(0);
    server.world(|world, now| {
        world.create_role(now, "/team/app", &trust);
        world.put_inline_policy(now, "app", "queues", &own);
        world.attach_policy(now, "app", "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess");
        let boundary = world.put_managed_policy(now, "limit", &allowing("*", "*"));
        world.set_boundary(now, "app", Some(&boundary));
        world.put_oidc_provider(now, "token.actions.githubusercontent.com", &["sts.amazonaws.com"]);
    });
    server
}

fn run(server: &Server, line: &str) -> Output {
    sandbox(server).iamready(&words(line)).unwrap()
}

#[test]
fn check_describes_the_role_behind_a_session() {
    let server = account();
    let output = run(&server, &format!("check {SESSION}")).ok().unwrap();
    assert!(!output.text().contains("password"));
    snapshot(&output.stdout.replace(&server.url(), "http://simulator"));
}

#[test]
fn check_describes_the_role_in_json_even_when_a_check_fails() {
    let output = run(&account(), &format!("check {SESSION} --json --trusted-service lambda"));
    assert_eq!(output.code, Some(1));
    assert!(!output.text().contains("password"));
    snapshot(&format!("{:#}", output.json().unwrap()["role"]));
}

#[test]
fn a_session_of_another_account_is_not_taken_for_the_callers_role_of_that_name() {
    let server = account();
    let session = SESSION.replace(ACCOUNT, "444455556666");
    assert_fails(&run(&server, &format!("check {session} --mode iam_only")), 4, "another account");
    assert!(calls(&server, "GetRole").is_empty());
}

#[test]
fn the_permission_context_applies_to_every_permission() {
    let server = account();
    let asking = "check app --permission sqs:SendMessage --permission sqs:DeleteMessage";
    assert_says(&run(&server, asking).ok().unwrap(), "values in `--permission-context`");
    let inside = run(&server, &format!("{asking} --permission-context aws:SourceVpc=vpc-1"));
    assert_eq!(inside.ok().unwrap().stdout.matches("The role's policies allow").count(), 2);
    let outside = run(&server, &format!("{asking} --permission-context aws:SourceVpc=vpc-2"));
    assert_fails(&outside, 3, "The request has `aws:SourceVpc` = `vpc-2`");
    assert_fails(
        &run(&server, &format!("{asking} --permission-context aws:SourceVpc")),
        2,
        "at least one value",
    );
    assert_fails(
        &run(&server, "check app --permission-context aws:SourceVpc=vpc-1"),
        2,
        "--permission <",
    );
}

#[test]
fn the_identity_provider_is_read_through_the_sdk() {
    let (server, asking) = (account(), format!("check app --trusted-principal {GITHUB}"));
    assert_says(
        &run(&server, &asking).ok().unwrap(),
        "`token.actions.githubusercontent.com` exists",
    );
    assert_fails(
        &run(&server, &format!("{asking} --trust-context aud=other")),
        1,
        "client ids: `sts.amazonaws.com`",
    );
    assert_fails(&run(&server, &format!("{asking}.example")), 1, "does not exist");
}

#[test]
fn every_example_in_the_help_is_accepted() {
    for command in ["wait", "check"] {
        let help = iamready::cli::command().find_subcommand_mut(command).unwrap().render_help();
        let help = help.to_string().replace("\\\n", "");
        let examples: Vec<_> =
            help.lines().filter(|line| line.starts_with("    iamready ")).collect();
        assert!(examples.len() >= 2, "{help}");
        for example in examples {
            iamready::cli::command().try_get_matches_from(example.split_whitespace()).unwrap();
        }
    }
}

#[test]
fn completions_offer_the_flags_and_call_nothing() {
    let server = simulator(0);
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert_says(
            &run(&server, &format!("completions {shell}")).ok().unwrap(),
            "trusted-service",
        );
    }
    let script = "source <(iamready completions bash); COMP_WORDS=(iamready check --permission-c); \
        COMP_CWORD=2; _iamready iamready --permission-c check; echo ${COMPREPLY[@]}";
    let offered = Output::of(sandbox(&server).command("bash").args(["-c", script])).unwrap();
    assert_eq!(offered.stdout.trim(), "--permission-context", "{}", offered.stderr);
    assert_fails(&run(&server, "completions csh"), 2, "possible values");
    assert!(server.calls().is_empty());
}
