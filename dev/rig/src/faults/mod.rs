//! Seeded fault runs: whatever goes wrong, a gate ends on time, stays within its budget of
//! calls, and opens only on what it observed.

mod arrival;
mod oracle;
mod rule;
mod story;

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, bail};

use crate::seeded::for_seeds;

#[derive(clap::Args)]
pub struct Arguments {
    /// How many runs
    #[arg(long, default_value_t = 1_000_000)]
    runs: u64,
    /// Replay this one run, and print every call
    #[arg(long)]
    seed: Option<u64>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let Some(seed) = arguments.seed else {
        let endings = check(0..arguments.runs)?;
        endings.iter().for_each(|(ending, count)| println!("{count:>8} {ending}"));
        return Ok(());
    };
    let story = story::tell(seed);
    story.scene.calls.iter().for_each(|call| println!("{call:?}"));
    println!("{:#?}\n{:#?}", story.spec, story.report);
    check(seed..seed + 1).map(drop)
}

/// How many runs ended in each way, or the first that broke a rule.
pub fn check(seeds: Range<u64>) -> Result<BTreeMap<String, u64>> {
    const CHUNK: u64 = 1000;
    let mut endings = BTreeMap::new();
    for first in seeds.clone().step_by(CHUNK as usize) {
        let judge = |seed| {
            let judged = std::panic::catch_unwind(|| {
                let story = story::tell(seed);
                oracle::judge(&story).map(|()| {
                    story.report.result.map_or_else(
                        |failure| format!("{:?}", failure.kind),
                        |evidence| format!("Open, {}", evidence.name()),
                    )
                })
            });
            (seed, judged.unwrap_or_else(|_| Err("it panicked".to_owned())))
        };
        for (seed, judged) in for_seeds(first..seeds.end.min(first + CHUNK), judge) {
            match judged {
                Ok(ending) => *endings.entry(ending).or_default() += 1,
                Err(why) => {
                    bail!("seed {seed}: {why}\nReplay it with: cargo xtask faults --seed {seed}")
                }
            }
        }
    }
    Ok(endings)
}
