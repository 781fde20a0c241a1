//! Imports run one way, and each dependency stays in its own part.

use xtask::workspace::{files, root};

/// For each part of `src/`: the parts that it may import, and the crates that only it may name.
#[rustfmt::skip]
const PARTS: [(&str, &[&str], &[&str]); 8] = [
    ("policy",    &[],                                             &[]),
    ("readiness", &["policy"],                                     &[]),
    ("wording",   &["policy", "readiness"],                        &[]),
    ("resource",  &["policy", "readiness", "wording"],             &[]),
    ("aws",       &["policy", "readiness"],                        &["aws_config::", "aws_sdk_", "aws_smithy_", "aws_sigv4::", "aws_types::", "reqwest::"]),
    ("terraform", &["readiness", "wording", "resource", "process"],           &["tonic::", "prost"]),
    ("pulumi",    &["policy", "readiness", "wording", "resource", "process", "VERSION"], &["tonic::", "prost"]),
    ("cli",       &["policy", "readiness", "wording", "resource", "process"], &["clap::", "indicatif::"]),
];

fn sources(folder: &str) -> Vec<(String, String)> {
    let read = |path: std::path::PathBuf| {
        (path.display().to_string(), std::fs::read_to_string(path).unwrap())
    };
    let found: Vec<_> = files(&root().join(folder)).unwrap().into_iter().map(read).collect();
    assert!(!found.is_empty());
    found
}

#[test]
fn imports_run_one_way() {
    for (part, allowed, own_crates) in PARTS {
        for (path, text) in sources(&format!("src/{part}")) {
            for rest in text.split("crate::").skip(1) {
                let name = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(name == part || allowed.contains(&name), "{path} imports `crate::{name}`");
            }
            for name in PARTS
                .iter()
                .flat_map(|(_, _, crates)| *crates)
                .filter(|name| !own_crates.contains(name))
            {
                assert!(!text.contains(name), "{path} names `{name}`");
            }
        }
    }
}

#[test]
fn the_deciding_core_does_no_io_and_reads_no_clock() {
    for (path, text) in
        ["src/policy", "src/readiness/checks", "src/readiness/probe", "src/readiness/tracker"]
            .into_iter()
            .flat_map(sources)
    {
        for name in ["tokio", "async ", "Instant", "SystemTime", "std::env", "std::fs", "std::io"] {
            assert!(!text.contains(name), "{path} names `{name}`");
        }
    }
}

#[test]
fn the_simulator_shares_no_code_with_the_product() {
    let manifest = std::fs::read_to_string(root().join("dev/sim/Cargo.toml")).unwrap();
    assert!(!manifest.contains("path =") && !manifest.contains("aws-sdk"));
    assert!(
        sources("dev/sim/src")
            .iter()
            .all(|(_, text)| !text.contains("#[path") && !text.contains("include!"))
    );
}
