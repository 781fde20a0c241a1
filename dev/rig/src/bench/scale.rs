//! Many gates in one Terraform apply, against an IAM that throttles at 20 calls a second.

use std::path::Path;

use anyhow::Result;
use iamready_sim::{Lag, Server, World};
use serde_json::{Map, json};

use super::peak_memory;
use crate::engine::{Running, Sandbox, Terraform};
use crate::seeded::{grant, trust};
use xtask::names::TERRAFORM_SOURCE;
use xtask::tools;

pub fn run(executable: &Path) -> Result<()> {
    println!(
        "Simulated: half the roles can be assumed, each gate names a policy, and all start at once.\n"
    );
    println!(
        "| Gates | Opened | Time | IAM calls | Throttled | Caller lookups | Peak memory |\n|---|---|---|---|---|---|---|"
    );
    [50, 100, 200].into_iter().try_for_each(|count| apply(executable, count))
}

fn apply(executable: &Path, count: usize) -> Result<()> {
    let mut world = World::new(0, Lag::None);
    world.set_iam_rate(Some(20.0));
    let server = Server::start(world)?;
    let mut gates = Map::new();
    for index in 0..count {
        let role = server.world(|world, now| {
            let role = world.create_role(now, &format!("app{index}"), &trust(index % 2 == 0));
            world.put_inline_policy(now, &role.name, "app", &grant("s3:GetObject"));
            role
        });
        gates.insert(role.name, json!({"role_arn": role.arn, "role_unique_id": role.id, "inline_policy_names": ["app"]}));
    }
    let terraform = Terraform::new(tools::terraform()?, Sandbox::new(executable, &server)?)?;
    let config = json!({"terraform": {"required_providers": {"iamready": {"source": TERRAFORM_SOURCE}}}, "resource": {"iamready_role_readiness": gates}});
    terraform.sandbox.write("work/main.tf.json", config.to_string())?;

    let mut apply = Running::start(&mut terraform.command(&[
        "apply",
        "-auto-approve",
        &format!("-parallelism={count}"),
    ]))?;
    let mut memory = 0.0;
    apply.until(|apply| {
        memory =
            terraform.sandbox.plugins().into_iter().filter_map(peak_memory).fold(memory, f64::max);
        std::thread::sleep(std::time::Duration::from_millis(200));
        apply.stdout().contains("Apply complete")
    })?;
    let took = apply.finish()?.ok()?.took.as_secs_f64();
    let opened = terraform.state()?["resources"].as_array().map_or(0, Vec::len);
    let calls = server.calls();
    let iam = || calls.iter().filter(|call| call.service == "iam");
    let throttled =
        100.0 * iam().filter(|call| call.error.is_some()).count() as f64 / iam().count() as f64;
    let lookups = calls
        .iter()
        .filter(|call| {
            call.action == "GetCallerIdentity" && call.access_key == iamready_sim::ACCESS_KEY
        })
        .count();
    println!(
        "| {count} | {opened} | {took:.0} s | {} | {throttled:.1}% | {lookups} | {memory:.0} MiB |",
        iam().count()
    );
    Ok(())
}
