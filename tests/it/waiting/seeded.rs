//! Rules that must hold over many seeds.

use xtask::bench::waiting::{self, Row};

#[test]
fn on_the_lag_model_under_a_thousandth_of_first_calls_fail() {
    let ways: [waiting::Way; 4] = [
        ("exercised", waiting::exercised),
        ("new", |seed| waiting::assumable(seed, false)),
        ("recreated", |seed| waiting::assumable(seed, true)),
        ("with a policy", waiting::with_policy),
    ];
    for way in &ways {
        let row = Row::measure(way, 0..1000);
        println!("{}: {:.3}% failed", row.name, row.failed_percent());
        assert!(row.failed_percent() < 0.1, "{}: {}%", row.name, row.failed_percent());
    }
}

#[test]
fn a_service_only_role_is_never_assumed() {
    let row = Row::measure(&("service-only", |seed| waiting::service_only(seed, None)), 0..1000);
    assert!(
        row.runs.iter().all(|run| run.assumes == 0.0 && run.iam_calls <= 12.0 && !run.timed_out)
    );
}

#[test]
fn ten_thousand_fault_runs_break_no_rule() {
    let endings = xtask::faults::check(0..10_000).unwrap();
    for ending in [
        "Open, configured",
        "Open, assumed",
        "Open, exercised",
        "Contradicted",
        "TimedOut",
        "CannotCheck",
    ] {
        assert!(
            endings.get(ending).is_some_and(|count| *count > 10),
            "too few runs end as {ending}: {endings:?}"
        );
    }
}
