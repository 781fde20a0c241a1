//! More gates at once than the provider's rates can serve, in virtual time.

use std::time::Duration;

use iamready::policy::Document;
use iamready::readiness::Spec;
use iamready::wording::Report;
use iamready_sim::{Lag, World};

use crate::seeded::{Scene, gate, grant, trust};

/// How many gates, and how many inline documents each names.
pub const CROWDS: [(usize, usize); 4] = [(1000, 0), (500, 4), (400, 7), (200, 20)];

/// An account with no lag, whose IAM throttles above 20 calls a second.
pub fn scene() -> Scene {
    let mut world = World::new(1, Lag::None);
    world.set_iam_rate(Some(20.0));
    Scene::new(world)
}

/// Makes a service-only role with this many inline policies, and a gate that names their documents.
pub fn add_gate(scene: &mut Scene, name: &str, documents: usize) -> Spec {
    let mut spec = gate(&scene.world.create_role(Duration::ZERO, name, &trust(false)).name);
    for index in 0..documents {
        let text = grant(&format!("s3:Action{index}"));
        scene.world.put_inline_policy(Duration::ZERO, name, &format!("p{index}"), &text);
        spec.policy_documents.extend(Document::parse(&text));
    }
    spec
}

pub fn wait(gates: usize, documents: usize) -> Vec<Report> {
    let mut scene = scene();
    let add = |index| add_gate(&mut scene, &format!("app{index}"), documents);
    let specs: Vec<Spec> = (0..gates).map(add).collect();
    scene.wait_all(&specs, 1).0
}

/// How many such gates 16 calls a second can serve in the default `timeout`. Each makes two rounds
/// of three calls and one for each document.
pub fn fit(documents: usize) -> usize {
    16 * 300 / (2 * (3 + documents))
}

/// How many opened with KMS's confirmation.
pub fn confirmed(reports: &[Report]) -> usize {
    reports.iter().filter(|report| report.result.is_ok() && !report.arrived_in.is_empty()).count()
}

pub(super) fn print() {
    println!(
        "\n| Gates | Documents each | Fit | Opened | Confirmed by KMS |\n|---|---|---|---|---|"
    );
    for (gates, documents) in CROWDS {
        let reports = wait(gates, documents);
        let opened = reports.iter().filter(|report| report.result.is_ok()).count();
        let (fit, confirmed) = (fit(documents), confirmed(&reports));
        println!("| {gates} | {documents} | {fit} | {opened} | {confirmed} |");
    }
}
