//! One scenario's working folder. It starts with empty state, so Terraform can change only what
//! it made, and it is kept for as long as that state holds anything.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Arguments, Interrupt, Launcher, Scenario};
use xtask::names::TERRAFORM_SOURCE;
use xtask::tools;
use xtask::workspace::{copy, files, root, write};

/// As deep as in the clone, so that an example's path to a module holds.
const WORK: &str = "examples/terraform/scenario";

pub struct Stack<'a> {
    pub folder: PathBuf,
    terraform: PathBuf,
    region: &'a str,
    launch: Launcher<'a>,
}

pub struct Gate {
    pub name: String,
    pub evidence: String,
    pub waited_seconds: f64,
}

impl<'a> Stack<'a> {
    pub fn prepare(
        arguments: &'a Arguments,
        scenario: &Scenario,
        name: &str,
        executable: &Path,
        launch: Launcher<'a>,
    ) -> Result<Self> {
        let (terraform, aws) = (tools::terraform()?, tools::aws_provider()?);
        let parent = arguments.state_in.clone().unwrap_or_else(std::env::temp_dir);
        let temporary = tempfile::Builder::new()
            .prefix(&format!("{name}-"))
            .tempdir_in(&parent)
            .with_context(|| format!("cannot keep state in {}", parent.display()))?;
        let (folder, work) = (temporary.path(), temporary.path().join(WORK));

        let provider = format!("terraform-provider-iamready{}", std::env::consts::EXE_SUFFIX);
        std::fs::copy(executable, folder.join(provider))?;
        let overrides = format!(
            "\"{TERRAFORM_SOURCE}\" = {folder:?}\n\"hashicorp/aws\" = {:?}",
            aws.parent().unwrap_or(&aws)
        );
        write(
            &folder.join("cli.tfrc"),
            format!("provider_installation {{\ndev_overrides {{\n{overrides}\n}}\n}}\n"),
        )?;
        copy(&root().join("modules"), &folder.join("modules"))?;
        let example = root().join("examples/terraform").join(&scenario.name);
        for module in files(&example).unwrap_or_default() {
            // Only what the example is made of: not state or settings that a user left there.
            if module.ends_with("main.tf") {
                write(&work.join(module.strip_prefix(&example)?), std::fs::read(&module)?)?;
            }
        }
        write(&work.join("main.tf"), &scenario.configuration)?;
        // Both providers check this before their first call on a resource, on destroy too.
        let only = json!({"allowed_account_ids": [arguments.account]});
        let providers = json!({"provider": {"aws": only, "iamready": only}});
        write(&work.join("account_override.tf.json"), providers.to_string())?;
        let mut variables = json!(scenario.variables);
        variables["name"] = name.into();
        write(&work.join("terraform.tfvars.json"), variables.to_string())?;
        Ok(Self { folder: temporary.keep(), terraform, region: &arguments.region, launch })
    }

    pub fn apply(&self) -> Result<()> {
        self.run(&["get"])?;
        self.run(&["apply", "-auto-approve", "-input=false"])
    }

    /// The gates that have opened.
    pub fn gates(&self) -> Result<Vec<Gate>> {
        let gate = |resource: &Value| {
            let saved = &resource["instances"][0]["attributes"];
            Some(Gate {
                name: resource["name"].as_str()?.to_owned(),
                evidence: saved["evidence"].as_str()?.to_owned(),
                waited_seconds: saved["waited_seconds"].as_f64()?,
            })
        };
        Ok(self.resources()?.iter().filter_map(gate).collect())
    }

    /// Destroys what was made, and only then deletes the folder.
    pub fn remove(self, interrupt: &Interrupt) -> Result<()> {
        let was_interrupted = interrupt.is_cancelled();
        let mut destroyed = self.destroy();
        // The first Ctrl-C asks for this very removal, but Terraform stops on it.
        if destroyed.is_err() && !was_interrupted && interrupt.is_cancelled() {
            destroyed = self.destroy();
        }
        destroyed.with_context(|| {
            format!(
                "resources are left in the account. Remove them with:\n  AWS_REGION={} TF_CLI_CONFIG_FILE={:?} {:?} -chdir={:?} destroy\n",
                self.region,
                self.folder.join("cli.tfrc"),
                self.terraform,
                self.folder.join(WORK),
            )
        })?;
        Ok(std::fs::remove_dir_all(&self.folder)?)
    }

    fn destroy(&self) -> Result<()> {
        if self.resources()?.is_empty() {
            return Ok(());
        }
        self.run(&["destroy", "-auto-approve", "-input=false"])
    }

    fn resources(&self) -> Result<Vec<Value>> {
        let state: Value = match std::fs::read(self.folder.join(WORK).join("terraform.tfstate")) {
            Err(error) if error.kind() == ErrorKind::NotFound => Value::Null,
            Ok(bytes) if bytes.is_empty() => Value::Null,
            read => serde_json::from_slice(&read?).context("the state is not JSON")?,
        };
        let resources = state["resources"].as_array().into_iter().flatten();
        Ok(resources.filter(|resource| resource["mode"] == "managed").cloned().collect())
    }

    /// Terraform stays in this process group, so that Ctrl-C reaches it.
    fn run(&self, arguments: &[&str]) -> Result<()> {
        let mut command = self.command();
        let output = command.args(arguments).arg("-no-color").stdin(Stdio::null()).output();
        let output = output.context("cannot start Terraform")?;
        ensure!(
            output.status.success(),
            "`terraform {}` ended with {}\n{}",
            arguments[0],
            output.status,
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(())
    }

    fn command(&self) -> Command {
        let mut command = (self.launch)(&self.terraform);
        // These could add arguments, or point Terraform at the user's own state.
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("TF_")) {
                command.env_remove(name);
            }
        }
        command
            .current_dir(self.folder.join(WORK))
            .env("TF_CLI_CONFIG_FILE", self.folder.join("cli.tfrc"))
            .env("CHECKPOINT_DISABLE", "1")
            .env("AWS_REGION", self.region);
        command
    }
}
