//! The Python SDK and example, on the oldest supported Pulumi.

use rig::engine::PulumiVersion::Oldest;
use xtask::tools;

use super::*;

/// What the SDK needs beyond Pulumi's own package.
const DEPENDENCIES: &str = "parver==0.5 arpeggio==2.0.2 attrs==25.3.0";

/// A folder for `PYTHONPATH`. The SDK reads its version from its metadata, so pip must install it.
pub fn sdk() -> PathBuf {
    installed_sdk("python", DEPENDENCIES, |sdk, folder| {
        let mut pip = Command::new(tools::python().unwrap().join("python"));
        pip.args(["-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target"]);
        succeed(pip.arg(folder).arg(sdk).args(DEPENDENCIES.split(' ')));
    })
}

#[test]
fn the_example_runs() {
    let server = simulator(0);
    let mut pulumi = pulumi(Oldest, &server);
    pulumi.sandbox.set("PYTHONPATH", sdk());
    copy_example("python", &pulumi);
    assert_gates_a_role_made_elsewhere(&pulumi, &server);
}

#[test]
fn the_example_type_checks() {
    let mut mypy = Command::new(tools::python().unwrap().join("mypy"));
    mypy.env("PYTHONPATH", sdk()).arg("--strict").arg(root().join("examples/pulumi/python"));
    succeed(mypy.arg("--cache-dir").arg(tools::cache().unwrap().join("mypy-example")));
}
