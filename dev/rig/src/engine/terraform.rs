//! Terraform or OpenTofu in a sandbox.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Changes, Output, Sandbox};
use xtask::names::TERRAFORM_SOURCE;
use xtask::tools;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Terraform,
    Tofu,
}

pub struct Terraform {
    pub sandbox: Sandbox,
    program: PathBuf,
}

impl Flavour {
    /// The pinned program.
    pub fn program(self) -> Result<PathBuf> {
        match self {
            Self::Terraform => tools::terraform(),
            Self::Tofu => tools::tofu(),
        }
    }
}

impl Terraform {
    /// Providers are found by `dev_overrides`, so there is no `init` to hash 1.3 GB or to call a
    /// registry. A configuration with modules needs `get`.
    pub fn new(program: PathBuf, mut sandbox: Sandbox) -> Result<Self> {
        let [aws, time] = [tools::aws_provider()?, tools::time_provider()?]
            .map(|file| file.parent().map(PathBuf::from).unwrap_or_default());
        let mut overrides = format!("    \"{TERRAFORM_SOURCE}\" = {:?}\n", sandbox.path("bin"));
        for host in ["registry.terraform.io", "registry.opentofu.org"] {
            overrides += &format!(
                "    \"{host}/hashicorp/aws\" = {aws:?}\n    \"{host}/hashicorp/time\" = {time:?}\n"
            );
        }
        let config = sandbox.write(
            "home/cli.tfrc",
            format!("provider_installation {{\n  dev_overrides {{\n{overrides}  }}\n}}\n"),
        )?;
        sandbox.set("TF_CLI_CONFIG_FILE", config).set("TF_IN_AUTOMATION", "1").set("TF_INPUT", "0");
        Ok(Self { sandbox, program })
    }

    /// The first argument is the subcommand.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(&self.program);
        command.args(arguments.iter().take(1)).arg("-no-color").args(arguments.iter().skip(1));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Output> {
        Output::of(&mut self.command(arguments))
    }

    pub fn apply(&self) -> Result<Output> {
        self.run(&["apply", "-auto-approve"])
    }

    pub fn destroy(&self) -> Result<Output> {
        self.run(&["destroy", "-auto-approve"])
    }

    /// Plans, and gives the changes by address.
    pub fn changes(&self) -> Result<Changes> {
        let plan = self.run(&["plan", "-json"])?.ok()?;
        let events =
            plan.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let change = |event: Value| {
            Some((
                event["change"]["resource"]["addr"].as_str()?.to_owned(),
                event["change"]["action"].as_str()?.to_owned(),
            ))
        };
        Ok(events.filter(|event| event["type"] == "planned_change").filter_map(change).collect())
    }

    /// The state file, or null if there is none.
    pub fn state(&self) -> Result<Value> {
        let text = std::fs::read_to_string(self.sandbox.path("work/terraform.tfstate"))
            .unwrap_or_default();
        if text.is_empty() {
            Ok(Value::Null)
        } else {
            serde_json::from_str(&text).context("the state is not JSON")
        }
    }

    /// The saved attributes of the resource at `TYPE.NAME` in any module, or null.
    pub fn attributes(&self, address: &str) -> Result<Value> {
        let (kind, name) = address.split_once('.').context("an address is TYPE.NAME")?;
        let state = self.state()?;
        let resource = state["resources"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|resource| resource["type"] == kind && resource["name"] == name);
        Ok(resource
            .map(|resource| resource["instances"][0]["attributes"].clone())
            .unwrap_or_default())
    }
}
