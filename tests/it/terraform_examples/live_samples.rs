//! `cargo xtask live --samples`, as a process of its own in a sandbox, against the simulator.

use std::collections::{BTreeMap, BTreeSet};

use iamready_sim::{
    ACCESS_KEY, ACCOUNT, AssumeRequest, Call, Error, Fault, Kms, Lag, Server, World,
};
use rig::engine::{Output, REGION, Running};

use super::live::{Run, press_ctrl_c};
use crate::support::{
    allowing, assert_fails, assert_says, calls, sandbox, seconds, trusting_deployer,
};

const CSV: &str = "work/iamready-samples.csv";
const KMS: &str = "ListRetirableGrants";

#[test]
#[ignore = "slow: runs with --full"]
fn each_source_is_timed_and_only_the_runs_own_roles_are_touched() {
    let run = Run::new(2);
    run.server.world(|world, _| world.set_kms_lag(Lag::Fixed(seconds(6))));
    let other = run.server.world(|world, now| world.create_role(now, "app", &trusting_deployer()));
    let output = sample(&run, "2 --late 7s").ok().unwrap();

    // A host sees a role after 60% of the lag at the earliest, and after all of it at the latest.
    for (source, lag) in [("sts", 2.0), ("kms_by_arn", 6.0), ("kms_by_id", 6.0)] {
        let (early, late) = (row(&run, 1, source), row(&run, 2, source));
        assert!(number(&early, "first_accepted") > lag * 0.4, "{early:?}");
        assert!(number(&early, "last_refused") < lag, "{early:?}");
        assert!(number(&late, "first_asked") >= 7.0, "{late:?}");
        assert_eq!([&early["asked"], &late["asked"], &late["refused"]], ["early", "late", "0"]);
    }
    assert_eq!(row(&run, 1, "iam")["last_refused"], "");
    assert_says(&output, "KMS by ARN - STS +");
    assert_says(&output, "STS 0 of 1 0 of 1");

    let all = run.server.calls();
    let connections: BTreeSet<u64> = all.iter().map(|call| call.connection).collect();
    assert_eq!(connections.len(), all.len());
    let refused = calls(&run.server, "AssumeRole").into_iter().filter(|call| call.error.is_some());
    assert_eq!(refused.count().to_string(), row(&run, 1, "sts")["refused"]);
    let kms = calls(&run.server, KMS);
    assert!(kms.windows(20).all(|calls| calls[19].at - calls[0].at > seconds(1)));

    let prefix = output.stdout.lines().next().unwrap().rsplit(' ').next().unwrap();
    let name = |number: u32| format!("{}-{number}", prefix.trim_end_matches('.'));
    assert!(prefix.starts_with("iamready-live-"), "{prefix}");
    let writes: Vec<String> = run
        .server
        .events()
        .iter()
        .map(|event| format!("{} {}", event.action, event.name))
        .collect();
    let expected = [1, 2].map(|n| ["CreateRole", "DeleteRole"].map(|a| format!("{a} {}", name(n))));
    assert_eq!(writes, expected.concat());
    assert_eq!(run.server.world(|world, now| world.get_role(now, ACCESS_KEY, "app")), Ok(other));
    let csv = std::fs::read_to_string(run.sandbox.path(CSV)).unwrap();
    for private in [ACCOUNT, REGION, "iamready", "AROA", "arn:"] {
        assert!(!csv.contains(private), "{csv}");
    }
}

#[test]
#[ignore = "slow: runs with --full"]
fn hosts_that_remember_show_only_in_the_roles_asked_early() {
    let run = Run::new(4);
    run.server.world(|world, _| world.set_memory(seconds(10)));
    let output = Output::of(run.command(ACCOUNT).args(["--samples", "2", "--late", "5s"]));
    let output = output.unwrap().ok().unwrap();
    assert_says(&output, "STS 1 of 1 0 of 1 KMS by ARN 1 of 1 0 of 1");
}

#[test]
fn ctrl_c_removes_the_role_and_keeps_the_rows_so_far() {
    let run = Run::new(0);
    let mut command = run.command(ACCOUNT);
    command.args(["--samples", "9", "--in-a-row", "2", "--late", "4m"]);
    let mut running = Running::start(&mut command).unwrap();
    running.until(|_| run.names("CreateRole").len() == 2).unwrap();
    press_ctrl_c(&running);
    let output = running.finish().unwrap();
    assert_fails(&output, 1, "nothing is left in the account: interrupted");
    assert_says(&output, "Roles asked early: 1");
    assert_eq!(rows(&run).len(), 4);
    assert_all_removed(&run, 2);
}

#[test]
fn ctrl_c_during_a_removal_lets_it_finish_and_makes_no_other_role() {
    let run = Run::new(0);
    inject(&run, "DeleteRole", [Fault::ServerError, Fault::Throttle]);
    let mut command = run.command(ACCOUNT);
    let mut running = Running::start(command.args(["--samples", "9", "--in-a-row", "2"])).unwrap();
    running.until(|_| !calls(&run.server, "DeleteRole").is_empty()).unwrap();
    press_ctrl_c(&running);
    assert_fails(&running.finish().unwrap(), 1, "interrupted");
    assert_all_removed(&run, 1);
}

#[test]
fn credentials_for_another_account_are_refused_before_any_other_call() {
    let run = Run::new(0);
    let output = Output::of(run.command("444455556666").args(["--samples", "1"])).unwrap();
    assert_fails(&output, 1, &format!("the credentials are for the account {ACCOUNT}"));
    assert_eq!(run.server.calls(), calls(&run.server, "GetCallerIdentity"));
    assert!(!run.sandbox.path(CSV).exists());
}

#[test]
fn caller_may_be_a_role_under_a_path_behind_a_private_ca() {
    let server = Server::start_tls(World::new(1, Lag::None)).unwrap();
    let session = server.world(|world, now| {
        let role = world.create_role(now, "team/admin", &trusting_deployer());
        world.put_inline_policy(now, "admin", "all", &allowing("*", "*"));
        let request =
            AssumeRequest { role_arn: role.arn, session_name: "me".into(), ..Default::default() };
        let host = world.pick_host(REGION);
        world.assume_role(now, host, ACCESS_KEY, &request).unwrap()
    });
    let mut sandbox = sandbox(&server);
    let bundle = sandbox.write("ca.pem", server.ca_pem().unwrap()).unwrap();
    sandbox
        .set("AWS_CA_BUNDLE", bundle)
        .set("AWS_ACCESS_KEY_ID", session.access_key)
        .set("AWS_SECRET_ACCESS_KEY", session.secret_key)
        .set("AWS_SESSION_TOKEN", session.token);
    let run = Run { server, sandbox };
    sample(&run, "1").ok().unwrap();
    assert_eq!(rows(&run).len(), 4);
    let trust = &calls(&run.server, "CreateRole")[0].params["AssumeRolePolicyDocument"];
    assert!(trust.contains(":role/team/admin"), "{trust}");
}

#[test]
fn kms_denying_the_caller_is_an_error_and_never_a_delay() {
    let run = Run::new(0);
    run.server.world(|world, _| world.set_kms(Kms::DeniesTheCaller));
    assert_fails(
        &sample(&run, "1"),
        1,
        "KMS denies the caller, who needs `kms:ListRetirableGrants`",
    );
    assert_all_removed(&run, 0);

    run.server.world(|world, _| world.set_kms(Kms::AsRecorded));
    run.server.inject(|call| {
        let is_for_the_role =
            call.action == KMS && call.params["RetiringPrincipal"].contains("-1/");
        is_for_the_role.then(|| Fault::Error(Error::new(400, "AccessDeniedException", "No way")))
    });
    assert_fails(&sample(&run, "1"), 1, "cannot ask KMS by ARN: it denies the caller");
    assert_all_removed(&run, 1);
    assert!(!run.sandbox.path(CSV).exists());
}

#[test]
fn kms_that_fails_a_control_is_left_out() {
    let cases = [
        (Kms::AcceptsAnyPrincipal, "KMS by ARN is left out: it accepts a role that does not exist"),
        (Kms::RefusesEveryPrincipal, "KMS by id is left out: it refuses even the caller's own ARN"),
    ];
    for (kms, expected) in cases {
        let run = Run::new(0);
        run.server.world(|world, _| world.set_kms(kms));
        assert_says(&sample(&run, "1").ok().unwrap(), expected);
        let sources: Vec<String> = rows(&run).iter().map(|row| row["source"].clone()).collect();
        assert_eq!(sources, ["iam", "sts"]);
    }
}

#[test]
fn faults_are_counted_apart_from_refusals_and_not_retried_unseen() {
    let run = Run::new(0);
    inject(&run, "AssumeRole", [Fault::Throttle, Fault::Reset, Fault::CaptivePortal]);
    sample(&run, "1").ok().unwrap();
    let sts = row(&run, 1, "sts");
    assert_eq!([&sts["unanswered"], &sts["refused"], &sts["accepted"]], ["3", "0", "2"]);
    assert_eq!(calls(&run.server, "AssumeRole").len(), 5);
}

#[test]
fn role_that_sts_never_accepts_ends_the_run() {
    let run = Run::new(0);
    run.deny("AssumeRole");
    let output = sample(&run, "3 --late 0s --give-up 1s");
    assert_fails(&output, 1, "denies the caller `sts:AssumeRole`");
    assert_says(&output, "STS gave up");
    assert_eq!(row(&run, 1, "sts")["settled"], "false");
    assert_all_removed(&run, 1);
}

#[test]
fn role_is_deleted_if_its_creation_went_unanswered_but_not_if_it_was_refused() {
    let run = Run::new(0);
    run.deny("CreateRole");
    assert_fails(&sample(&run, "2"), 1, "cannot create it: AccessDenied: No way");
    assert_eq!(calls(&run.server, "DeleteRole"), []);

    inject(&run, "CreateRole", [Fault::Truncated]);
    assert_fails(&sample(&run, "2"), 1, "nothing is left in the account: cannot create it");
    assert_all_removed(&run, 1);
}

#[test]
fn failed_cleanup_keeps_the_rows_and_says_how_to_finish() {
    let run = Run::new(0);
    run.deny("DeleteRole");
    let output = sample(&run, "2");
    let [name] = &run.names("CreateRole")[..] else { panic!("{output:?}") };
    assert_fails(&output, 1, &format!("aws iam delete-role --region {REGION} --role-name {name}"));
    assert_says(&output, "No way");
    assert_eq!(rows(&run).len(), 4);
}

#[test]
fn bad_arguments_are_refused_before_any_call() {
    let run = Run::new(0);
    let kept = run.sandbox.write("work/kept.csv", "earlier rows").unwrap();
    let cases = [
        ("--samples 0", 2, "0 is not in 1..=1000"),
        ("--samples 1 --example witness", 2, "cannot be used with"),
        ("--csv rows.csv", 2, "--samples <N>"),
        ("--samples 1 --late soon", 2, "--late"),
        ("--samples 1 --late 6m", 1, "`--late` must be less than `--give-up`"),
        ("--samples 1 --csv kept.csv", 1, "cannot create kept.csv"),
    ];
    for (arguments, code, expected) in cases {
        let output = Output::of(run.command(ACCOUNT).args(arguments.split(' '))).unwrap();
        assert_fails(&output, code, expected);
    }
    assert_eq!(std::fs::read_to_string(kept).unwrap(), "earlier rows");
    assert_eq!(run.server.connections(), 0);
}

/// `arguments` follow `--samples`. Two acceptances settle a source, to keep the tests short.
fn sample(run: &Run, arguments: &str) -> Output {
    let mut command = run.command(ACCOUNT);
    Output::of(command.args(["--in-a-row", "2", "--samples"]).args(arguments.split(' '))).unwrap()
}

/// Spoils the next calls of one action, each in its own way.
fn inject<const N: usize>(run: &Run, action: &'static str, faults: [Fault; N]) {
    let mut faults = faults.into_iter();
    run.server.inject(move |call: &Call| (call.action == action).then(|| faults.next())?);
}

type Row = BTreeMap<String, String>;

fn rows(run: &Run) -> Vec<Row> {
    let csv = std::fs::read_to_string(run.sandbox.path(CSV)).unwrap();
    let mut lines = csv.lines().map(|line| line.split(',').map(str::to_owned));
    let columns = lines.next().unwrap();
    lines.map(|cells| columns.clone().zip(cells).collect()).collect()
}

fn row(run: &Run, sample: u32, source: &str) -> Row {
    let is_it = |row: &Row| row["sample"] == sample.to_string() && row["source"] == source;
    rows(run).into_iter().find(is_it).unwrap()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[track_caller]
fn assert_all_removed(run: &Run, roles_made: usize) {
    assert_eq!(run.names("CreateRole").len(), roles_made);
    assert_eq!(run.names("CreateRole"), run.names("DeleteRole"));
}
