//! What `cargo xtask dist` writes, and what it refuses.

use std::fs;
use std::process::Command;

use rig::engine::{Output, Sandbox};
use serde_json::{Value, json};
use xtask::dist::Platform;
use xtask::names::{VERSION, provider_addresses};
use xtask::tools;
use xtask::workspace::{cargo, read};

use super::fixtures::*;
use crate::support::{assert_fails, assert_says, executable};

fn succeed(command: &mut Command) -> Output {
    Output::of(command).unwrap().ok().unwrap()
}

/// Unpacks with Python's library rather than the one that packed, into `work/out`. Gives each
/// entry's name, mode and year.
fn unpack(sandbox: &Sandbox, name: &str) -> Vec<String> {
    let script = "import shutil, sys, tarfile, time, zipfile
path = sys.argv[1]
shutil.unpack_archive(path, 'out')
if path.endswith('.zip'):
    for e in zipfile.ZipFile(path).infolist():
        print(e.filename, oct(e.external_attr >> 16 & 0o777), e.date_time[0])
else:
    for e in tarfile.open(path):
        print(e.name, oct(e.mode), time.gmtime(e.mtime).tm_year)";
    let mut python = sandbox.command(tools::python().unwrap().join("python"));
    let output = succeed(python.args(["-c", script, &format!("dist/v{VERSION}/{name}")]));
    output.stdout.lines().map(str::to_owned).collect()
}

fn read_json(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_slice(&fs::read(sandbox.path(path)).unwrap()).unwrap()
}

#[test]
fn each_platform_gets_three_archives_that_hold_its_own_executable() {
    let (_server, sandbox) = empty_machine();
    succeed(&mut dist(&sandbox, Platform::all().map(stand_in)));
    assert_eq!(listing(&sandbox.path(&format!("work/dist/v{VERSION}"))).len(), 6 * 3 + 3);
    for platform @ Platform { os, arch } in Platform::all() {
        let (exe, cli) = if os == "windows" { (".exe", "zip") } else { ("", "tar.gz") };
        for (archive, program) in [
            (
                format!("terraform-provider-iamready_{VERSION}_{os}_{arch}.zip"),
                format!("terraform-provider-iamready_v{VERSION}{exe}"),
            ),
            (
                format!("pulumi-resource-iamready-v{VERSION}-{os}-{arch}.tar.gz"),
                format!("pulumi-resource-iamready{exe}"),
            ),
            (format!("iamready-v{VERSION}-{os}-{arch}.{cli}"), format!("iamready{exe}")),
        ] {
            let entries = unpack(&sandbox, &archive);
            assert_eq!(entries[0], format!("{program} 0o755 1980"));
            assert_eq!(entries[1..], ["LICENSE 0o644 1980", "NOTICES-crates.txt 0o644 1980"]);
            let unpacked = fs::read(sandbox.path(&format!("work/out/{program}"))).unwrap();
            assert!(unpacked == stand_in(platform), "{archive} holds another executable");
        }
    }
}

#[test]
fn the_manifest_names_protocol_6_and_the_checksums_cover_every_file() {
    let (_server, sandbox) = empty_machine();
    succeed(&mut dist(&sandbox, Platform::all().map(stand_in)));
    let (release, prefix) =
        (format!("work/dist/v{VERSION}"), format!("terraform-provider-iamready_{VERSION}"));
    assert_eq!(
        read_json(&sandbox, &format!("{release}/{prefix}_manifest.json")),
        json!({"version": 1, "metadata": {"protocol_versions": ["6.0"]}})
    );
    let verified = |list: String| {
        let mut sha256sum = sandbox.command("sha256sum");
        succeed(sha256sum.current_dir(sandbox.path(&release)).args(["-c", &list])).stdout
    };
    let for_terraform = verified(format!("{prefix}_SHA256SUMS"));
    assert_eq!(for_terraform.lines().count(), 6 + 1);
    assert!(for_terraform.lines().all(|line| line.starts_with(&prefix)), "{for_terraform}");
    assert_eq!(verified(format!("iamready-v{VERSION}-checksums.txt")).lines().count(), 6 * 2);
}

#[test]
fn the_same_executables_give_the_same_bytes_in_any_order_and_folder() {
    let written = |platforms: Vec<Platform>| {
        let (_server, sandbox) = empty_machine();
        succeed(&mut dist(&sandbox, platforms.into_iter().map(stand_in)));
        let out = sandbox.path("work/dist");
        let read = |name: String| (fs::read(out.join(&name)).unwrap(), name);
        listing(&out).into_iter().map(read).collect::<Vec<_>>()
    };
    let forwards: Vec<_> = Platform::all().collect();
    let backwards = forwards.iter().rev().copied().collect();
    assert!(written(forwards) == written(backwards));
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_packaged_debug_build_runs_and_has_the_one_version() {
    let (_server, sandbox) = empty_machine();
    let mut dist = dist(&sandbox, []);
    dist.arg("--binary").arg(executable());
    assert_fails(&Output::of(&mut dist).unwrap(), 1, "would not start on Alpine");
    succeed(dist.args(["--allow-dynamic", "--compression", "0"]));

    let mut tar = sandbox.command("tar");
    succeed(
        tar.arg("-xzf")
            .arg(format!("dist/v{VERSION}/iamready-v{VERSION}-{}.tar.gz", Platform::host())),
    );
    let unpacked = || sandbox.command(sandbox.path("work/iamready"));
    assert_says(&succeed(unpacked().arg("--version")), &format!("iamready {VERSION}"));
    assert_command_opens(&mut unpacked());
}

#[test]
fn a_wrong_executable_is_refused_and_nothing_is_written() {
    let (_server, sandbox) = empty_machine();
    let good = stand_in(LINUX);
    let schema = String::from_utf8(good[512..].to_vec()).unwrap();
    let older = [&good[..512], schema.replace(VERSION, "0.0.0").as_bytes()].concat();
    let mut for_s390 = good.clone();
    for_s390[18] = 22;
    for (executables, message) in [
        (vec![b"#!/bin/sh\n".to_vec()], "is not an executable for Linux, macOS or Windows"),
        (vec![for_s390], "its processor is S390x"),
        (vec![older], &format!("is not iamready {VERSION}")),
        (vec![good.clone(), good], "are both for linux-amd64"),
    ] {
        assert_fails(&Output::of(&mut dist(&sandbox, executables)).unwrap(), 1, message);
        assert!(!sandbox.path("work/dist").exists());
    }
}

#[test]
fn packaging_again_drops_stale_archives_and_keeps_other_files_and_versions() {
    let (_server, sandbox) = empty_machine();
    let index = format!("work/dist/site/mirror/{}/index.json", provider_addresses()[0]);
    sandbox.write(&index, json!({"versions": {"0.0.1": {}}}).to_string()).unwrap();
    let notes = sandbox.write(&format!("work/dist/v{VERSION}/iamready-notes.txt"), "").unwrap();
    succeed(&mut dist(&sandbox, Platform::all().map(stand_in)));
    succeed(&mut dist(&sandbox, [stand_in(LINUX)]));
    assert!(notes.exists());
    assert_eq!(listing(notes.parent().unwrap()).len(), 1 + 3 + 3);
    assert_eq!(read_json(&sandbox, &index), json!({"versions": {"0.0.1": {}, VERSION: {}}}));

    sandbox.write(&index, "[]").unwrap();
    let output = Output::of(&mut dist(&sandbox, [stand_in(LINUX)])).unwrap();
    assert_fails(&output, 1, "index.json is not a list of versions");
    assert_eq!(read_json(&sandbox, &index), json!([]));
}

#[test]
fn a_folder_without_the_notices_is_refused() {
    let (_server, sandbox) = empty_machine();
    let mut dist = dist(&sandbox, [stand_in(LINUX)]);
    fs::remove_file(sandbox.path("work/notices/NOTICES-crates.txt")).unwrap();
    assert_fails(&Output::of(&mut dist).unwrap(), 1, "has no NOTICES-crates.txt");
    assert!(!sandbox.path("work/dist").exists());
}

#[test]
#[ignore = "slow: runs with --full"]
fn an_archive_holds_the_notice_of_every_crate_of_aws_lc_and_of_rust() {
    let (_server, sandbox) = empty_machine();
    let mut dist = xtask_on_this_machine(&["dist", "--out"]);
    dist.arg(sandbox.path("work/dist")).arg("--binary");
    succeed(dist.arg(sandbox.write("built", stand_in(LINUX)).unwrap()));
    unpack(&sandbox, &format!("iamready-v{VERSION}-{LINUX}.tar.gz"));
    let notices = |name: &str| fs::read_to_string(sandbox.path("work/out").join(name)).unwrap();
    assert!(notices("NOTICES-rust.html").contains("Rust Standard Library"));

    let crates = notices("NOTICES-crates.txt");
    let tree = "tree --locked --package iamready --target all --edges normal --prefix none";
    let tree = read(cargo().args(tree.split(' '))).unwrap();
    for line in tree.lines().skip(1) {
        let (name, rest) = line.split_once(" v").unwrap();
        let version = rest.split(' ').next().unwrap();
        assert!(crates.contains(&format!("\n{name} {version} (")), "{line} has no notice");
    }
    // aws-lc holds code from the first three, and encoding_rs data from the last.
    for origin in ["BoringSSL", "OpenSSL", "fiat-crypto", "WHATWG (Apple"] {
        assert!(crates.contains(origin), "{origin} has no notice");
    }
}
