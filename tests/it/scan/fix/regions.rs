//! The `regions` of a new gate.

use super::super::project::{ARN, POLICY, Project, ROLE, block, call, resource};
use super::AWS;

fn cluster(name: &str, lines: &str) -> String {
    resource(&format!("aws_eks_cluster.{name}"), &format!("{lines}\nrole_arn = {ARN}"))
}

#[test]
fn a_consumers_own_region_becomes_the_gates() {
    let east = block("provider \"aws\"", "alias  = \"east\"\nregion = \"us-east-1\"");
    let cases = [
        (&["region = \"us-west-2\""][..], "[\"us-west-2\"]"),
        (&["region = var.region"], "compact([var.region])"),
        (&["region = \"${var.region}\""], "compact([\"${var.region}\"])"),
        (&["count = 2\nregion = \"us-west-2\""], "[\"us-west-2\"]"),
        (
            &["count = var.copy == null ? 0 : 1\nregion = var.copy.region"],
            "compact([for index in range(var.copy == null ? 0 : 1) : var.copy.region])",
        ),
        (&["region = \"us-west-2\"", "name = \"a\""], "[\"us-west-2\", \"eu-west-1\"]"),
        (&["provider = aws.east", "name = \"a\""], "[\"us-east-1\", \"eu-west-1\"]"),
        (
            &["for_each = var.all\nregion = each.value.region"],
            "compact([for key, value in var.all : value.region])",
        ),
        (
            &["count = 2\nregion = var.all[count.index]"],
            "compact([for index in range(2) : var.all[index]])",
        ),
    ];
    for (consumers, regions) in cases {
        let consumers = ["a", "b"].iter().zip(consumers).map(|(name, lines)| cluster(name, lines));
        Project::new(&[AWS, &east, ROLE, POLICY, &String::from_iter(consumers)])
            .fixed()
            .has("main.tf", &format!("regions  = {regions}\n"));
    }
}

#[test]
fn a_region_that_the_gate_cannot_check_means_order_alone() {
    let endpoint = block("provider \"aws\"", "endpoints {\n  sts = var.url\n}");
    Project::new(&[&endpoint, ROLE, POLICY, &cluster("a", "region = var.region")])
        .ordered("unclear-provider", "main.tf:resource \"aws_eks_cluster\"");

    let login =
        block("variable \"login\"", "ephemeral = true") + &block("locals", "at = var.login.at");
    let consumers = cluster("a", "region = \"us-west-2\"") + &cluster("b", "name = \"b\"");
    Project::new(&[
        &login,
        &block("provider \"aws\"", "region = local.at"),
        ROLE,
        POLICY,
        &consumers,
    ])
    .ordered("unclear-provider", "main.tf:resource \"aws_eks_cluster\"");

    let inner = cluster("a", "region = var.region").replace(ARN, "var.arn");
    let with = |region: &str| {
        let call = call("app", "./app", &format!("arn = {ARN}\nregion = {region}"));
        Project::new(&[AWS, "variable \"far\" {}\n", ROLE, POLICY, &call])
            .with("app/main.tf", &["variable \"arn\" {}\nvariable \"region\" {}\n", &inner])
    };
    with("var.far").ordered("unclear-provider", "app/main.tf:resource");
    with("\"us-west-2\"").fixed().has("main.tf", "regions  = [\"us-west-2\"]");
    assert!(!with("null").fixed().read("main.tf").contains("regions"));
}
