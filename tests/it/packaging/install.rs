//! `cargo xtask install`, with the debug build and an empty home.

use std::fs;

use rig::engine::{Output, Sandbox};
use xtask::dist::Platform;
use xtask::names::provider_addresses;

use super::fixtures::*;
use crate::stack::Engine;
use crate::support::{assert_fails, assert_says, executable};

under_every_engine!(an_empty_home_needs_only_the_one_command);

fn install(sandbox: &Sandbox) -> Output {
    Output::of(xtask(sandbox, &["install", "--binary"]).arg(executable())).unwrap().ok().unwrap()
}

fn an_empty_home_needs_only_the_one_command(engine: Engine) {
    let (server, sandbox) = empty_machine();
    install(&sandbox);
    let stack = stack(engine, sandbox);
    let found = stack.run(&["init"], &["plugin", "ls"]).ok().unwrap();
    assert_says(&found, xtask::names::VERSION);
    assert_opens(&stack, &server);
}

#[test]
fn the_command_line_is_installed_and_uninstalling_leaves_only_what_was_there() {
    let (_server, sandbox) = empty_machine();
    let other = ".pulumi/plugins/resource-iamready-v0.0.1/pulumi-resource-iamready";
    sandbox.write(&format!("home/{other}"), "").unwrap();
    install(&sandbox);
    assert_says(&install(&sandbox), ".cargo/bin to PATH");
    assert_command_opens(&mut sandbox.command(sandbox.path("home/.cargo/bin/iamready")));

    Output::of(&mut xtask(&sandbox, &["install", "--uninstall"])).unwrap().ok().unwrap();
    assert_eq!(listing(&sandbox.path("home")), [other]);
    assert_eq!(fs::read_dir(sandbox.path("home/.pulumi/plugins")).unwrap().count(), 1);
}

#[test]
fn a_configuration_that_hides_the_mirror_is_kept_and_the_advice_works() {
    let (_server, sandbox) = empty_machine();
    let config = "provider_installation {\n}\n";
    let file = sandbox.write("home/.terraformrc", config).unwrap();
    let advice = install(&sandbox).stderr;
    assert_eq!(fs::read_to_string(&file).unwrap(), config);

    let stack = stack(Engine::Terraform, sandbox);
    assert_fails(&stack.run(&["init"], &[]), 1, "Failed to query available provider packages");
    let block = &advice[advice.find("filesystem_mirror").unwrap()..];
    assert!(block.contains(&provider_addresses()[0]));
    fs::write(file, format!("provider_installation {{\n{block}}}\n")).unwrap();
    stack.run(&["init"], &[]).ok().unwrap();
}

#[test]
fn an_executable_for_another_platform_is_refused() {
    let (_server, sandbox) = empty_machine();
    let foreign = Platform::all().find(|platform| *platform != Platform::host()).unwrap();
    let file = sandbox.write("foreign", stand_in(foreign)).unwrap();
    let output = Output::of(xtask(&sandbox, &["install", "--binary"]).arg(file)).unwrap();
    assert_fails(&output, 1, &format!("is for {foreign}, and this machine is"));
    assert!(listing(&sandbox.path("home")).is_empty());
}
