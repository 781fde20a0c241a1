//! The figures on the performance page.

mod chart;
pub mod limits;
mod rivals;
pub mod runs;
mod scale;
mod startup;
pub mod waiting;

use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_enum, default_value = "waiting")]
    what: What,
    /// How many runs of each way of waiting
    #[arg(long, default_value_t = waiting::SEEDS)]
    seeds: u64,
    /// Use other seeds than those that are reported, and leave the chart alone
    #[arg(long)]
    tune: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum What {
    /// Every way of waiting, on the lag model in virtual time; redraws the chart
    Waiting,
    /// Many gates in one apply against a throttling IAM, on a release build
    Scale,
    /// Launch time and memory beside terraform-provider-time, on a release build
    Startup,
    /// Time and memory as policy documents grow to their limits, on a release build
    Limits,
}

pub fn run(arguments: Arguments) -> Result<()> {
    match arguments.what {
        What::Waiting => waiting::run(arguments.seeds, arguments.tune),
        What::Limits => limits::run(&xtask::dist::release_binary()?),
        What::Scale => scale::run(&xtask::dist::release_binary()?),
        What::Startup => startup::run(&xtask::dist::release_binary()?),
    }
}

/// The value below which this share of them lie.
fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values
        .get((values.len().saturating_sub(1) as f64 * share).round() as usize)
        .copied()
        .unwrap_or(f64::NAN)
}

/// A process's peak resident memory in MiB. Linux only.
fn peak_memory(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib: f64 = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?
        .trim()
        .strip_suffix(" kB")?
        .parse()
        .ok()?;
    Some(kib / 1024.0)
}
