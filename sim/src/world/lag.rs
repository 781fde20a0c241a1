//! How long each host of each region takes to see a write.

use std::time::Duration;

use fastrand::Rng;

pub(crate) const HOSTS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lag {
    None,
    /// Host 0 of every region takes exactly this long to see a role; the others take less.
    Fixed(Duration),
    /// Around 8 s in 94% of draws, 15 to 60 s in 5% and 60 to 240 s in 1%.
    Model,
}

/// One of a region's hosts, as reached by a connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Host {
    pub(super) region: usize,
    pub(super) index: usize,
}

/// Which of a host's two delays a write takes.
#[derive(Debug, Clone, Copy)]
pub(super) enum Pace {
    Role,
    Policy,
}

/// When a write was made, and under which lag.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stamp {
    pub at: Duration,
    era: usize,
    pace: Pace,
}

/// A point from which to look at history.
#[derive(Debug, Clone, Copy)]
pub(crate) struct View {
    /// `None` shows nothing at all.
    pub(super) at: Option<Duration>,
    /// `None` is IAM itself, which has no lag.
    pub(super) host: Option<Host>,
}

impl View {
    pub(crate) fn current(now: Duration) -> View {
        View { at: Some(now), host: None }
    }

    /// What a host shows when it does not flap.
    pub(crate) fn steady(now: Duration, host: Host) -> View {
        View { at: Some(now), host: Some(host) }
    }
}

/// Every lag that a world has had. An era lasts from one `set_lag` to the next.
#[derive(Debug, Clone)]
pub(super) struct Lags {
    seed: u64,
    eras: Vec<(Lag, Duration)>,
    regions: Vec<Region>,
}

#[derive(Debug, Clone)]
struct Region {
    name: String,
    /// By era, then host, then pace.
    delays: Vec<[[Duration; 2]; HOSTS]>,
}

impl Lags {
    pub fn new(seed: u64, lag: Lag) -> Lags {
        let mut lags = Lags { seed, eras: Vec::new(), regions: Vec::new() };
        lags.begin_era(lag);
        lags
    }

    pub fn begin_era(&mut self, lag: Lag) {
        let era = self.eras.len();
        let length = match lag {
            Lag::None => Duration::ZERO,
            Lag::Fixed(length) => length,
            Lag::Model => draw_lag(&mut stream(self.seed, era, "the lag")),
        };
        self.eras.push((lag, length));
        for region in &mut self.regions {
            region.delays.push(draw_hosts(stream(self.seed, era, &region.name), lag, length));
        }
    }

    pub fn length(&self) -> Duration {
        self.eras[self.eras.len() - 1].1
    }

    pub fn stamp(&self, at: Duration, pace: Pace) -> Stamp {
        Stamp { at, era: self.eras.len() - 1, pace }
    }

    pub fn host(&mut self, name: &str, index: usize) -> Host {
        let region =
            self.regions.iter().position(|region| region.name == name).unwrap_or_else(|| {
                let eras = self.eras.iter().enumerate();
                let delays = eras
                    .map(|(era, &(lag, length))| {
                        draw_hosts(stream(self.seed, era, name), lag, length)
                    })
                    .collect();
                self.regions.push(Region { name: name.to_owned(), delays });
                self.regions.len() - 1
            });
        Host { region, index }
    }

    pub fn region_name(&self, host: Host) -> &str {
        &self.regions[host.region].name
    }

    pub fn arrival(&self, stamp: Stamp, host: Host) -> Duration {
        stamp.at.saturating_add(
            self.regions[host.region].delays[stamp.era][host.index][stamp.pace as usize],
        )
    }

    pub fn shows(&self, view: View, stamp: Stamp) -> bool {
        match (view.at, view.host) {
            (None, _) => false,
            (Some(at), None) => stamp.at <= at,
            (Some(at), Some(host)) => self.arrival(stamp, host) <= at,
        }
    }
}

/// Each purpose has its own stream, so that ground truth does not depend on which calls were made
/// or on the order in which regions were first used.
pub(super) fn stream(seed: u64, era: usize, purpose: &str) -> Rng {
    let mut state = Rng::with_seed(seed).u64(..) ^ era as u64;
    for byte in purpose.bytes() {
        state = (state.rotate_left(23) ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    Rng::with_seed(Rng::with_seed(state).u64(..))
}

fn draw_lag(rng: &mut Rng) -> Duration {
    let seconds = match rng.u8(..100) {
        0 => 60.0 + 180.0 * rng.f64(),
        1..=5 => 15.0 + 45.0 * rng.f64(),
        _ => {
            // Box and Muller's transform.
            let radius = (-2.0 * (1.0 - rng.f64()).ln()).sqrt();
            let normal = radius * (std::f64::consts::TAU * rng.f64()).cos();
            8.0 * (0.3 * normal).exp()
        }
    };
    Duration::from_secs_f64(seconds)
}

fn draw_hosts(mut rng: Rng, lag: Lag, length: Duration) -> [[Duration; 2]; HOSTS] {
    std::array::from_fn(|index| {
        let role = match lag {
            Lag::None => return [Duration::ZERO; 2],
            Lag::Fixed(_) if index == 0 => length,
            _ => length.mul_f64(0.6 + 0.4 * rng.f64()),
        };
        [role, role.saturating_add(Duration::from_secs_f64(2.0 * rng.f64()))]
    })
}
