//! What the benchmark scans: one function for each way in which an input can grow.

use serde_json::{Value, json};

/// A module with two roles, their policies, an ECS service and a function. It has three findings.
const MODULE: [(&str, &str); FILES_IN_A_MODULE] = [
    ("ecs.tf", include_str!("module/ecs.tf")),
    ("iam.tf", include_str!("module/iam.tf")),
    ("lambda.tf", include_str!("module/lambda.tf")),
    ("outputs.tf", include_str!("module/outputs.tf")),
    ("variables.tf", include_str!("module/variables.tf")),
];
pub const FILES_IN_A_MODULE: usize = 5;

const ROLE: &str = "resource \"aws_iam_role\" \"app\" {}\n";

pub struct Input {
    pub files: Vec<(String, String)>,
    /// What to give to `scan`.
    pub path: &'static str,
    pub findings: usize,
}

pub fn side_by_side(modules: usize) -> Input {
    called_from_the_root(modules, |_| "null".to_owned())
}

/// Each module waits for the one before it.
pub fn chained(modules: usize) -> Input {
    called_from_the_root(modules, |n| match n.checked_sub(1) {
        Some(last) => format!("module.m{last}.url"),
        None => "null".to_owned(),
    })
}

/// Each call has a copy of the module to itself, so that no file is parsed once for many.
fn called_from_the_root(modules: usize, upstream: fn(usize) -> String) -> Input {
    let (mut files, mut root) = (Vec::new(), String::new());
    for n in 0..modules {
        files.extend(MODULE.map(|(name, text)| (format!("m{n}/{name}"), text.to_owned())));
        root += &format!(
            "module \"m{n}\" {{\n  source = \"./m{n}\"\n  name = \"m{n}\"\n  upstream = {}\n  \
             subnets = [\"subnet-1\"]\n}}\n",
            upstream(n)
        );
    }
    files.push(("main.tf".to_owned(), root));
    Input { files, path: ".", findings: 3 * modules }
}

/// Each module has a race of its own, and passes its role to the next, which has a consumer of it.
pub fn nested(depth: usize) -> Input {
    const BODY: &str = r#"
variable "outer" {}
resource "aws_iam_role_policy" "app" { role = aws_iam_role.app.id }
resource "aws_eks_cluster" "own" { role_arn = aws_iam_role.app.arn }
resource "aws_codepipeline" "outer" { role_arn = var.outer }
"#;
    let module = |n: usize| {
        let call = format!(
            "module \"next\" {{\n  source = \"../m{}\"\n  outer = aws_iam_role.app.arn\n}}\n",
            n + 1
        );
        (format!("m{n}/main.tf"), [ROLE, BODY, if n < depth { &call } else { "" }].concat())
    };
    Input { files: (1..=depth).map(module).collect(), path: ".", findings: depth }
}

/// One role has 20 policies, which is IAM's limit for managed ones, and any number of consumers.
pub fn shared_role(functions: usize) -> Input {
    let policy = |n| {
        format!(
            "resource \"aws_iam_role_policy_attachment\" \"p{n}\" {{\n  role = aws_iam_role.app.name\n}}\n"
        )
    };
    let function = |n| {
        let text = format!(
            "resource \"aws_lambda_function\" \"f{n}\" {{\n  role = aws_iam_role.app.arn\n  \
             vpc_config {{\n    subnet_ids = [\"subnet-1\"]\n  }}\n}}\n"
        );
        (format!("f{n}.tf"), text)
    };
    let role = ("main.tf".to_owned(), ROLE.to_owned() + &(0..20).map(policy).collect::<String>());
    Input { files: (0..functions).map(function).chain([role]).collect(), path: ".", findings: 1 }
}

/// Each service has a role, a policy and a task definition.
pub fn stack_export(services: usize) -> Input {
    let tokens = [
        ("aws:iam/role:Role", None),
        ("aws:iam/rolePolicy:RolePolicy", Some(("role", 0))),
        ("aws:ecs/taskDefinition:TaskDefinition", Some(("taskRoleArn", 0))),
        ("aws:ecs/service:Service", Some(("taskDefinition", 2))),
    ];
    let states = |n: usize| {
        let urn = |token| format!("urn:pulumi:dev::shop::{token}::s{n}");
        tokens.map(|(token, from)| {
            let from = from.into_iter().map(|(input, of): (_, usize)| (input, [urn(tokens[of].0)].to_vec()));
            let values = json!({"name": format!("s{n}"), "tags": {"team": "shop", "stage": "dev"}});
            json!({
                "urn": urn(token), "type": token, "custom": true, "inputs": values, "outputs": values,
                "propertyDependencies": from.collect::<Value>(),
                "sourcePosition": format!("project:///index.ts#{},1", n + 1),
            })
        })
    };
    let resources: Value = (0..services).flat_map(states).collect();
    let export = format!("{:#}", json!({"version": 3, "deployment": {"resources": resources}}));
    Input {
        files: vec![("stack.json".to_owned(), export)],
        path: "stack.json",
        findings: 2 * services,
    }
}
