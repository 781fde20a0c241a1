//! The CI example runs its command only once the role is ready.

use std::path::PathBuf;

use iamready_sim::Server;
use rig::engine::{Output, REGION, Sandbox};
use xtask::tools::conda;
use xtask::workspace::root;

use crate::support::{allowing, assert_fails, sandbox, simulator, trusting_service};

#[test]
fn script_passes_shellcheck() {
    let shellcheck = conda("shellcheck", &["shellcheck=0.11.0"]).unwrap().join("bin/shellcheck");
    let sandbox = sandbox(&simulator(0));
    Output::of(sandbox.command(shellcheck).arg(script())).unwrap().ok().unwrap();
}

#[test]
fn deploy_runs_once_the_policy_is_in_force() {
    let server = simulator(8);
    let (sandbox, id) = scene(&server);
    server.world(|world, now| world.put_inline_policy(now, "app", "read", &document()));
    deploy(&sandbox, &id, "policy.json").ok().unwrap();
    assert!(sandbox.path("work/deployed").exists());
    assert!(server.world(|world, now| world.in_force_everywhere(now, REGION, "app")));
}

#[test]
fn failed_wait_keeps_its_exit_code_and_deploys_nothing() {
    let server = simulator(0);
    let (mut sandbox, id) = scene(&server);
    assert_fails(&deploy(&sandbox, &id, "missing.json"), 2, "will not help");
    assert_fails(&deploy(sandbox.set("WAIT_TIMEOUT", "16s"), &id, "policy.json"), 3, "may help");
    assert_fails(&deploy(sandbox.without_keys(), &id, "policy.json"), 4, "job's credentials");
    assert!(!sandbox.path("work/deployed").exists());
}

fn script() -> PathBuf {
    root().join("examples/ci/deploy-when-ready.sh")
}

fn document() -> String {
    allowing("s3:GetObject", "arn:aws:s3:::assets/*")
}

/// Creates the role, and gives its id.
fn scene(server: &Server) -> (Sandbox, String) {
    let sandbox = sandbox(server);
    sandbox.write("work/policy.json", document()).unwrap();
    let role =
        server.world(|world, now| world.create_role(now, "app", &trusting_service("lambda")));
    (sandbox, role.id)
}

fn deploy(sandbox: &Sandbox, id: &str, file: &str) -> Output {
    let arguments = ["app", id, "lambda", file, "touch", "deployed"];
    Output::of(sandbox.command(script()).args(arguments)).unwrap()
}
