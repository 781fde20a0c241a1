//! `docs/releasing.md`, followed in a scratch clone with a made-up owner.

use std::fs;
use std::path::Path;
use std::process::Command;

use rig::engine::{Output, Sandbox};
use serde_json::Value;
use xtask::names::{NPM_PACKAGE, PYTHON_PACKAGE, TERRAFORM_SOURCE, VERSION, go_repository};
use xtask::workspace::{cargo, root};

use super::fixtures::*;
use crate::support::{assert_says, executable};

const OWNER: &str = "Made-Up-0wner";

/// A test of each thing that holds a name.
const TESTS: [&str; 10] = [
    "state::every_releases_state_opens",
    "packaging::codegen::",
    "packaging::pages::",
    "packaging::signing::a_key_with_a_passphrase",
    "python::the_example_runs",
    "engine::the_yaml_example_runs",
    "golang::the_go_sources_pass_gofmt_and_vet",
    "schema::the_schema_passes",
    "schema::the_dotnet_package",
    "typescript::the_typescript_sources_type_check",
];

#[track_caller]
fn succeed(command: &mut Command) -> Output {
    Output::of(command).unwrap().ok().unwrap()
}

#[test]
#[ignore = "slow: runs with --full"]
fn a_renamed_clone_passes_its_tests_and_publishes_a_go_module() {
    let (_server, sandbox) = empty_machine();
    let clone = sandbox.path("clone");
    copy_clone(&clone);
    let built = executable().parent().unwrap();
    let target = tempfile::tempdir_in(built.parent().unwrap()).unwrap();
    share_dependencies(built, &target.path().join("debug"));
    let cargo = |arguments: &[&str]| {
        let mut cargo = cargo();
        cargo.current_dir(&clone).env("CARGO_TARGET_DIR", target.path());
        succeed(cargo.args(arguments))
    };

    cargo(&["xtask", "rename", OWNER]);
    assert_no_old_name_is_left(&clone);
    let schema = fs::read(clone.join("schema.json")).unwrap();
    let schema: Value = serde_json::from_slice(&schema).unwrap();
    let plugins = format!("github://api.github.com/{OWNER}/terraform-provider-iamready");
    assert_eq!(schema["pluginDownloadURL"], plugins);

    let test = ["test", "--locked", "--workspace", "--test", "it", "--"];
    let tests = cargo(&[&test[..], &TESTS].concat());
    TESTS.iter().for_each(|name| assert_says(&tests, name));

    let out = sandbox.path("work").display().to_string();
    cargo(&["xtask", "dist", "sdks", "--language", "go", "--out", &out]);
    assert_go_finds_the_tagged_sdk(&sandbox);
}

/// Spares a second build of the dependencies. The clone's own programs must not replace the ones
/// under test, so it cannot have the same target folder. rustc never writes into an old library.
fn share_dependencies(from: &Path, to: &Path) {
    fs::create_dir_all(to.join("deps")).unwrap();
    let records = [".fingerprint", "build"].map(|folder| from.join(folder));
    succeed(Command::new("cp").arg("-a").args(records).arg(to));
    for entry in fs::read_dir(from.join("deps")).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let is_ours = ["libiamready", "librig-", "libxtask-"].iter().any(|s| name.starts_with(s));
        if name.starts_with("lib") && !is_ours {
            fs::hard_link(entry.path(), to.join("deps").join(name)).unwrap();
        }
    }
}

fn assert_no_old_name_is_left(clone: &Path) {
    for file in listing(clone).iter().filter(|file| !file.starts_with("tests/fixtures/")) {
        let text = fs::read_to_string(clone.join(file)).unwrap_or_default();
        for old in [TERRAFORM_SOURCE, go_repository(), NPM_PACKAGE, PYTHON_PACKAGE] {
            assert!(!text.contains(old), "{file} still holds {old}");
        }
    }
}

/// A folder stands in for GitHub, and git may use no protocol but `file`.
fn assert_go_finds_the_tagged_sdk(sandbox: &Sandbox) {
    let (remote, version) = (sandbox.path("remote.git"), format!("v{VERSION}"));
    let repository = format!("github.com/{OWNER}/terraform-provider-iamready");
    succeed(sandbox.command("git").args(["init", "--bare"]).arg(&remote));
    let mut tag = sandbox.command(root().join(".github/tag-go-sdk.sh"));
    succeed(
        tag.arg(format!("sdks/pulumi-iamready-go-{version}.tar.gz")).arg(&version).arg(&remote),
    );

    let config =
        format!("[url \"file://{}\"]\ninsteadOf = https://{repository}\n", remote.display());
    let mut go = xtask::tools::go("go").unwrap();
    go.current_dir(sandbox.path("work")).env("GOMODCACHE", sandbox.path("modules"));
    go.env("GIT_CONFIG_GLOBAL", sandbox.write("gitconfig", config).unwrap());
    go.envs([("GIT_ALLOW_PROTOCOL", "file"), ("GOPROXY", "direct"), ("GOSUMDB", "off")]);
    go.envs([("GOTOOLCHAIN", "local"), ("GOFLAGS", "-modcacherw")]);
    go.args(["mod", "download", "-json", &format!("{repository}/sdk/go@{version}")]);
    let module = succeed(&mut go).json().unwrap();
    let module = Path::new(module["Dir"].as_str().unwrap());
    assert!(module.join("iamready/readyRole.go").exists());
    let manifest = fs::read_to_string(module.join("go.mod")).unwrap();
    assert!(manifest.contains(&format!("module {repository}/sdk/go\n")), "{manifest}");
}
