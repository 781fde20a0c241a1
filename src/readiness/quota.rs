//! How fast the gates of one provider may call each service together.

use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Quota {
    /// Calls a second.
    pub rate: f64,
    /// How many more may go at once after a quiet spell.
    pub burst: u32,
}

impl Quota {
    /// IAM is reported to allow 10 to 20 calls a second per account.
    pub const IAM: Self = Self { rate: 16.0, burst: 4 };
    /// STS is reported to allow 600 per region.
    pub const STS: Self = Self { rate: 200.0, burst: 20 };
    /// For the arrival check. KMS allows 100. This confirms gates as fast as IAM's rate settles them;
    /// at less they would queue until each needed another round.
    pub const ARRIVAL: Self = Self { rate: 70.0, burst: 8 };

    /// For the probes of one service in one region. Production draws on the same quota, so each is
    /// at most half of the lowest default quota among the calls that are probed.
    pub fn of_probes(service: &str) -> Self {
        let (rate, burst) = match service {
            // An unfiltered `Describe` call has a bucket of 50, which refills by 10 a second.
            "ec2" => (5.0, 25),
            // `DescribeLogStreams` is allowed 25. ECR publishes no figure for `DescribeImages`.
            "logs" | "ecr" => (10.0, 8),
            // Parameter Store allows 40 at its standard throughput.
            "ssm" => (20.0, 8),
            // The rest allow 600 or more.
            _ => (50.0, 20),
        };
        Self { rate, burst }
    }

    /// The slowest that throttling can make it.
    pub fn floor(self) -> f64 {
        (self.rate / 8.0).max(2.0)
    }

    /// How long so many calls take, if nothing else is using the quota.
    pub fn time_for(self, calls: u32) -> Duration {
        Duration::from_secs_f64(f64::from(calls.saturating_sub(self.burst)) / self.rate)
    }
}
