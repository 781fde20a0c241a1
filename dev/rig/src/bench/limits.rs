//! Time and memory as the largest input, policy documents, grows to its limits.

use std::path::Path;

use anyhow::Result;
use iamready_sim::{Lag, Server, World};
use serde_json::json;

use super::{peak_memory, quantile};
use crate::engine::{Running, Sandbox};
use crate::seeded::trust;

const KIB: usize = 1024;

pub fn run(executable: &Path) -> Result<()> {
    println!(
        "`iamready check` against the simulator, medians of 5.\n\n| Documents | Size of each | Time | Peak memory |\n|---|---|---|---|"
    );
    for (count, kib) in [(25, 128), (50, 128), (100, 32), (100, 64), (100, 128)] {
        let document = policy_of_size(kib * KIB);
        let server = Server::start(World::new(0, Lag::None))?;
        server.world(|world, now| {
            world.create_role(now, "app", &trust(false));
            world.put_inline_policy(now, "app", "app", document.trim());
        });
        let sandbox = Sandbox::new(executable, &server)?;
        sandbox.write("work/policy.json", document)?;
        let samples: Vec<[f64; 2]> =
            (0..5).map(|_| check(&sandbox, count)).collect::<Result<_>>()?;
        let [time, memory] =
            [0, 1].map(|column| quantile(samples.iter().map(|sample| sample[column]), 0.5));
        println!("| {count} | {kib} KiB | {time:.2} s | {memory:.0} MiB |");
    }
    Ok(())
}

/// A policy of exactly this many bytes, made of small statements, which cost the most.
pub fn policy_of_size(bytes: usize) -> String {
    let statement = |index| json!({"Effect": "Allow", "Action": "s3:GetObject", "Resource": format!("arn:aws:s3:::b/{index:05}")});
    let text = json!({"Statement": (0..bytes / 80).map(statement).collect::<Vec<_>>()}).to_string();
    format!("{text}{}", " ".repeat(bytes - text.len()))
}

/// Seconds, and MiB.
fn check(sandbox: &Sandbox, documents: usize) -> Result<[f64; 2]> {
    let mut command = sandbox.command("iamready");
    let mut running = Running::start(
        command.args(["check", "app"]).args(["--policy-document=policy.json"].repeat(documents)),
    )?;
    let mut memory = 0.0;
    running.until(|running| {
        memory = peak_memory(running.id()).unwrap_or(memory);
        !running.stdout().is_empty()
    })?;
    Ok([running.finish()?.ok()?.took.as_secs_f64(), memory])
}
