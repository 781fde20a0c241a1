//! What someone meets on a new machine: missing tools, output as it comes, and Ctrl-C.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::signal::unix::{SignalKind, signal};
use xtask::process::{Output, Running};

/// Runs a task with nothing on `PATH`, and checks that it fetched nothing.
fn on_a_bare_machine(arguments: &[&str]) -> Output {
    let home = tempfile::tempdir().unwrap();
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    xtask.env_clear().env("PATH", home.path()).env("HOME", home.path());
    let output = Output::of(xtask.args(arguments)).unwrap();
    assert_eq!(std::fs::read_dir(&home).unwrap().count(), 0);
    output
}

#[test]
fn all_that_the_tests_lack_is_named_in_one_message_before_any_step() {
    let (usual, full) = (on_a_bare_machine(&["test"]), on_a_bare_machine(&["test", "--full"]));
    for output in [&usual, &full] {
        assert!(output.code == Some(1) && !output.stderr.contains("==>"), "{output:?}");
        for how in ["micromamba-installation", "component add rustfmt", "component add clippy"] {
            assert!(output.stderr.contains(how), "{output:?}");
        }
    }
    for package in ["`git`", "`openjdk`", "`maven`"] {
        assert!(full.stderr.contains(package) && !usual.stderr.contains(package), "{package}");
    }
}

#[test]
fn the_demo_says_before_it_builds_that_it_will_do_without_terraform() {
    let output = on_a_bare_machine(&["demo"]);
    let (notice, _) = output.stderr.split_once("==> Building").unwrap();
    assert!(notice.contains("command line") && notice.contains("micromamba"), "{notice}");
}

#[test]
fn lines_are_shown_whole_and_once_while_the_process_runs() {
    let folder = tempfile::tempdir().unwrap();
    let script =
        "printf 'one\\ntw'; until [ -e seen ]; do sleep 0.05; done; echo o; printf end >&2";
    let mut shell = Command::new("sh");
    let mut running = Running::start(shell.current_dir(&folder).args(["-c", script])).unwrap();
    let mut lines = Vec::new();
    let output = running.follow(|line| {
        std::fs::write(folder.path().join("seen"), "").unwrap();
        lines.push(line.to_owned());
    });
    assert_eq!(output.unwrap().code, Some(0));
    lines.sort();
    assert_eq!(lines, ["end", "one", "two"]);
}

/// The test starts itself again, to be the process that is interrupted.
#[tokio::test]
async fn ctrl_c_leaves_no_engine_running() {
    const AS_PARENT: &str = "IAMREADY_TEST_AS_PARENT";
    if std::env::var_os(AS_PARENT).is_some() {
        let stubborn = "trap '' INT; sleep 120 & echo engine $$ $! started; wait";
        let mut engine = Running::start(Command::new("sh").args(["-c", stubborn])).unwrap();
        engine.follow(|line| println!("{line}")).unwrap();
        return;
    }
    // A background job ignores Ctrl-C, and so do its children. They do not inherit a handler.
    let _handler = signal(SignalKind::interrupt()).unwrap();
    let mut parent = Command::new(std::env::current_exe().unwrap());
    parent.env(AS_PARENT, "1").args(["ctrl_c_leaves_no_engine_running", "--nocapture"]);
    let mut parent = Running::start(&mut parent).unwrap();
    parent.until(|parent| parent.stdout().contains(" started")).unwrap();
    let said = parent.stdout();
    let ids: Vec<_> = said.split_once("engine ").unwrap().1.split(' ').take(2).collect();
    let is_running = |id: &&str| {
        std::fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|command| !command.is_empty())
    };
    assert!(ids.iter().all(is_running), "{said}");

    kill_process_group(Pid::from_raw(parent.id() as i32).unwrap(), Signal::INT).unwrap();
    assert_eq!(parent.finish().unwrap().code, None);
    let have_ended = (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(100));
        !ids.iter().any(is_running)
    });
    assert!(have_ended, "{ids:?} still run");
}
