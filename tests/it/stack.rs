//! One small stack, written once and run by any engine: an upstream value, a gate, and a
//! consumer that is replaced whenever the gate's `role_arn` or `role_name` is not as it was.

use std::process::Command;

use iamready::wording::Spelling;
use iamready_sim::Server;
use rig::engine::{Changes, Flavour, Output, Pulumi, PulumiVersion, Sandbox, Terraform};
use serde_json::{Value, json};
use xtask::names::TERRAFORM_SOURCE;

use crate::support::sandbox;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Terraform,
    Tofu,
    OldestPulumi,
    CurrentPulumi,
}

impl From<PulumiVersion> for Engine {
    fn from(version: PulumiVersion) -> Self {
        match version {
            PulumiVersion::Oldest => Self::OldestPulumi,
            PulumiVersion::Current => Self::CurrentPulumi,
        }
    }
}

pub enum Stack {
    Terraform(Terraform),
    Pulumi(Pulumi),
}

/// Attributes are in Terraform's spelling. The text `UPSTREAM` stands for the upstream value.
#[derive(Clone, Default)]
pub struct Program {
    pub provider: Value,
    /// With null there is no gate, and the consumer takes the role directly.
    pub gate: Value,
    /// The value, and a trigger. Changing either makes the value unknown until it is applied.
    pub upstream: Option<(String, &'static str)>,
    /// The gate's resource options, in Pulumi.
    pub options: Value,
}

impl Program {
    pub fn of(gate: Value) -> Self {
        Self { gate, ..Self::default() }
    }
}

impl Stack {
    pub fn new(engine: Engine, server: &Server) -> Self {
        Self::inside(engine, sandbox(server))
    }

    pub fn inside(engine: Engine, sandbox: Sandbox) -> Self {
        let (flavour, version) = match engine {
            Engine::Terraform => (Some(Flavour::Terraform), PulumiVersion::Current),
            Engine::Tofu => (Some(Flavour::Tofu), PulumiVersion::Current),
            Engine::OldestPulumi => (None, PulumiVersion::Oldest),
            Engine::CurrentPulumi => (None, PulumiVersion::Current),
        };
        if let Some(flavour) = flavour {
            return Self::Terraform(Terraform::new(flavour.program().unwrap(), sandbox).unwrap());
        }
        let pulumi = Pulumi::new(version, sandbox).unwrap();
        pulumi.write_program(&json!({})).unwrap();
        pulumi.init().unwrap();
        Self::Pulumi(pulumi)
    }

    pub fn is_pulumi(&self) -> bool {
        matches!(self, Self::Pulumi(_))
    }

    /// An attribute as this engine's users spell it.
    pub fn spell(&self, attribute: &str) -> String {
        if self.is_pulumi() { Spelling::Pulumi } else { Spelling::Terraform }.bare(attribute)
    }

    pub fn sandbox(&mut self) -> &mut Sandbox {
        match self {
            Self::Terraform(terraform) => &mut terraform.sandbox,
            Self::Pulumi(pulumi) => &mut pulumi.sandbox,
        }
    }

    pub fn write(&self, program: &Program) -> &Self {
        match self {
            Self::Terraform(t) => {
                t.sandbox.write("work/main.tf.json", for_terraform(program)).map(drop)
            }
            Self::Pulumi(p) => p.write_program(&for_pulumi(program)),
        }
        .unwrap();
        self
    }

    pub fn command(&self, terraform: &[&str], pulumi: &[&str]) -> Command {
        match self {
            Self::Terraform(engine) => engine.command(terraform),
            Self::Pulumi(engine) => engine.command(pulumi),
        }
    }

    pub fn run(&self, terraform: &[&str], pulumi: &[&str]) -> Output {
        Output::of(&mut self.command(terraform, pulumi)).unwrap()
    }

    pub fn up_command(&self) -> Command {
        self.command(&["apply", "-auto-approve"], &["up", "--yes", "--skip-preview"])
    }

    pub fn try_up(&self) -> Output {
        Output::of(&mut self.up_command()).unwrap()
    }

    #[track_caller]
    pub fn up(&self) -> Output {
        self.try_up().ok().unwrap()
    }

    pub fn preview(&self) -> Output {
        self.run(&["plan"], &["preview"])
    }

    #[track_caller]
    pub fn refresh(&self) {
        let terraform = ["apply", "-refresh-only", "-auto-approve"];
        self.run(&terraform, &["refresh", "--yes", "--skip-preview"]).ok().unwrap();
    }

    #[track_caller]
    pub fn refresh_and_destroy(&self) {
        self.refresh();
        self.run(&["destroy", "-auto-approve"], &["destroy", "--yes", "--skip-preview"])
            .ok()
            .unwrap();
    }

    /// Asserts what a plan would do to `upstream`, `gate` and `consumer`.
    #[track_caller]
    pub fn assert_plans(&self, expected: &[(&str, &str)]) {
        let changes = match self {
            Self::Terraform(terraform) => terraform.changes(),
            Self::Pulumi(pulumi) => pulumi.changes(),
        };
        let by_name = changes
            .unwrap()
            .into_iter()
            .map(|(address, action)| (address.rsplit('.').next().unwrap().to_owned(), action));
        let changes: Changes = by_name
            .filter(|(name, _)| ["upstream", "gate", "consumer"].contains(&name.as_str()))
            .collect();
        assert_eq!(
            changes,
            expected.iter().map(|(name, action)| (name.to_string(), action.to_string())).collect()
        );
    }

    /// One of the gate's saved attributes, or null.
    pub fn gate(&self, attribute: &str) -> Value {
        match self {
            Self::Terraform(t) => {
                t.attributes("iamready_role_readiness.gate").unwrap()[attribute].clone()
            }
            Self::Pulumi(p) => {
                p.resource("gate").unwrap()["outputs"][self.spell(attribute)].clone()
            }
        }
    }

    /// It changes whenever the consumer is replaced.
    pub fn consumer_id(&self) -> Value {
        match self {
            Self::Terraform(t) => t.attributes("terraform_data.consumer").unwrap()["id"].clone(),
            Self::Pulumi(p) => p.resource("consumer").unwrap()["id"].clone(),
        }
    }

    pub fn state(&self) -> Value {
        match self {
            Self::Terraform(terraform) => terraform.state().unwrap(),
            Self::Pulumi(pulumi) => pulumi.state().unwrap(),
        }
    }
}

fn consumed(program: &Program, through_gate: &str) -> String {
    if program.gate.is_null() {
        format!("{} app", crate::support::ROLE_ARN)
    } else {
        through_gate.to_owned()
    }
}

fn for_terraform(program: &Program) -> String {
    let role = consumed(
        program,
        "${iamready_role_readiness.gate.role_arn} ${iamready_role_readiness.gate.role_name}",
    );
    let mut config = json!({
        "terraform": {"required_providers": {"iamready": {"source": TERRAFORM_SOURCE}}},
        "provider": {"iamready": if program.provider.is_null() { json!({}) } else { program.provider.clone() }},
        "resource": {"terraform_data": {"consumer": {"triggers_replace": role}}},
    });
    if !program.gate.is_null() {
        config["resource"]["iamready_role_readiness"] = json!({"gate": program.gate});
    }
    if let Some((input, trigger)) = &program.upstream {
        config["resource"]["terraform_data"]["upstream"] =
            json!({"input": input, "triggers_replace": trigger});
    }
    format!("{config:#}").replace("UPSTREAM", "${terraform_data.upstream.output}")
}

fn for_pulumi(program: &Program) -> Value {
    let consumer = json!({"type": "standin:Value", "properties": {"input": consumed(program, "${gate.roleArn} ${gate.roleName}")}});
    let mut resources = json!({"consumer": consumer});
    if !program.gate.is_null() {
        resources["gate"] = json!({"type": "iamready:RoleReadiness", "properties": camel_case(&program.gate), "options": {}});
        if !program.options.is_null() {
            resources["gate"]["options"] = program.options.clone();
        }
    }
    if !program.provider.is_null() {
        resources["checker"] = json!({"type": "pulumi:providers:iamready", "properties": camel_case(&program.provider)});
        resources["gate"]["options"]["provider"] = "${checker}".into();
    }
    if let Some((input, trigger)) = &program.upstream {
        resources["upstream"] =
            json!({"type": "standin:Value", "properties": {"input": input, "trigger": trigger}});
    }
    serde_json::from_str(&resources.to_string().replace("UPSTREAM", "${upstream.output}")).unwrap()
}

fn camel_case(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (Spelling::Pulumi.bare(key), camel_case(value)))
            .collect(),
        Value::Array(items) => items.iter().map(camel_case).collect(),
        scalar => scalar.clone(),
    }
}
