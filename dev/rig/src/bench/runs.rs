//! What every way of waiting starts from, and how its runs are counted.

use std::ops::Range;
use std::time::Duration;

use iamready::readiness::Spec;
use iamready_sim::{Lag, World};

use crate::engine::REGION;
use crate::seeded::{for_seeds, gate, grant, trust};

/// What the role's policy grants.
pub(super) const ACTION: &str = "ec2:DescribeSubnets";

/// One run of one way of waiting.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    /// The share of hosts still behind at opening.
    pub failed: f64,
    pub waited: f64,
    /// Opening time minus when the last host had everything.
    pub late: f64,
    pub assumes: f64,
    /// Calls to KMS, its two controls aside.
    pub lookups: f64,
    /// Refusals of the role, by STS, a probed service or KMS.
    pub denied: f64,
    /// Calls made with trial sessions.
    pub uses: f64,
    /// For each gate.
    pub iam_calls: f64,
    pub timed_out: bool,
}

pub struct Row {
    pub name: &'static str,
    pub runs: Vec<Sample>,
}

pub type Way = (&'static str, fn(u64) -> Sample);

impl Row {
    pub fn measure((name, way): &Way, seeds: Range<u64>) -> Self {
        Self { name, runs: for_seeds(seeds, way) }
    }

    pub fn mean(&self, of: impl Fn(&Sample) -> f64) -> f64 {
        self.runs.iter().map(of).sum::<f64>() / self.runs.len() as f64
    }

    /// How many runs ended before the last host had everything.
    pub fn early(&self) -> usize {
        self.runs.iter().filter(|run| run.failed > 0.0).count()
    }

    pub fn failed_percent(&self) -> f64 {
        100.0 * self.mean(|run| run.failed)
    }
}

impl Sample {
    /// Judges an opening at `now` by what the hosts had of the role `app`.
    pub(super) fn opened(world: &mut World, now: Duration) -> Self {
        let late = now.as_secs_f64() - world.settled_at(REGION, "app").as_secs_f64();
        Self {
            failed: world.share_behind(now, REGION, "app"),
            waited: now.as_secs_f64(),
            late,
            ..Self::default()
        }
    }
}

/// A world in which the role `app`, and perhaps its policy, were written at time zero.
pub(super) fn world(seed: u64, admits_deployer: bool, has_policy: bool) -> (World, Spec) {
    let (mut world, mut spec) = (World::new(seed, Lag::Model), gate("app"));
    spec.role_unique_id =
        Some(world.create_role(Duration::ZERO, "app", &trust(admits_deployer)).id);
    if has_policy {
        world.put_inline_policy(Duration::ZERO, "app", "app", &grant(ACTION));
        spec.inline_policy_names.insert("app".to_owned());
    }
    (world, spec)
}
