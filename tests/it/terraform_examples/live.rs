//! `cargo xtask live`, with every program that it starts confined to a sandbox and the simulator.

use std::process::Command;

use clap::Parser;
use iamready_sim::{ACCESS_KEY, ACCOUNT, Error, Fault, Server};
use rig::engine::{Output, REGION, Running, Sandbox};
use rig::live::{Arguments, run_with};
use xtask::{tools, workspace};

use super::example::IMAGE;
use crate::support::{
    assert_fails, calls, executable, rig_executable, sandbox, simulator, trusting_deployer,
};

#[test]
#[ignore = "slow: runs with --full"]
fn run_prints_its_delays_and_touches_only_what_it_made() {
    let run = Run::new(8);
    let other = run.server.world(|world, now| world.create_role(now, "app", &trusting_deployer()));
    let image = format!("image={IMAGE}:1");
    let (report, error) = run.live(ACCOUNT, &["--example", "witness", "--var", &image]);
    assert_eq!(error, None);

    let table = report.split_once("Waited\n").expect(&report).1;
    let rows: Vec<Vec<&str>> =
        table.lines().map(|line| line.split_whitespace().collect()).collect();
    let expected = [
        ["delays", "new_policy", "exercised"],
        ["delays", "new_role", "assumed"],
        ["witness", "role", "configured"],
        ["witness", "witness", "assumed"],
    ];
    assert_eq!(rows.iter().map(|row| &row[..3]).collect::<Vec<_>>(), expected, "{report}");
    assert!(rows.iter().all(|row| row[3].parse::<f64>().unwrap() > 0.0), "{report}");

    let prefix = report.lines().next().unwrap().rsplit(' ').next().unwrap().trim_end_matches('.');
    assert!(prefix.starts_with("iamready-live-"), "{report}");
    let events = run.server.events();
    assert!(events.iter().all(|event| event.name.starts_with(prefix)), "{events:#?}");
    run.assert_nothing_is_left(3);
    assert_eq!(run.server.world(|world, now| world.get_role(now, ACCESS_KEY, "app")), Ok(other));
}

#[test]
#[ignore = "slow: runs with --full"]
fn credentials_for_another_account_are_refused_before_any_write() {
    let run = Run::new(0);
    let error = run.live("444455556666", &[]).1.unwrap();
    assert!(error.contains(&format!("account ID not allowed: {ACCOUNT}")), "{error}");
    assert_eq!(run.server.events(), []);
    run.assert_nothing_is_left(0);
}

#[test]
#[ignore = "slow: runs with --full"]
fn failed_apply_is_cleaned_up() {
    let run = Run::new(0);
    run.deny("PutParameter");
    let (report, error) = run.live(ACCOUNT, &["--example", "second-provider"]);
    let error = error.unwrap();
    assert!(error.contains("`second-provider` failed") && error.contains("No way"), "{error}");
    assert!(report.contains("new_role"), "{report}");
    run.assert_nothing_is_left(2);
}

#[test]
#[ignore = "slow: runs with --full"]
fn failed_cleanup_keeps_its_state_and_gives_a_command_that_finishes_it() {
    let run = Run::new(0);
    run.deny("DeleteRole");
    let error = run.live(ACCOUNT, &[]).1.unwrap();
    let command = error.lines().find(|line| line.ends_with(" destroy")).expect(&error);
    run.server.inject(|_| None);
    let mut shell = run.sandbox.command("sh");
    Output::of(shell.args(["-c", &format!("{command} -auto-approve")])).unwrap().ok().unwrap();
    assert_eq!(run.names("DeleteRole").len(), 1);
}

#[test]
#[ignore = "slow: runs with --full"]
fn ctrl_c_during_an_apply_removes_what_was_made() {
    let run = Run::new(600);
    let mut running = run.start_scenarios();
    running.until(|_| !calls(&run.server, "AssumeRole").is_empty()).unwrap();
    press_ctrl_c(&running);
    assert_fails(&running.finish().unwrap(), 1, "what it made was removed");
    run.assert_nothing_is_left(1);
}

#[test]
#[ignore = "slow: runs with --full"]
fn ctrl_c_during_the_removal_does_not_stop_it() {
    let run = Run::new(0);
    run.server.inject(|call| (call.action == "DeleteRolePolicy").then_some(Fault::Throttle));
    let mut running = run.start_scenarios();
    running.until(|_| !calls(&run.server, "DeleteRolePolicy").is_empty()).unwrap();
    press_ctrl_c(&running);
    run.server.inject(|_| None);
    let output = running.finish().unwrap();
    assert!(!output.text().contains("resources are left"), "{}", output.text());
    run.assert_nothing_is_left(1);
}

#[test]
fn bad_arguments_are_refused_before_any_call() {
    let run = Run::new(0);
    let cases: [(&str, &[&str], &str); 7] = [
        ("1111", &[], "an account id is 12 digits"),
        (ACCOUNT, &["--var", "name=app"], "names are chosen by this command"),
        (ACCOUNT, &["--var", "image"], "NAME=VALUE"),
        (ACCOUNT, &["--var", "image=x"], "no chosen example has the variable `image`"),
        (ACCOUNT, &["--example", "lambda"], "`lambda` needs `--var image=VALUE`"),
        (ACCOUNT, &["--example", "../ci"], "try app-runner, ec2, ecs"),
        (ACCOUNT, &["--example", "private-endpoint"], "not an example that can be run"),
    ];
    for (account, arguments, expected) in cases {
        let error = run.live(account, arguments).1.unwrap();
        assert!(error.contains(expected), "{error}");
    }
    assert!(Arguments::try_parse_from(["live", "--region", REGION]).is_err());
    assert_eq!(run.server.connections(), 0);
}

/// As a terminal does it: SIGINT to the whole process group.
pub fn press_ctrl_c(running: &Running) {
    let kill = format!("kill -s INT -- -{}", running.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

pub struct Run {
    pub server: Server,
    pub sandbox: Sandbox,
}

impl Run {
    pub fn new(lag: u64) -> Self {
        let server = simulator(lag);
        Self { sandbox: sandbox(&server), server }
    }

    /// The real command, as a process of its own in the sandbox.
    pub fn command(&self, account: &str) -> Command {
        let mut command = self.sandbox.command(rig_executable());
        command.args(["live", "--account", account, "--region", REGION]);
        command
    }

    fn start_scenarios(&self) -> Running {
        // The sandbox can install nothing.
        tools::terraform().and(tools::aws_provider()).unwrap();
        let mut command = self.command(ACCOUNT);
        command.env("IAMREADY_CACHE", tools::cache().unwrap());
        command.env("CARGO_MANIFEST_DIR", workspace::root());
        command.arg("--executable").arg(executable());
        Running::start(command.arg("--state-in").arg(self.sandbox.path("work"))).unwrap()
    }

    /// Gives the report, and the error if there was one.
    fn live(&self, account: &str, more: &[&str]) -> (String, Option<String>) {
        let state = self.sandbox.path("work");
        let paths =
            ["--executable", executable().to_str().unwrap(), "--state-in", state.to_str().unwrap()];
        let words = [&["live", "--account", account, "--region", REGION], &paths[..], more];
        let mut report = Vec::new();
        let error = match Arguments::try_parse_from(words.concat()) {
            Ok(arguments) => {
                let outcome =
                    run_with(&arguments, &|program| self.sandbox.command(program), &mut report);
                outcome.err().map(|error| format!("{error:#}"))
            }
            Err(error) => Some(error.to_string()),
        };
        (String::from_utf8(report).unwrap(), error)
    }

    pub fn deny(&self, action: &'static str) {
        self.server.inject(move |call| {
            (call.action == action).then(|| Fault::Error(Error::new(403, "AccessDenied", "No way")))
        });
    }

    pub fn names(&self, action: &str) -> Vec<String> {
        let events = self.server.events().into_iter().filter(|event| event.action == action);
        let mut names: Vec<_> = events.map(|event| event.name).collect();
        names.sort();
        names
    }

    #[track_caller]
    fn assert_nothing_is_left(&self, roles_made: usize) {
        assert_eq!(self.names("CreateRole").len(), roles_made);
        assert_eq!(self.names("CreateRole"), self.names("DeleteRole"));
        assert_eq!(self.names("CreateService"), self.names("DeleteService"));
        assert_eq!(std::fs::read_dir(self.sandbox.path("work")).unwrap().count(), 0);
    }
}
