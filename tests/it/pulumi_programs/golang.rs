//! The Go SDK, example and tools.

use rig::engine::PulumiVersion::Current;
use tempfile::TempDir;

use super::*;

const CHECKER: &str = "arn:aws:iam::111122223333:role/checker";

/// With the settings that Pulumi itself is built with, so that the two share a build cache.
pub fn go(module: &Path, verb: &str) -> Command {
    let mut go = xtask::tools::go("go").unwrap();
    go.current_dir(module).args([verb, "-trimpath", "-buildvcs=false"]);
    go
}

/// A module that holds this folder of the clone, and the generated SDK.
pub fn module_of(program: &str) -> TempDir {
    let module = tempfile::tempdir().unwrap();
    for folder in ["dev/tools/go-programs", program] {
        workspace::copy(&root().join(folder), module.path()).unwrap();
    }
    xtask::sdk::generate("go", &module.path().join("sdk")).unwrap();
    module
}

#[test]
#[ignore = "slow: runs with --full"]
fn a_program_checks_as_an_assumed_role_through_its_own_endpoints() {
    let module = module_of("tests/it/pulumi_programs/go");
    succeed(go(module.path(), "build").args(["-ldflags", "-s -w", "-o", "program"]));
    let trust = policy(json!([{
        "Effect": "Allow",
        "Principal": {"AWS": CHECKER},
        "Action": "sts:AssumeRole",
        "Condition": {"StringEquals": {"sts:ExternalId": "open-sesame"}},
    }]));
    let (server, role) = with_role(&trust);
    server.world(|world, now| {
        world.create_role(now, "checker", &trusting_deployer());
        world.put_inline_policy(now, "checker", "all", &allowing("*", "*"));
    });
    // The environment names this one, and the provider's `endpoints` the other.
    let unused = simulator(0);
    let pulumi = pulumi(Current, &unused);

    let mut program = pulumi.sandbox.command(module.path().join("program"));
    let outputs = succeed(program.args([ROLE_ARN, &role.id, CHECKER, &server.url()]));
    let outputs = outputs.json().unwrap();
    assert_eq!(outputs["readyRoleArn"], json!({"Value": ROLE_ARN, "Secret": false}));
    assert_eq!(outputs["evidence"], json!({"Value": "assumed", "Secret": false}));
    assert_eq!(outputs["externalId"]["Secret"], true);
    assert!(!pulumi.state().unwrap().to_string().contains("open-sesame"));
    assert_eq!(calls(&server, "AssumeRole")[0].params["RoleSessionName"], "from-go");
    assert_eq!(unused.connections(), 0);
}

#[test]
fn the_go_sources_pass_gofmt_and_vet() {
    let folders = ["examples/pulumi", "tests/it/pulumi_programs", "dev/tools"];
    let mut gofmt = xtask::tools::go("gofmt").unwrap();
    let differences = succeed(gofmt.current_dir(root()).arg("-d").args(folders));
    assert_eq!(differences.stdout, "");
    for tool in ["dev/tools/protocheck", "dev/tools/pulumi/sdkgen"] {
        succeed(&mut go(&root().join(tool), "vet"));
    }
    succeed(go(module_of("tests/it/pulumi_programs/go").path(), "vet").args([".", "./scoped"]));
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_app_runner_example_compiles_against_pulumi_aws() {
    let module = module_of("examples/pulumi/app-runner-go");
    succeed(go(module.path(), "build").args(["-ldflags", "-s -w", "-o", "program"]));
    succeed(&mut go(module.path(), "vet"));
}
