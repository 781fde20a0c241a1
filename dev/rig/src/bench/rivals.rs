//! The other ways of waiting for a role with no policy. Each poll gets a new connection, which
//! is generous to them.

use std::time::Duration;

use iamready_sim::{ACCESS_KEY, ACCOUNT, AssumeRequest, World};

use super::runs::{Sample, Way, world};
use crate::engine::REGION;
use crate::seeded::CALL_TIME;

/// Above the model's longest lag, so it ends no run.
const GIVE_UP: Duration = Duration::from_secs(600);
const SECOND: Duration = Duration::from_secs(1);

#[rustfmt::skip]
pub const WAYS: [Way; 9] = [
    ("sleep 3 s",            |seed| sleep(seed, 3)),
    ("sleep 10 s",           |seed| sleep(seed, 10)),
    ("sleep 15 s",           |seed| sleep(seed, 15)),
    ("sleep 60 s",           |seed| sleep(seed, 60)),
    ("sleep 180 s",          |seed| sleep(seed, 180)),
    ("poll to first success", |seed| in_a_row(seed, 1, 0)),
    ("4 in a row",           |seed| in_a_row(seed, 4, 0)),
    ("5 in a row, then 5 s", |seed| in_a_row(seed, 5, 5)),
    ("24 in bursts of 4",    bursts),
];

fn sleep(seed: u64, seconds: u32) -> Sample {
    Sample::opened(&mut world(seed, true, false).0, SECOND * seconds)
}

/// One call a second until this many succeed in a row, and then a sleep.
fn in_a_row(seed: u64, needed: u32, then: u32) -> Sample {
    let (mut poller, mut run) = (Poller::new(seed), 0);
    while run < needed && poller.now < GIVE_UP {
        run = if poller.ask(1) { run + 1 } else { 0 };
        poller.now += SECOND * if run < needed { 1 } else { then };
    }
    poller.open()
}

/// Single calls while denied, then bursts of 4 spread over 8% of the time elapsed. It is the
/// gate's rule in its plainest form, with no IAM reads and no use of the sessions.
fn bursts(seed: u64) -> Sample {
    let (mut poller, mut run) = (Poller::new(seed), 0);
    while run < 24 && poller.now < GIVE_UP {
        let size = if run == 0 { 1 } else { (24 - run).min(4) };
        run = if poller.ask(size) { run + size } else { 0 };
        poller.now += match run {
            0 => poller.now.mul_f64(0.08).max(SECOND),
            24 => Duration::ZERO,
            _ => poller.now.mul_f64(0.08 / 6.0),
        };
    }
    poller.open()
}

struct Poller {
    world: World,
    now: Duration,
    calls: u32,
    denied: u32,
}

impl Poller {
    fn new(seed: u64) -> Self {
        Self { world: world(seed, true, false).0, now: Duration::ZERO, calls: 0, denied: 0 }
    }

    /// Whether all of this many calls at once succeed.
    fn ask(&mut self, calls: u32) -> bool {
        let request = AssumeRequest {
            role_arn: format!("arn:aws:iam::{ACCOUNT}:role/app"),
            session_name: "poll".to_owned(),
            ..AssumeRequest::default()
        };
        let before = self.denied;
        for _ in 0..calls {
            let host = self.world.pick_host(REGION);
            self.denied +=
                u32::from(self.world.assume_role(self.now, host, ACCESS_KEY, &request).is_err());
        }
        self.calls += calls;
        self.now += CALL_TIME;
        self.denied == before
    }

    fn open(mut self) -> Sample {
        Sample {
            assumes: self.calls.into(),
            denied: self.denied.into(),
            ..Sample::opened(&mut self.world, self.now)
        }
    }
}
