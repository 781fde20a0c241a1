//! Draws a gate, a history of its role and a stream of faults from one seed, and runs it.

use std::time::Duration;

use fastrand::Rng;
use iamready::policy::{Document, Principal};
use iamready::readiness::{ArrivalCheck, Evidence, Fault, Mode, Network, Permission, Spec};
use iamready::wording::Report;
use iamready_sim::{Kms, Lag, World};

use crate::seeded::{
    CALL_TIME, CONTROL, LOOKUP, Mishap, Mishaps, Scene, gate, grant, is_iam, trust,
};

pub const ACTION: &str = "ec2:DescribeSubnets";

pub struct Story {
    pub spec: Spec,
    pub report: Report,
    pub scene: Scene,
    /// Nothing went wrong and nothing was asked that cannot be had, so the gate must open.
    pub is_calm: bool,
}

pub fn tell(seed: u64) -> Story {
    let mut rng = Rng::with_seed(seed);
    let is_calm = rng.u8(..8) == 0;
    let mut world = World::new(seed, Lag::None);
    if rng.bool() {
        world.create_role(Duration::ZERO, "app", &trust(rng.bool()));
        world.set_lag(Lag::Fixed(Duration::from_millis(rng.u64(..12_000))));
        world.delete_role(Duration::ZERO, "app");
    } else {
        world.set_lag(Lag::Fixed(Duration::from_millis(rng.u64(..12_000))));
    }
    let admits_deployer = rng.u8(..3) > 0;
    let mut now = Duration::from_millis(if rng.bool() { 0 } else { rng.u64(..6000) });
    let mut spec = spec(&mut rng, admits_deployer);
    spec.role_unique_id =
        Some(world.create_role(now, "app", &trust(admits_deployer)).id).filter(|_| rng.bool());
    now += Duration::from_millis(if rng.bool() { 0 } else { rng.u64(..6000) });
    world.put_inline_policy(now, "app", "app", &grant(ACTION));
    let mut scene = Scene::new(world);
    if !is_calm {
        spec.timeout = spec.settle + Duration::from_millis(rng.u64(500..50_000));
        disturb(&mut scene.world, now, &mut rng);
        scene.mishap = mishaps(rng.fork());
    }
    let (report, scene) = scene.wait(&spec, seed);
    Story { spec, report, scene, is_calm }
}

fn spec(rng: &mut Rng, admits_deployer: bool) -> Spec {
    let mut spec = gate("app");
    spec.settle = Duration::from_secs([0, 0, 2, 8, 15][rng.usize(..5)]);
    spec.mode = [Mode::Auto, Mode::Auto, Mode::Auto, Mode::IamOnly, Mode::StsOnly]
        [rng.usize(..if admits_deployer { 5 } else { 4 })];
    if admits_deployer && spec.mode != Mode::IamOnly {
        spec.min_evidence = Evidence::ALL[rng.usize(..3)];
    }
    spec.arrival_check =
        [ArrivalCheck::Auto, ArrivalCheck::Auto, ArrivalCheck::Required, ArrivalCheck::Off]
            [rng.usize(..4)];
    if rng.u8(..6) == 0 {
        spec.regions = ["eu-west-1", "us-east-2"].map(str::to_owned).into();
    }
    let mut names = |one_in: u8| spec.mode != Mode::StsOnly && rng.u8(..one_in) == 0;
    if names(6) || spec.min_evidence == Evidence::Exercised {
        spec.permissions.push(Permission {
            action: ACTION.to_owned(),
            resources: vec!["*".to_owned()],
            context: Default::default(),
        });
    }
    if names(4) {
        spec.inline_policy_names.insert("app".to_owned());
    }
    if names(5) {
        spec.policy_documents.extend(Document::parse(&grant(ACTION)));
    }
    if names(2) && !admits_deployer {
        spec.trusted_services.extend(Principal::service("ecs-tasks"));
    }
    spec
}

/// Stale reads, flapping hosts, a KMS that misleads, and the role deleted, made anew or edited in mid-wait.
fn disturb(world: &mut World, mut now: Duration, rng: &mut Rng) {
    if rng.u8(..3) == 0 {
        world.set_stale_reads(Duration::from_millis(rng.u64(..8000)), rng.f64());
    }
    if rng.u8(..3) == 0 {
        world.set_flapping(rng.f64() * 0.3, Duration::from_millis(rng.u64(..10_000)));
    }
    match rng.u8(..12) {
        0 => world.set_kms(Kms::DeniesTheCaller),
        1 => world.set_kms(Kms::AcceptsAnyPrincipal),
        2 => world.set_kms(Kms::RefusesEveryPrincipal),
        3 => world.set_kms(Kms::Silent),
        4 | 5 => world.set_kms_lag(Lag::Fixed(Duration::from_millis(rng.u64(..90_000)))),
        6 => world.set_memory(Duration::from_secs(30)),
        _ => {}
    }
    for _ in 0..rng.u8(..3) {
        now += Duration::from_millis(rng.u64(..15_000));
        match rng.u8(..5) {
            0 => return world.delete_role(now, "app"),
            1 => {
                world.delete_role(now, "app");
                world.create_role(now, "app", &trust(rng.bool()));
            }
            2 => world.set_trust(now, "app", &trust(rng.bool())),
            3 => world.put_inline_policy(
                now,
                "app",
                "app",
                &grant(if rng.bool() { ACTION } else { "s3:GetObject" }),
            ),
            _ => world.put_inline_policy(now, "app", "other", &grant("s3:PutObject")),
        }
    }
}

/// Faults at random, and perhaps a spell in which one of them strikes all of IAM, STS or KMS.
fn mishaps(mut rng: Rng) -> Mishaps {
    let rate = [0.0, 0.02, 0.1, 0.4][rng.usize(..4)];
    let from = Duration::from_millis(if rng.bool() { 0 } else { rng.u64(..20_000) });
    let spell = (rng.u8(..3) == 0).then(|| {
        (
            from..from + Duration::from_millis(rng.u64(..60_000)),
            ["iam", "iam", "sts", "kms"][rng.usize(..4)],
            rng.u8(..7),
        )
    });
    Box::new(move |action, now| {
        let service = match action {
            CONTROL | LOOKUP => "kms",
            _ if is_iam(action) => "iam",
            _ => "sts",
        };
        let kind = match &spell {
            Some((span, struck, kind)) if span.contains(&now) && *struck == service => *kind,
            _ if rng.f64() >= rate => return None,
            _ if rng.u8(..100) == 0 => return Some(Mishap::Hang),
            _ => rng.u8(..6),
        };
        let refused = |status, code: &str| Fault::Refused {
            status,
            code: code.to_owned(),
            message: String::new(),
        };
        let network = |kind| Fault::Network {
            kind,
            url: "https://aws.invalid".to_owned(),
            detail: String::new(),
        };
        Some(match kind {
            0 => Mishap::Fail(CALL_TIME, refused(400, "Throttling")),
            1 => Mishap::Fail(CALL_TIME, refused(503, "ServiceUnavailable")),
            2 => Mishap::Fail(CALL_TIME, network(Network::Connection)),
            3 => Mishap::Fail(CALL_TIME, network(Network::Malformed)),
            4 => Mishap::Fail(Duration::from_secs(8), network(Network::Timeout)),
            5 => Mishap::Fail(CALL_TIME, refused(403, "ExpiredToken")),
            _ => Mishap::Fail(CALL_TIME, refused(403, "AccessDenied")),
        })
    })
}
