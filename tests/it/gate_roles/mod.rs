//! `gateRoles()` and `gate_roles()`, from the generated SDKs as a user installs them.
#![cfg(unix)]

/// Calls each function with each engine and each language. The first needs no `--full`.
macro_rules! in_both_languages {
    ($($names:tt)*) => {
        under!([
            oldest_python: $crate::gate_roles::OLDEST_PYTHON;
            oldest_typescript: $crate::gate_roles::OLDEST_TYPESCRIPT,
            current_python: $crate::gate_roles::CURRENT_PYTHON,
            current_typescript: $crate::gate_roles::CURRENT_TYPESCRIPT
        ] $($names)*);
    };
}

/// The same, for `--full` only.
macro_rules! slowly_in_both_languages {
    ($($names:tt)*) => {
        under!([
            ;
            oldest_python: $crate::gate_roles::OLDEST_PYTHON,
            oldest_typescript: $crate::gate_roles::OLDEST_TYPESCRIPT,
            current_python: $crate::gate_roles::CURRENT_PYTHON,
            current_typescript: $crate::gate_roles::CURRENT_TYPESCRIPT
        ] $($names)*);
    };
}

mod awsx;
mod deploys;
mod seeded;
mod shipping;
mod wirings;

use std::collections::{BTreeMap, BTreeSet};

use iamready_sim::Server;
use rig::engine::PulumiVersion::{self, Current, Oldest};
use rig::engine::{Language, Output, Program};
use serde_json::{Value, json};

use crate::support::*;

type Setup = (PulumiVersion, Language);

const OLDEST_PYTHON: Setup = (Oldest, Language::Python);
const OLDEST_TYPESCRIPT: Setup = (Oldest, Language::TypeScript);
const CURRENT_PYTHON: Setup = (Current, Language::Python);
const CURRENT_TYPESCRIPT: Setup = (Current, Language::TypeScript);
const INLINE_PYTHON: Setup = (Current, Language::InlinePython);

const PULL: &str = "arn:aws:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy";

fn program((version, language): Setup, server: &Server) -> Program {
    Program::new(version, language, sandbox(server)).unwrap()
}

/// The options of a `gateRoles` whose gates do not settle.
fn at_once() -> Value {
    json!({"settle": "0s"})
}

/// Its `settle` covers a role that lags by 2 s, and its policies, which may take 2 s more.
fn past_a_short_lag() -> Value {
    json!({"settle": "4s"})
}

fn resource(name: &str, kind: &str, props: Value) -> Value {
    json!({"name": name, "type": kind, "props": props})
}

fn with(mut resource: Value, key: &str, value: Value) -> Value {
    resource[key] = value;
    resource
}

fn role(name: &str, service: &str) -> Value {
    let props = json!({"name": name, "assumeRolePolicy": trusting_service(service)});
    resource(name, "aws.iam.Role", props)
}

fn inline_policy(name: &str, role: &str, on: &str) -> Value {
    let props = json!({"name": name, "role": role, "policy": allowing("s3:GetObject", on)});
    resource(name, "aws.iam.RolePolicy", props)
}

fn attachment(name: &str, role: &str, arn: &str) -> Value {
    resource(name, "aws.iam.RolePolicyAttachment", json!({"role": role, "policyArn": arn}))
}

fn app_runner(name: &str, role: &str) -> Value {
    let source = json!({"authenticationConfiguration": {"accessRoleArn": role}});
    let props = json!({"serviceName": name, "sourceConfiguration": source});
    resource(name, "aws.apprunner.Service", props)
}

fn task_definition(name: &str, role: &str) -> Value {
    let containers = json!([{"name": "app", "image": "app:1", "memory": 512}]).to_string();
    let props =
        json!({"family": name, "containerDefinitions": containers, "executionRoleArn": role});
    resource(name, "aws:ecs/taskDefinition:TaskDefinition", props)
}

fn ecs_service(name: &str, definition: &str) -> Value {
    resource(name, "aws:ecs/service:Service", json!({"name": name, "taskDefinition": definition}))
}

/// What `pulumi preview --json --show-sames` printed.
struct Preview(Output);

impl Preview {
    #[track_caller]
    fn of(program: &Program) -> Self {
        Self(program.run(&["preview", "--json", "--show-sames"]).unwrap().ok().unwrap())
    }

    fn steps(&self) -> Vec<Value> {
        self.0.json().unwrap()["steps"].as_array().unwrap().clone()
    }

    /// Each step that changes something, but for those of providers, as `operation Type::name`.
    fn changes(&self) -> BTreeSet<String> {
        let change = |step: &Value| {
            let (operation, urn) = (step["op"].as_str()?, step["urn"].as_str()?);
            let kind = urn.split("::").nth(2)?.rsplit(':').next()?;
            let is_change = operation != "same" && !urn.contains("pulumi:providers:");
            is_change.then(|| format!("{operation} {kind}::{}", name_of(urn)))
        };
        self.steps().iter().filter_map(change).collect()
    }

    /// For each `ReadyRole`, the other resources that it waits for, and those that wait for it.
    fn gates(&self) -> BTreeMap<String, [BTreeSet<String>; 2]> {
        let states: Vec<Value> = self.steps().iter().map(|step| step["newState"].clone()).collect();
        let urn = |state: &Value| state["urn"].as_str().unwrap().to_owned();
        let before = |state: &Value| -> Vec<String> {
            let by_input = state["propertyDependencies"].as_object().into_iter().flatten();
            let lists = by_input.map(|(_, urns)| urns).chain([&state["dependencies"]]);
            let urns = lists.filter_map(Value::as_array).flatten().filter_map(Value::as_str);
            urns.map(str::to_owned).collect()
        };
        let gate = |state: &Value| {
            let own = urn(state);
            let name = name_of(&own);
            let waiting = states.iter().filter(|each| before(each).contains(&own)).map(urn);
            let others = |urns: Vec<String>| {
                urns.iter().map(|urn| name_of(urn)).filter(|each| *each != name).collect()
            };
            (name.clone(), [others(before(state)), others(waiting.collect())])
        };
        let gates = states.iter().filter(|state| state["type"] == "iamready:index:ReadyRole");
        gates.map(gate).collect()
    }

    /// What `scan` finds in it.
    fn findings(&self) -> Vec<iamready::scan::Finding> {
        let options = iamready::scan::Options::default();
        let report = iamready::scan::scan_pulumi("preview", self.0.stdout.as_bytes(), &options);
        report.findings
    }
}

fn name_of(urn: &str) -> String {
    urn.rsplit("::").next().unwrap().to_owned()
}

/// A gate's name, what it waits for, and what waits for it.
#[track_caller]
fn assert_gates(preview: &Preview, expected: &[(&str, &str, &str)]) {
    let names = |text: &str| text.split_whitespace().map(str::to_owned).collect();
    let gate =
        |(name, before, after): &(&str, _, _)| ((*name).to_owned(), [*before, *after].map(names));
    assert_eq!(preview.gates(), expected.iter().map(gate).collect());
}

/// For each service or task that has started, whether its roles were ready.
fn started(server: &Server) -> BTreeMap<String, bool> {
    server.events().into_iter().filter_map(|event| Some((event.name, event.ready?))).collect()
}

#[track_caller]
fn assert_all_ready(server: &Server, names: &str) {
    assert_eq!(started(server), names.split(' ').map(|name| (name.to_owned(), true)).collect());
}
