//! Builds `dev/fuzz/` with libFuzzer's instrumentation, on stable Rust, and runs every target at once.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use iamready::resource::Value;
use iamready::wording::Spelling;
use serde_json::json;

use xtask::tools::cache;
use xtask::workspace::{cargo, files, read, root, write};

const TARGETS: [&str; 8] =
    ["arn", "duration", "policy", "terraform", "pulumi", "scan-hcl", "scan-json", "scan-pulumi"];
const INSTRUMENTATION: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table -Cllvm-args=-sanitizer-coverage-trace-compares";

#[derive(clap::Args)]
pub struct Arguments {
    /// Which targets [default: all]
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
    #[arg(long, default_value_t = 600)]
    seconds: u32,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let folder = cache()?.join("fuzz");
    let host = read(Command::new("rustc").args(["--print", "host-tuple"]))?.trim().to_owned();
    // Naming the target keeps the flags off build scripts.
    let mut build = cargo();
    build
        .args([
            "build",
            "--locked",
            "--manifest-path=dev/fuzz/Cargo.toml",
            "--target",
            &host,
            "--target-dir",
        ])
        .arg(folder.join("target"));
    xtask::workspace::run(build.env("RUSTFLAGS", INSTRUMENTATION))?;

    let mut running = Vec::new();
    for target in TARGETS.into_iter().filter(|target| {
        arguments.targets.is_empty() || arguments.targets.iter().any(|name| name == target)
    }) {
        let corpus = folder.join("corpus").join(target);
        for (index, seed) in seeds(target)?.iter().enumerate() {
            write(&corpus.join(format!("seed-{index}")), seed)?;
        }
        let log = folder.join(format!("{target}.log"));
        let mut fuzzer =
            Command::new(folder.join("target").join(&host).join("debug/iamready-fuzz"));
        fuzzer.env("FUZZ_TARGET", target).current_dir(&folder).arg(corpus).args([
            &format!("-max_total_time={}", arguments.seconds.max(1)),
            "-timeout=60",
            "-max_len=8192",
        ]);
        running.push((
            target,
            fuzzer.stdin(Stdio::null()).stderr(std::fs::File::create(&log)?).spawn()?,
            log,
        ));
    }
    let mut failed = Vec::new();
    for (target, mut fuzzer, log) in running {
        if !fuzzer.wait()?.success() {
            failed.push(log.display().to_string());
        }
        println!(
            "{target}: {}",
            String::from_utf8_lossy(&std::fs::read(log)?).lines().last().unwrap_or_default()
        );
    }
    ensure!(failed.is_empty(), "keep what failed as a test; see {}", failed.join(" and "));
    Ok(())
}

fn seeds(target: &str) -> Result<Vec<Vec<u8>>> {
    let gate: serde_json::Value =
        serde_json::from_slice(&std::fs::read(root().join("tests/fixtures/state/1/inputs.json"))?)?;
    let settings = json!({"region": "eu-west-1", "https_proxy": "a:b@c:1", "endpoints": [{"sts": "https://a"}], "assume_role": [{"role_arn": gate["role_arn"], "duration": "1h"}]});
    let condition = json!({"ForAnyValue:IpAddress": {"a:c": "192.0.2.0/24"}, "NumericLessThanIfExists": {"a:b": 2}, "StringLike": {"a:b": "*?"}, "Null": {"a:d": true}});
    let texts = |texts: &[&str]| texts.iter().map(|text| text.as_bytes().to_vec()).collect();
    let mut seeds = Vec::new();
    match target {
        "arn" => seeds = texts(&["arn:aws:iam::111122223333:role/a/b", "arn:aws:sts::111122223333:assumed-role/a/b", "arn:aws:s3:::abc/d", "arn:aws:logs:eu-west-1:111122223333:log-group:a:*"]),
        "duration" => seeds = texts(&["1h30m", "1.5m", "45", "2 minutes"]),
        "policy" => seeds = texts(&[&crate::seeded::trust(true), &json!({"Statement": [{"Effect": "Deny", "NotPrincipal": "*", "NotAction": ["a:*"], "Condition": condition}]}).to_string()]),
        "scan-hcl" | "scan-json" | "scan-pulumi" => seeds = scan_seeds(target)?,
        _ => {
            for json in [gate, settings] {
                let fields = json.as_object().context("a seed is an object")?.iter();
                let secret = |value| json!({"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "value": value});
                let in_pulumi: serde_json::Value = fields.map(|(name, value)| (Spelling::Pulumi.bare(name), secret(value))).collect();
                match Value::from(json.clone()) {
                    Value::Map(object) if target == "terraform" => seeds.extend([iamready::terraform::codec::encode(Some(object)), json.to_string().into()]),
                    _ => seeds.push(in_pulumi.to_string().into()),
                }
            }
        }
    }
    Ok(seeds)
}

/// The examples for HCL, and files that were written to reach every rule for all three.
fn scan_seeds(target: &str) -> Result<Vec<Vec<u8>>> {
    let mut paths = files(&root().join("dev/fuzz/seeds").join(target))?;
    if target == "scan-hcl" {
        for folder in ["examples/terraform", "tests/it/scan/wirings", "dev/rig/src/bench/scan"] {
            let found = files(&root().join(folder))?.into_iter();
            paths.extend(found.filter(|path| path.extension().is_some_and(|it| it == "tf")));
        }
    }
    paths.iter().map(|path| Ok(std::fs::read(path)?)).collect()
}
