//! A file that never ends, a command that hangs and a full disk: none defeats the timeout or the
//! exit code.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Duration;

use iamready_sim::Server;
use rig::engine::{Output, Running, Sandbox};
use serde_json::json;

use crate::mock::Mock;
use crate::stack::{Engine, Program, Stack};
use crate::support::*;

/// A place for the pipe, and what makes the product read it.
type Reader = (&'static str, &'static [(&'static str, &'static str)], &'static str);

const SSO: &str = "[default]\nsso_start_url = corp\nsso_region = eu-west-1\n\
    sso_account_id = 111122223333\nsso_role_name = ci";

#[rustfmt::skip]
const READERS: [Reader; 8] = [
    ("work/pipe", &[("AWS_CONFIG_FILE", "pipe")], ""),
    ("home/.aws/credentials", &[], ""),
    ("work/pipe", &[("AWS_CA_BUNDLE", "pipe")], ""),
    ("work/pipe", &[("AWS_WEB_IDENTITY_TOKEN_FILE", "pipe"), ("AWS_ROLE_ARN", ROLE_ARN)], ""),
    ("work/pipe", &[("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "pipe"), ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "MOCK")], ""),
    ("home/.aws/sso/cache/ee0bfd2552fbd840c02cc48b6e823320543c450f.json", &[], SSO),
    ("home/.aws/login/cache/19f4c684a3ff4f2dfa73b8d9098257cfb08e3da6b5ac7f86aa3aa36537018265.json", &[], "[default]\nlogin_session = corp"),
    ("work/policy", &[], ""),
];

fn prepare(sandbox: &mut Sandbox, mock: &Mock, (pipe, variables, config): Reader) {
    sandbox.without_keys().write("home/.aws/config", config).unwrap();
    std::fs::create_dir_all(sandbox.path(pipe).parent().unwrap()).unwrap();
    Output::of(sandbox.command("mkfifo").arg(sandbox.path(pipe))).unwrap().ok().unwrap();
    for (name, value) in variables {
        sandbox.set(name, value.replace("MOCK", &mock.url));
    }
}

fn wait(sandbox: &Sandbox, timeout: &str) -> Command {
    let mut command = sandbox.command("env");
    // Under `nohup`, the tests would pass on that a hang-up is ignored.
    command.args(["--default-signal=HUP", "iamready"]);
    command.args(["wait", "app", "--settle", "0", "--timeout", timeout]);
    if sandbox.path("work/policy").exists() {
        command.args(["--policy-document", "policy"]);
    }
    command
}

/// Returns once the process has the pipe open, with the end that keeps it waiting.
fn until_reading(running: &mut Running, sandbox: &Sandbox, pipe: &str) -> File {
    let path = sandbox.path(pipe);
    let writer = std::thread::spawn(|| File::create(path).unwrap());
    running.until(|_| writer.is_finished()).unwrap();
    writer.join().unwrap()
}

fn signal(running: &Running, name: &str) {
    let command = format!("kill -s {name} {}", running.id());
    xtask::workspace::run(Command::new("sh").args(["-c", &command])).unwrap();
}

#[track_caller]
fn assert_soon(claim: &str, is_so: impl Fn() -> bool) {
    let is_so = |_| is_so() || (std::thread::sleep(Duration::from_millis(50)), false).1;
    assert!((0..1200).any(is_so), "{claim}");
}

/// A process that has died may stay listed until its parent asks about it.
fn has_ended(id: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{id}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

#[track_caller]
fn finish(running: &mut Running, about: &str) -> Output {
    assert_soon(&format!("it hangs on {about}"), || has_ended(&running.id().to_string()));
    running.finish().unwrap()
}

#[test]
fn a_pipe_that_never_ends_defeats_neither_the_timeout_nor_an_interrupt() {
    let (server, mock) = (simulator(0), Mock::start(|_| (404, String::new())));
    let check = |reader: Reader| {
        let mut sandbox = sandbox(&server);
        prepare(&mut sandbox, &mock, reader);
        let about = format!("{reader:?}");
        let timed_out = finish(&mut Running::start(&mut wait(&sandbox, "2s")).unwrap(), &about);
        assert_eq!(timed_out.code, Some(4), "{about}: {}", timed_out.text());

        let mut running = Running::start(&mut wait(&sandbox, "1h")).unwrap();
        let _writer = until_reading(&mut running, &sandbox, reader.0);
        signal(&running, "INT");
        assert_fails(&finish(&mut running, &about), 130, "interrupted");
    };
    std::thread::scope(|scope| drop(READERS.map(|reader| scope.spawn(move || check(reader)))));
}

#[test]
fn a_provider_that_is_reading_a_pipe_does_not_outlive_its_engine() {
    let (server, mock) = (simulator(0), Mock::start(|_| (404, String::new())));
    for (engine, reader) in [(Engine::Terraform, READERS[0]), (Engine::OldestPulumi, READERS[5])] {
        let mut stack = Stack::new(engine, &server);
        stack.write(&Program::of(json!({"role_arn": ROLE_ARN, "timeout": "1h"})));
        prepare(stack.sandbox(), &mock, reader);
        let mut up = Running::start(&mut stack.up_command()).unwrap();
        let sandbox = &*stack.sandbox();
        let _writer = until_reading(&mut up, sandbox, reader.0);
        assert!(!sandbox.plugins().is_empty());
        signal(&up, "KILL");
        assert_soon("a provider outlived its engine", || sandbox.plugins().is_empty());
    }
}

/// A `credential_process` with a child and a grandchild, which write their ids to `work/ids`.
fn hanging(sandbox: &mut Sandbox) {
    let script =
        "trap '' HUP INT TERM\nsh -c 'sleep 300 & echo $PPID $$ $! > new; mv new ids; wait'";
    sandbox.write("work/hang.sh", format!("{script}\ntrue")).unwrap();
    let config = "[default]\ncredential_process = sh hang.sh | cat";
    sandbox.without_keys().write("home/.aws/config", config).unwrap();
}

#[track_caller]
fn assert_none_left(sandbox: &Sandbox) {
    let ids = std::fs::read_to_string(sandbox.path("work/ids")).unwrap();
    assert_eq!(ids.split_whitespace().count(), 3);
    assert_soon("the command was left running", || ids.split_whitespace().all(has_ended));
}

#[test]
fn a_credential_process_that_hangs_is_ended_with_its_children() {
    let server = simulator(0);
    let ends = [("", Some(4)), ("TERM", Some(130)), ("HUP", None), ("USR1", None), ("KILL", None)];
    for (name, code) in ends {
        let mut sandbox = sandbox(&server);
        hanging(&mut sandbox);
        let timeout = if name.is_empty() { "4s" } else { "1h" };
        let mut running = Running::start(&mut wait(&sandbox, timeout)).unwrap();
        running.until(|_| sandbox.path("work/ids").exists()).unwrap();
        if !name.is_empty() {
            signal(&running, name);
        }
        assert_eq!(running.finish().unwrap().code, code, "{name}");
        assert_none_left(&sandbox);
    }
}

#[test]
fn a_credential_process_is_ended_when_the_engine_dies() {
    let server = simulator(0);
    let mut stack = Stack::new(Engine::Terraform, &server);
    hanging(stack.sandbox());
    stack.write(&Program::of(json!({"role_arn": ROLE_ARN, "timeout": "1h"})));
    let mut up = Running::start(&mut stack.up_command()).unwrap();
    up.until(|_| stack.sandbox().path("work/ids").exists()).unwrap();
    signal(&up, "KILL");
    assert_none_left(stack.sandbox());
}

/// Runs a wait on a terminal of its own, at which `bob` is typed.
fn on_a_terminal(sandbox: &Sandbox, timeout: &str) -> Output {
    let script = "import os, pty, sys\n\
        child, terminal = pty.fork()\n\
        if not child: os.execvp('env', sys.argv[1:])\n\
        os.write(terminal, b'bob\\n')\n\
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))";
    let mut python = sandbox.command(xtask::tools::python().unwrap().join("python"));
    Output::of(python.args(["-c", script, "env"]).args(wait(sandbox, timeout).get_args())).unwrap()
}

#[test]
fn on_a_terminal_a_credential_process_may_ask_a_question_and_is_still_ended() {
    let (server, _) = with_role(&trusting_service("lambda"));
    let mut sandbox = sandbox(&server);
    hanging(&mut sandbox);
    assert_eq!(on_a_terminal(&sandbox, "4s").code, Some(4));
    assert_none_left(&sandbox);

    let (id, secret) = (iamready_sim::ACCESS_KEY, iamready_sim::SECRET_KEY);
    let keys = json!({"Version": 1, "AccessKeyId": id, "SecretAccessKey": secret});
    sandbox.write("work/bob", keys.to_string()).unwrap();
    let config = "[default]\ncredential_process = read name < /dev/tty && cat $name";
    sandbox.write("home/.aws/config", config).unwrap();
    on_a_terminal(&sandbox, "1m").ok().unwrap();
}

fn printing_to(server: &Server, stdout: Stdio, arguments: &str) -> (Option<i32>, String) {
    let sandbox = sandbox(server);
    let output = sandbox.command("iamready").args(arguments.split(' ')).stdout(stdout).output();
    output.map(|output| (output.status.code(), String::from_utf8(output.stderr).unwrap())).unwrap()
}

#[test]
fn a_result_that_is_lost_to_a_full_disk_is_a_failure_and_a_closed_pipe_is_not() {
    let (server, _) = with_role(&trusting_service("lambda"));
    for (arguments, when_full, when_closed) in [
        ("wait app --settle 0 --json", 4, 0),
        ("check app", 4, 0),
        ("--help", 4, 0),
        ("check absent --json", 3, 3),
    ] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let (code, stderr) = printing_to(&server, full.into(), arguments);
        assert_eq!(code, Some(when_full), "{arguments}: {stderr}");
        assert!(stderr.contains("cannot be written: No space left"), "{arguments}: {stderr}");
        let closed = std::io::pipe().unwrap().1;
        assert_eq!(printing_to(&server, closed.into(), arguments).0, Some(when_closed));
    }
}
