//! Code that is right draws no finding, however it comes to mention a role.

use super::project::*;

const BYPASSED: &str = "gate-bypassed aws_iam_role.app: aws_eks_access_entry.app";

fn gated(more: &str) -> Project {
    Project::new(&[ROLE, POLICY, GATE, &cluster(GATED_ARN), more])
}

#[test]
fn a_consumers_gates_are_judged_together() {
    let outputs = block("output \"arn\"", &format!("value = {GATED_ARN}"))
        + &block("output \"name\"", "value = aws_iam_role.app.name");
    let root = call("iam", "./iam", "")
        + &resource("aws_iam_role_policy.more", "role = module.iam.name")
        + &resource(
            "iamready_role_readiness.outer",
            "role_arn = module.iam.arn\npolicies = [aws_iam_role_policy.more]",
        );
    let with = |user: &str| {
        Project::new(&[&root, user]).with("iam/main.tf", &[ROLE, POLICY, GATE, &outputs])
    };
    with(&cluster("iamready_role_readiness.outer.role_arn")).finds(&[]);
    with("").finds(&[]);
    with(&cluster("module.iam.arn"))
        .finds(&["gate-misses-policy module.iam.aws_iam_role.app: < aws_iam_role_policy.more"]);

    let second = resource("aws_iam_role_policy.second", "role = aws_iam_role.app.id")
        + &GATE.replace("\"app\"", "\"second\"").replace("policy.app", "policy.second");
    let behind_both =
        cluster(&format!("{GATED_ARN}\ndepends_on = [iamready_role_readiness.second]"));
    check(&[ROLE, POLICY, GATE, &second, &behind_both], &[]);
}

#[test]
fn an_arn_names_a_role_only_in_the_roles_own_account() {
    let entry = |account: &str, name: &str| {
        let arn = format!("principal_arn = \"arn:aws:iam::{account}:role/{name}\"");
        resource("aws_eks_access_entry.app", &arn)
    };
    let known = block("provider \"aws\"", "allowed_account_ids = [\"111122223333\"]");
    let assumed = block(
        "provider \"aws\"",
        "assume_role {\nrole_arn = \"arn:aws:iam::${var.id}:role/ci\"\n}",
    ) + &block(
        "provider \"iamready\"",
        "assume_role {\nrole_arn = \"arn:aws:iam::${var.id}:role/ci\"\n}",
    );
    let context =
        "variable \"id\" {}\nvariable \"other\" {}\ndata \"aws_caller_identity\" \"me\" {}\n";
    let cases = [
        ("", "999999999999", false),
        ("", "${var.id}", false),
        ("", "${data.aws_caller_identity.me.account_id}", true),
        (&known, "999999999999", false),
        (&known, "111122223333", true),
        (&assumed, "${var.id}", true),
        (&assumed, "${var.other}", false),
    ];
    for (provider, account, is_own) in cases {
        for name in ["app", "${aws_iam_role.app.name}"] {
            println!("{provider} {account} {name}");
            let project = gated(&[context, provider, &entry(account, name)].concat());
            project.finds(&[BYPASSED][..usize::from(is_own)]);
        }
    }
    let elsewhere = "role_arn = \"arn:aws:iam::999999999999:role/app\"";
    let gate = resource("iamready_role_readiness.other", elsewhere);
    check(&[ROLE, &gate, &cluster(ARN)], &[]);
    check(&[&known, ROLE, POLICY, &resource("aws_eks_cluster.app", elsewhere)], &[]);
}

#[test]
fn a_value_that_is_made_from_a_role_is_not_the_role() {
    let values = [
        "\"arn:aws:iam::${split(\":\", aws_iam_role.app.arn)[4]}:role/other\"",
        "format(\"arn:aws:iam::%s:role/other\", element(split(\":\", aws_iam_role.app.arn), 4))",
        "\"${aws_iam_role.app.arn}-other\"",
        "replace(aws_iam_role.app.arn, \"app\", \"other\")",
    ];
    for value in values {
        println!("{value}");
        gated(&resource("aws_lambda_function.app", &format!("role = {value}"))).finds(&[]);
        let through = block("locals", &format!("arn = {value}"))
            + &resource("aws_lambda_function.app", "role = local.arn");
        gated(&through).finds(&[]);
    }
}

#[test]
fn a_policy_may_take_its_roles_name_out_of_the_arn() {
    let policy = resource("aws_iam_role_policy.app", &format!("role = split(\"/\", {ARN})[1]"));
    check(&[ROLE, &policy, &cluster(ARN)], &[UNORDERED]);
}

#[test]
fn a_mention_beside_a_role_is_no_use_of_the_role() {
    for mention in ["jsonencode({ a = aws_iam_role.app.name })", "aws_iam_role.app.name", ARN] {
        let target = format!("target {{\nrole_arn = var.other\ninput = {mention}\n}}");
        gated(&resource("aws_scheduler_schedule.app", &target)).finds(&[]);
    }
    for text in [format!("yamlencode({{ a = {ARN} }})"), format!("\"a: ${{{ARN}}}\\n\"")] {
        gated(&resource("acme_manifest.app", &format!("body = {text}"))).finds(&[]);
    }
}

#[test]
fn two_orders_that_are_a_cycle_together_are_not_demanded() {
    let side = |own: &str, other: &str, given: &str| {
        let policy =
            format!("role = aws_iam_role.{own}.id\npolicy = aws_lambda_function.{other}.arn");
        resource(&format!("aws_iam_role.{own}"), "")
            + &resource(&format!("aws_iam_role_policy.{own}"), &policy)
            + &resource(
                &format!("aws_lambda_function.{own}"),
                &format!("role = {given}\nvpc_config {{\nsubnet_ids = [\"a\"]\n}}"),
            )
    };
    let plain = side("a", "b", "aws_iam_role.a.arn") + &side("b", "a", "aws_iam_role.b.arn");
    check(&[&plain], &[]);
    let logs = resource("aws_iam_role_policy.logs", "role = aws_iam_role.a.id");
    check(
        &[&plain, &logs],
        &["unordered aws_iam_role.a: aws_lambda_function.a < aws_iam_role_policy.logs"],
    );

    let gated = |own: &str, other| {
        resource(&format!("iamready_role_readiness.{own}"), &format!("role = aws_iam_role.{own}"))
            + &side(own, other, &format!("iamready_role_readiness.{own}.role_arn"))
    };
    check(&[&gated("a", "b"), &gated("b", "a")], &[]);

    // The policy of `a` needs its own function, so it is no reason to let `b` go.
    let one_way = side("a", "a", "aws_iam_role.a.arn")
        .replace(".a.arn\n}", ".a.arn\ndepends_on = [aws_lambda_function.b]\n}")
        + &side("b", "a", "aws_iam_role.b.arn");
    let found = [
        "policy-too-late aws_iam_role.a: aws_lambda_function.a < aws_iam_role_policy.a",
        "unordered aws_iam_role.b: aws_lambda_function.b < aws_iam_role_policy.b",
    ];
    check(&[&one_way], &found);
}

#[test]
fn a_gate_that_spells_out_its_policy_waits_for_it_and_is_only_warned_of() {
    let arn = "\"arn:aws:iam::aws:policy/ReadOnlyAccess\"";
    let attachment = resource(
        "aws_iam_role_policy_attachment.app",
        &format!("role = aws_iam_role.app.name\npolicy_arn = {arn}"),
    );
    let inline = resource("aws_iam_role_policy.app", "role = aws_iam_role.app.id\nname = \"read\"");
    let cases = [
        (&attachment, format!("policy_arns = [{arn}]"), "warning"),
        (&attachment, format!("policies = [{{ policy_arn = {arn} }}]"), "warning"),
        (&attachment, format!("policy_arns = [{}]", arn.replace("Read", "View")), "error"),
        (&inline, "inline_policy_names = [\"read\"]".to_owned(), "warning"),
    ];
    for (policy, line, severity) in cases {
        let found = Project::new(&[ROLE, policy, &gate_with(&line), &cluster(GATED_ARN)]).finding();
        assert_eq!(
            [&found["rule"], &found["severity"]],
            ["gate-misses-policy", severity],
            "{line}"
        );
        let says_it_opens = found["message"].as_str().unwrap().contains("can open before");
        assert_eq!(says_it_opens, severity == "error", "{found}");
    }
}

#[test]
fn an_exclusive_list_that_grants_nothing_of_its_own_need_not_be_waited_for() {
    let attached = "role = aws_iam_role.app.id\npolicy_arn = \"arn:aws:iam::aws:policy/A\"";
    let attached = resource("aws_iam_role_policy_attachment.a", attached);
    let gate = gate_with("policies = [aws_iam_role_policy.app, aws_iam_role_policy_attachment.a]");
    let count = |kind: &str, list: &str| {
        let body = format!("role_name = aws_iam_role.app.name\n{list}");
        let list = resource(&format!("aws_iam_role_{kind}_exclusive.app"), &body);
        let parts = [ROLE, POLICY, &attached, &list, &gate, &cluster(GATED_ARN)];
        Project::new(&parts).report().findings.len()
    };
    assert_eq!(count("policies", "policy_names = [aws_iam_role_policy.app.name]"), 0);
    let own = ["", "aws_iam_role_policy_attachment.a.policy_arn", "\"arn:aws:iam::aws:policy/A\""];
    let of_arns = |arns| count("policy_attachments", &format!("policy_arns = [{arns}]"));
    assert_eq!(own.map(of_arns), [0; 3]);
    assert_eq!(of_arns("\"arn:aws:iam::aws:policy/B\""), 1);
}

#[test]
fn a_consumer_of_one_instance_does_not_need_the_policy_of_another() {
    let gate = |name: &str, body| resource(&format!("iamready_role_readiness.{name}"), body);
    let of_b = "role = aws_iam_role.app[\"b\"]\npolicies = [aws_iam_role_policy.b]\n\
                depends_on = [iamready_role_readiness.all]";
    let parts = [
        resource("aws_iam_role.app", "for_each = toset([\"a\", \"b\"])"),
        resource("aws_iam_role_policy.b", "role = aws_iam_role.app[\"b\"].id"),
        gate("all", "for_each = aws_iam_role.app\nrole = each.value"),
        gate("b", of_b),
        resource("aws_eks_cluster.b", "role_arn = iamready_role_readiness.b.role_arn"),
        cluster("iamready_role_readiness.all[\"a\"].role_arn"),
    ];
    check(&[&parts.concat()], &[]);
}
