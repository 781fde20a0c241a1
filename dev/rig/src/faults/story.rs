//! Draws a gate, a history of its role and a stream of faults from one seed, and runs it.

use std::time::Duration;

use fastrand::Rng;
use iamready::readiness::{ArrivalCheck, Effort, FailureKind, Mode, Spec};
use iamready::wording::Report;
use iamready_sim::{Kms, Lag, World};

use super::gates::{self, ACTIONS};
use super::mishaps;
use crate::seeded::{Scene, grant, trust};

pub struct Story {
    pub spec: Spec,
    pub report: Report,
    pub scene: Scene,
    pub plot: Plot,
    /// When the role was written to, in order.
    pub writes: Vec<Duration>,
    /// How far behind a read of IAM can be.
    pub staleness: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plot {
    /// The role is right and nothing goes wrong.
    Calm,
    /// The role is right, and the faults are [`mishaps::bearable`].
    Rough,
    /// The role has one defect, which calls for this failure. The faults are bearable.
    Wrong(FailureKind),
    /// Anything goes, and the timeout may be short.
    Wild,
}

pub fn tell(seed: u64) -> Story {
    let rng = &mut Rng::with_seed(seed);
    let plot = match rng.u8(..8) {
        0 => Plot::Calm,
        1..=3 => Plot::Rough,
        4 => {
            Plot::Wrong(if rng.bool() { FailureKind::Contradicted } else { FailureKind::TimedOut })
        }
        _ => Plot::Wild,
    };
    let admits_deployer = rng.u8(..3) > 0;
    let mut spec = gates::draw(rng, admits_deployer);
    // One look is owed a definite answer only once the role has reached every host.
    let is_at_rest = spec.effort == Effort::LOOK && plot != Plot::Wild;
    let mut world = World::new(seed, Lag::None);
    let pause =
        |rng: &mut Rng| if is_at_rest || rng.bool() { Duration::ZERO } else { up_to(6, rng) };
    if !is_at_rest {
        let had_namesake = rng.bool() && !matches!(plot, Plot::Wrong(_));
        if had_namesake {
            world.create_role(Duration::ZERO, "app", &trust(rng.bool()));
        }
        world.set_lag(Lag::Fixed(up_to(12, rng)));
        if had_namesake {
            world.delete_role(Duration::ZERO, "app");
        }
    }
    let mut now = pause(rng);
    let role = world.create_role(now, "app", &trust(admits_deployer));
    spec.role_unique_id = spec.role_unique_id.and(Some(role.id));
    let (mut writes, mut staleness) = (vec![Duration::ZERO, now], Duration::ZERO);
    now += pause(rng);
    writes.push(now);
    gates::furnish(&mut world, now, &spec);
    let mut scene = Scene::new(world);
    match plot {
        Plot::Calm => {}
        Plot::Rough => {
            if !is_at_rest {
                staleness =
                    waver(&mut scene.world, spec.arrival_check != ArrivalCheck::Required, rng);
            }
            scene.mishap = mishaps::bearable(rng.fork(), spec.effort == Effort::WAIT, true);
        }
        Plot::Wrong(kind) => {
            spec.timeout = Duration::from_secs(120);
            spec.mode = if spec.mode == Mode::StsOnly { Mode::Auto } else { spec.mode };
            gates::spoil(&mut spec, kind, rng);
            scene.mishap = mishaps::bearable(rng.fork(), spec.effort == Effort::WAIT, false);
        }
        Plot::Wild => {
            spec.timeout = spec.settle + Duration::from_millis(rng.u64(500..50_000));
            staleness = waver(&mut scene.world, true, rng);
            writes.extend(meddle(&mut scene.world, now, &spec, rng));
            scene.mishap = mishaps::wild(rng.fork());
        }
    }
    let (report, scene) = scene.wait(&spec, seed);
    Story { spec, report, scene, plot, writes, staleness }
}

fn up_to(seconds: u64, rng: &mut Rng) -> Duration {
    Duration::from_millis(rng.u64(..seconds * 1000))
}

/// Stale reads, flapping hosts, and a KMS that is slow or, if `may_mislead`, of no use. It says
/// how stale a read can be.
fn waver(world: &mut World, may_mislead: bool, rng: &mut Rng) -> Duration {
    let staleness = if rng.u8(..3) == 0 { up_to(8, rng) } else { Duration::ZERO };
    world.set_stale_reads(staleness, rng.f64());
    if rng.u8(..3) == 0 {
        world.set_flapping(rng.f64() * 0.3, up_to(10, rng));
    }
    match rng.u8(if may_mislead { 0 } else { 4 }..12) {
        0 => world.set_kms(Kms::DeniesTheCaller),
        1 => world.set_kms(Kms::AcceptsAnyPrincipal),
        2 => world.set_kms(Kms::RefusesEveryPrincipal),
        3 => world.set_kms(Kms::Silent),
        4 | 5 => world.set_kms_lag(Lag::Fixed(up_to(90, rng))),
        6 => world.set_memory(Duration::from_secs(30)),
        _ => {}
    }
    staleness
}

/// The role is deleted, made anew or edited in mid-wait, at the times that this gives.
fn meddle(world: &mut World, mut now: Duration, spec: &Spec, rng: &mut Rng) -> Vec<Duration> {
    let (mut attached, mut writes) = (spec.policy_arns.first(), Vec::new());
    for _ in 0..rng.u8(..3) {
        now += up_to(15, rng);
        writes.push(now);
        match rng.u8(..7) {
            0 => {
                world.delete_role(now, "app");
                break;
            }
            1 => {
                world.delete_role(now, "app");
                world.create_role(now, "app", &trust(rng.bool()));
                attached = None;
            }
            2 => world.set_trust(now, "app", &trust(rng.bool())),
            3 => {
                let action = if rng.bool() { ACTIONS[0] } else { "s3:GetObject" };
                world.put_inline_policy(now, "app", "app", &grant(action));
            }
            4 => attached.take().into_iter().for_each(|arn| world.detach_policy(now, "app", arn)),
            5 => {
                world.put_inline_policy(now, "app", "app", &grant(ACTIONS[0]));
                world.delete_inline_policy(now, "app", "app");
                now += up_to(15, rng);
                writes.push(now);
                world.put_inline_policy(now, "app", "app", &grant(ACTIONS[0]));
            }
            _ => world.put_inline_policy(now, "app", "other", &grant("s3:PutObject")),
        }
    }
    writes
}
