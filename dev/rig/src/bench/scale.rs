//! Many gates in one Terraform apply, against an IAM that throttles at 20 calls a second.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use iamready_sim::{ACCOUNT, Lag, Server, World};
use serde_json::{Map, Value, json};

use super::peak_memory;
use crate::engine::{Running, Sandbox, Terraform};
use crate::seeded::{grant, trust};
use xtask::names::TERRAFORM_SOURCE;
use xtask::tools;

#[derive(Clone, Copy)]
enum Names {
    Nothing,
    InlinePolicy,
    /// The same ten managed policies are attached to every role.
    TenDocuments,
}

pub fn run(executable: &Path) -> Result<()> {
    println!("Simulated: half the roles can be assumed, and all gates start at once.\n");
    println!(
        "| Gates | Each names | Opened | Failed, naming the queue | Time | IAM calls | Throttled | Caller lookups | Peak memory |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    let cases = [
        (50, Names::InlinePolicy),
        (200, Names::InlinePolicy),
        (200, Names::TenDocuments),
        (1000, Names::Nothing),
    ];
    cases.into_iter().try_for_each(|(count, names)| apply(executable, count, names))
}

/// Creates a role, and gives the inputs of its gate.
fn gate(world: &mut World, now: Duration, index: usize, names: Names) -> Value {
    let role = world.create_role(now, &format!("app{index}"), &trust(index.is_multiple_of(2)));
    world.put_inline_policy(now, &role.name, "app", &grant("s3:GetObject"));
    let mut inputs = json!({"role_arn": role.arn, "role_unique_id": role.id});
    match names {
        Names::Nothing => {}
        Names::InlinePolicy => inputs["inline_policy_names"] = json!(["app"]),
        Names::TenDocuments => {
            world.delete_inline_policy(now, &role.name, "app");
            let documents: Vec<String> = (0..10).map(|n| grant(&format!("s3:Action{n}"))).collect();
            for (n, document) in documents.iter().enumerate() {
                if index == 0 {
                    world.put_managed_policy(now, &format!("shared{n}"), document);
                }
                let arn = format!("arn:aws:iam::{ACCOUNT}:policy/shared{n}");
                world.attach_policy(now, &role.name, &arn);
            }
            inputs["policy_documents"] = documents.into();
        }
    }
    inputs
}

fn apply(executable: &Path, count: usize, names: Names) -> Result<()> {
    let mut world = World::new(0, Lag::None);
    world.set_iam_rate(Some(20.0));
    let gate = |index| (format!("app{index}"), gate(&mut world, Duration::ZERO, index, names));
    let gates: Map<String, Value> = (0..count).map(gate).collect();
    let server = Server::start(world)?;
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
        let plugins = terraform.sandbox.plugins();
        memory = plugins.iter().copied().filter_map(peak_memory).fold(memory, f64::max);
        std::thread::sleep(Duration::from_millis(200));
        // Terraform stops the provider once the last gate has ended.
        plugins.is_empty() && apply.stdout().contains("Creating...")
    })?;
    let output = apply.finish()?;
    let (took, queued) = (output.took.as_secs_f64(), output.text().matches("own queue").count());
    let state = terraform.state()?;
    let resources = state["resources"].as_array().into_iter().flatten();
    let opened =
        resources.filter(|gate| gate["instances"][0]["attributes"]["evidence"].is_string()).count();
    let names = ["Nothing", "An inline policy", "The same 10 managed documents"][names as usize];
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
        "| {count} | {names} | {opened} | {queued} | {took:.0} s | {} | {throttled:.1}% | {lookups} | {memory:.0} MiB |",
        iam().count()
    );
    Ok(())
}
