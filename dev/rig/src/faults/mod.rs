//! Seeded fault runs: whatever goes wrong, a gate ends on time, stays within its budget of
//! calls, and opens only on what it observed. A right role opens despite bearable faults.

mod arrival;
mod claims;
mod gates;
pub mod mishaps;
mod oracle;
mod rule;
mod story;
mod trials;
mod truth;

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, ensure};
use xtask::progress::step;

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
        let title = format!("Judging {} runs", arguments.runs);
        let endings = step(&title, "about 10 minutes a million", || check(0..arguments.runs))?;
        endings.iter().for_each(|(ending, count)| println!("{count:>8} {ending}"));
        return Ok(());
    };
    let story = story::tell(seed);
    story.scene.calls.iter().for_each(|call| println!("{call:?}"));
    println!("{:?}\n{:#?}\n{:#?}", story.plot, story.spec, story.report);
    check(seed..seed + 1).map(drop)
}

/// How many runs ended in each way, or else which broke a rule.
pub fn check(seeds: Range<u64>) -> Result<BTreeMap<String, u64>> {
    const CHUNK: u64 = 1000;
    let mut endings = BTreeMap::new();
    let mut broken = BTreeMap::<String, Vec<u64>>::new();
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
                Err(why) => broken.entry(why).or_default().push(seed),
            }
        }
    }
    let line = |(why, seeds): (&String, &Vec<u64>)| {
        format!("{why}: {} runs, such as seeds {:?}\n", seeds.len(), &seeds[..seeds.len().min(5)])
    };
    let lines: String = broken.iter().map(line).collect();
    ensure!(broken.is_empty(), "{lines}Replay one with: cargo xtask faults --seed N");
    Ok(endings)
}
