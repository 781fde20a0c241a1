//! The file to copy, and unit tests of a program that has the line.

use xtask::names::PYTHON_PACKAGE;
use xtask::sdk::{GATE_ROLES_PYTHON, GATE_ROLES_TYPESCRIPT};
use xtask::workspace::root;

use super::*;

under!([; python: super::OLDEST_PYTHON, typescript: super::OLDEST_TYPESCRIPT]
    the_copied_file_gates_a_program);

slowly_in_both_languages!(under_mocks_it_does_nothing);

fn one_service() -> Value {
    json!([role("app", "build.apprunner"), app_runner("web", "<app.arn>")])
}

fn the_copied_file_gates_a_program(setup: Setup) {
    let program = program(setup, &simulator(0));
    let (file, call, copied) = match setup.1 {
        Language::TypeScript => {
            (GATE_ROLES_TYPESCRIPT, "iamready.gateRoles(", "require('./gateRoles').gateRoles(")
        }
        _ => (
            GATE_ROLES_PYTHON,
            &*format!("{PYTHON_PACKAGE}.gate_roles("),
            "__import__('gate_roles').gate_roles(",
        ),
    };
    let read = |path| std::fs::read_to_string(path).unwrap();
    let main = read(program.pulumi.sandbox.path("work").join(program.main_file()));
    assert!(main.contains(call));
    program.write(file.rsplit('/').next().unwrap(), &read(root().join(file))).unwrap();
    program.write(program.main_file(), &main.replace(call, copied)).unwrap();
    program.declare(&at_once(), &one_service()).unwrap();
    assert_gates(&Preview::of(&program), &[("app-ready", "app", "web")]);
}

fn under_mocks_it_does_nothing(setup: Setup) {
    let program = program(setup, &simulator(0));
    program.declare(&at_once(), &one_service()).unwrap();
    let (interpreter, script) = match setup.1 {
        Language::TypeScript => ("node", "mocked.js"),
        _ => ("python", "mocked.py"),
    };
    let printed = Output::of(program.pulumi.sandbox.command(interpreter).arg(script)).unwrap();
    assert_eq!(printed.ok().unwrap().stdout, "app\nweb\n");
}
