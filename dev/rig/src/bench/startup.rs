//! Launch to handshake, and memory then, interleaved with terraform-provider-time.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use iamready_sim::{Lag, Server, World};

use super::{peak_memory, quantile};
use crate::engine::Sandbox;
use xtask::tools;

const LAUNCHES: usize = 50;

pub fn run(executable: &Path) -> Result<()> {
    let server = Server::start_tls(World::new(0, Lag::None))?;
    let mut sandbox = Sandbox::new(executable, &server)?;
    // Any certificate makes both providers generate their own, as they do under an engine.
    sandbox.as_terraform_plugin(&server.ca_pem().context("the simulator has no certificate")?);
    let providers = [
        ("iamready", sandbox.path("bin/terraform-provider-iamready")),
        ("terraform-provider-time", tools::time_provider()?),
    ];
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..LAUNCHES {
        for ((_, program), samples) in providers.iter().zip(&mut samples) {
            samples.push(launch(&sandbox, program)?);
        }
    }
    let medians = samples.map(|samples| {
        [0, 1].map(|column| quantile(samples.iter().map(|sample| sample[column]), 0.5))
    });
    println!(
        "Medians of {LAUNCHES} interleaved launches.\n\n| Provider | Launch to handshake | Peak memory |\n|---|---|---|"
    );
    for ((name, _), [time, memory]) in providers.iter().zip(medians) {
        println!("| {name} | {time:.1} ms | {memory:.1} MiB |");
    }
    println!(
        "| Ratio | {:.2} | {:.2} |",
        medians[0][0] / medians[1][0],
        medians[0][1] / medians[1][1]
    );
    Ok(())
}

/// Milliseconds to the handshake line, and MiB shortly after it.
fn launch(sandbox: &Sandbox, program: &Path) -> Result<[f64; 2]> {
    let mut command = sandbox.command(program);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let started = Instant::now();
    let mut child = command.spawn()?;
    let (sender, first_line) = std::sync::mpsc::channel();
    let stdout = child.stdout.take().context("stdout is not piped")?;
    std::thread::spawn(move || {
        sender.send((BufReader::new(stdout).lines().next(), started.elapsed()))
    });
    let handshake = first_line.recv_timeout(Duration::from_secs(60));
    std::thread::sleep(Duration::from_millis(40));
    let memory = peak_memory(child.id());
    child.kill()?;
    child.wait()?;
    let (line, took) = handshake?;
    ensure!(
        line.transpose()?.is_some_and(|line| line.starts_with("1|")),
        "{} gave no handshake",
        program.display()
    );
    Ok([took.as_secs_f64() * 1000.0, memory.context("memory can be read on Linux only")?])
}
