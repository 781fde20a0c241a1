//! The edits that lose nothing pass with no warning, and only a repair asks IAM in its plan.

use super::*;
use crate::terraform_examples::example::changes;

under!([; terraform: rig::engine::Flavour::Terraform, tofu: rig::engine::Flavour::Tofu]
    under_the_setting_they_pass_and_only_a_repair_asks_iam,
    the_setting_counts_until_a_run_without_it_has_been_saved,
);

const READ_ONLY: &str = "arn:aws:iam::aws:policy/ReadOnlyAccess";

fn under_the_setting_they_pass_and_only_a_repair_asks_iam(flavour: Flavour) {
    let (counted, keyed) = (|arns| wiring().counted(arns), |arns| wiring().keyed(arns));
    let one = |label, arn| wiring().attachment(label, arn);
    let inline = |naming, document| wiring().inline("ROLE", naming, document);
    let moved = one("ROLE", "local.a")
        .moved(&format!("{ATTACHMENT}.ROLE_old"), &format!("{ATTACHMENT}.ROLE"));
    let another_role = Wiring { role_suffix: "-2".to_owned(), ..counted("local.a, local.b") };
    let granting = |document: usize| {
        let later = format!(
            "resource \"terraform_data\" \"ROLE_later\" {{ input = local.documents[{document}] }}"
        );
        inline(FIXED, "terraform_data.ROLE_later.output").with(&later)
    };
    let triggered = |version| {
        let document = "terraform_data.ROLE_upstream.output == \"x\" ? local.documents[0] : \"\"";
        inline(FIXED, document).upstream(version)
    };
    #[rustfmt::skip]
    let edits = [
        ("appended", counted("local.a"), counted("local.a, local.b"), 2),
        ("popped", counted("local.a, local.b"), counted("local.a"), 1),
        ("keyed", keyed("local.a, local.b"), keyed("local.c, local.b, local.a"), 3),
        ("unkeyed", keyed("local.a, local.b"), keyed("local.b"), 1),
        ("owning", keyed("local.a"), keyed("local.a").managed(FIXED, 1, 0), 2),
        ("changed", one("ROLE", "local.a"), one("ROLE", "local.b"), 1),
        ("edited", inline(FIXED, FIRST), inline(FIXED, "local.documents[1]"), 1),
        ("versioned", wiring().managed(FIXED, 1, 0), wiring().managed(FIXED, 1, 1), 1),
        ("described", wiring().managed(PREFIXED, 1, 0), wiring().managed(PREFIXED, 2, 0), 1),
        ("prefixed", inline(PREFIXED, FIRST), inline(PREFIXED, FIRST), 1),
        ("moved", one("ROLE_old", "local.a"), moved, 1),
        ("drifted", counted("local.a, local.b"), counted("local.a, local.b"), 2),
        ("remade", counted("local.a, local.b"), another_role, 2),
        ("granting", granting(0), granting(1), 1),
        ("unchanged", triggered(1), triggered(2), 1),
    ];
    let example = account(flavour);
    write(&example, edits.iter().map(|(role, before, ..)| (*role, before)));
    example.apply_without_warning(&[]);
    example.server.world(|world, now| world.detach_policy(now, "drifted", READ_ONLY));
    write(&example, edits.iter().map(|(role, _, after, _)| (*role, after)));

    example.server.clear_calls();
    let planned =
        example.plan_without_warning(&["-out=saved", "-replace=aws_iam_role_policy.prefixed"]);
    assert_eq!(Vec::from_iter(roles_asked_about(&example)), ["drifted"]);
    for role in ["granting", "unchanged"] {
        assert_eq!(planned[&format!("iamready_role_readiness.{role}")], "update");
    }
    example.apply_without_warning(&["saved"]);
    for (role, _, after, count) in &edits {
        assert_eq!(
            policies(&example, &format!("{role}{}", after.role_suffix)).len(),
            *count,
            "{role}"
        );
    }
    let waited = roles_asked_about(&example);
    assert!(waited.contains("granting") && !waited.contains("unchanged"), "{waited:?}");
    assert_eq!(example.engine.changes().unwrap(), changes(&[]));
}

fn the_setting_counts_until_a_run_without_it_has_been_saved(flavour: Flavour) {
    let example = account(flavour);
    let deploy = |label, lacks_the_setting| {
        let wiring = wiring().attachment(label, "local.a").inline("ROLE", FIXED, FIRST);
        write(&example, [("app", &Wiring { lacks_the_setting, ..wiring })]);
    };
    deploy("old", true);
    example.apply(&[]);
    // The gate has no change in the run that brings the setting, nor in the one that removes it.
    deploy("old", false);
    assert_eq!(example.apply(&[]), changes(&[]));
    deploy("new", true);
    let refusal = &refusals(&apply(&example, &[]))["app"];
    assert!(refusal.contains("was set on `terraform_data.app` until this edit"), "{refusal}");
    deploy("old", true);
    assert_eq!(example.apply(&[]), changes(&[]));

    let replaced =
        ["-replace=aws_iam_role_policy.app", "-replace=aws_iam_role_policy_attachment.old"];
    example.apply_without_warning(&replaced);
    assert_eq!(policies(&example, "app"), ["ReadOnlyAccess", "app"]);
}
