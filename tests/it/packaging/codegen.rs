//! `cargo xtask codegen`, on a copy of the clone.

use std::fs;

use rig::engine::{Output, Sandbox};
use xtask::names::{REPOSITORY, TERRAFORM_SOURCE, VERSION};
use xtask::workspace::root;

use super::fixtures::*;
use crate::support::{assert_fails, assert_says, rig_executable};

fn codegen(sandbox: &Sandbox, arguments: &[&str]) -> Output {
    let mut command = sandbox.command(rig_executable());
    command.arg("codegen");
    Output::of(command.env("CARGO_MANIFEST_DIR", sandbox.path("work")).args(arguments)).unwrap()
}

#[test]
fn a_changed_example_makes_its_page_stale_until_it_is_generated_again() {
    let (_server, sandbox) = empty_machine();
    copy_clone(&sandbox.path("work"));
    codegen(&sandbox, &["--check"]).ok().unwrap();

    sandbox.write("work/examples/terraform/app-runner/main.tf", "# Another example\n").unwrap();
    let page =
        || fs::read_to_string(sandbox.path("work/docs/resources/role_readiness.md")).unwrap();
    assert_fails(&codegen(&sandbox, &["--check"]), 1, "stale: docs/resources/role_readiness.md");
    assert!(!page().contains("# Another example"));
    codegen(&sandbox, &[]).ok().unwrap();
    assert!(page().contains("# Another example"));
}

#[test]
fn a_change_of_address_or_version_reaches_every_file_that_holds_one() {
    let (_server, sandbox) = empty_machine();
    let clone = sandbox.path("work");
    copy_clone(&clone);
    let mut files = listing(&clone);
    files.retain(|file| {
        let is_kept = file.starts_with("tests/fixtures/") || file == "dev/xtask/src/names.rs";
        !is_kept && fs::read_to_string(clone.join(file)).is_ok()
    });
    // The copy is put back to before a change to the addresses that `xtask` was compiled with.
    for file in files.iter().map(|file| clone.join(file)) {
        let mut text =
            fs::read_to_string(&file).unwrap().replace(REPOSITORY, "https://old.invalid/r");
        if file.ends_with("guides/terraform.md") {
            let pin = format!("version = \"{VERSION}\"");
            assert!(text.contains(&pin));
            text = text.replace(&pin, "version = \"0.0.1\"");
        }
        fs::write(file, text.replace(&format!("\"{TERRAFORM_SOURCE}\""), "\"old/iamready\""))
            .unwrap();
    }
    let longer = "example.com/old/iamready old/iamready-two";
    let notes =
        sandbox.write("work/notes.md", format!("Use `old/iamready`, not {longer}.")).unwrap();

    let go = sandbox.write("work/main.go", "import \"old.invalid/r/sdk/go\"").unwrap();

    assert_says(&codegen(&sandbox, &["--check"]), "examples/terraform/app-runner/main.tf");
    codegen(&sandbox, &[]).ok().unwrap();
    for file in files {
        let [before, after] = [&root(), &clone].map(|top| fs::read(top.join(&file)).unwrap());
        assert!(before == after, "{file} differs");
    }
    let expected = format!("Use `{TERRAFORM_SOURCE}`, not {longer}.");
    assert_eq!(fs::read_to_string(notes).unwrap(), expected);
    let import = format!("import \"{}/sdk/go\"", REPOSITORY.trim_start_matches("https://"));
    assert_eq!(fs::read_to_string(go).unwrap(), import);
}
