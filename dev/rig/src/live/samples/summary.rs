//! The figures that a run prints.

use std::time::Duration;

use super::ask::Source;
use super::record::Sample;
use super::watch::Seen;

/// Follows "Role 1 of 9".
pub fn line(sample: &Sample) -> String {
    let times = sample.seen.iter().map(|(source, seen)| match seen.first_accepted {
        Some(time) => format!("{} {:.1} s", source.title(), time.as_secs_f64()),
        None => format!("{} never", source.title()),
    });
    let late = if sample.is_late { ", asked late," } else { "" };
    format!("{late} was first accepted by {}", times.collect::<Vec<_>>().join(", "))
}

/// Delays come from the roles asked early alone: a late first call hides when a role arrived.
pub fn write(samples: &[Sample], late: Duration) -> String {
    let (asked_late, early): (Vec<&Sample>, Vec<&Sample>) =
        samples.iter().partition(|sample| sample.is_late);
    let sources = || Source::ALL.into_iter().filter(|source| !of(&early, *source).is_empty());

    let mut text = format!("Seconds after CreateRole. Roles asked early: {}\n", early.len());
    text += &format!("{:<20}{:>18}{:>18}\n", "", "First accepted", "Last refused");
    text += &row("", ["median", "p95", "median", "p95"].map(str::to_owned));
    for source in sources() {
        let seen = of(&early, source);
        let [first, last] = [first_accepted, last_refused].map(|time| {
            spread(seen.iter().map(|seen| time(seen)).collect(), |s| format!("{s:.1}"))
        });
        text += &row(source.title(), [first, last].concat());
    }
    for source in sources().filter(|source| matches!(source, Source::KmsByArn | Source::KmsById)) {
        let [first, last] = [first_accepted, last_refused].map(|time| gaps(&early, source, time));
        text += &row(&format!("{} - STS", source.title()), [first, last].concat());
    }
    text +=
        "In a difference, + means that KMS was later, and p95 is the size in either direction.\n";

    if !asked_late.is_empty() {
        text += &format!("\nRoles still refused at {:.1} s or later\n", late.as_secs_f64());
        text += &format!("{:<20}{:>18}{:>18}\n", "", "Asked early", "Asked late");
        for source in sources().filter(|source| *source != Source::Iam) {
            let [early, late] = [&early, &asked_late].map(|group| {
                let seen = of(group, source);
                let refused = seen.iter().filter(|seen| seen.last_refused >= Some(late));
                format!("{} of {}", refused.count(), seen.len())
            });
            text += &format!("{:<20}{early:>18}{late:>18}\n", source.title());
        }
        text += "A larger share among those asked early suggests that refusals are remembered.\n";
    }
    text
}

fn of<'a>(samples: &[&'a Sample], source: Source) -> Vec<&'a Seen> {
    samples.iter().filter_map(|sample| sample.of(source)).collect()
}

/// A time that was never reached is infinite, so that it still ranks above the others.
fn first_accepted(seen: &Seen) -> f64 {
    seen.first_accepted.map_or(f64::INFINITY, |time| time.as_secs_f64())
}

fn last_refused(seen: &Seen) -> f64 {
    if seen.is_settled {
        seen.last_refused.unwrap_or_default().as_secs_f64()
    } else {
        f64::INFINITY
    }
}

/// How far `source` was from STS, role by role: the median with its sign, and the p95 without.
fn gaps(samples: &[&Sample], source: Source, time: fn(&Seen) -> f64) -> [String; 2] {
    let gap = |sample: &&Sample| Some(time(sample.of(source)?) - time(sample.of(Source::Sts)?));
    // Where both were given up on, nothing is known of the gap.
    let gaps: Vec<f64> = samples.iter().filter_map(gap).filter(|gap| !gap.is_nan()).collect();
    let [_, size] = spread(gaps.iter().map(|gap| gap.abs()).collect(), |s| format!("{s:.1}"));
    let [median, _] = spread(gaps, |s| format!("{s:+.1}"));
    [median, size]
}

/// The median and the 95th percentile, by nearest rank.
fn spread(mut seconds: Vec<f64>, show: fn(f64) -> String) -> [String; 2] {
    seconds.sort_by(f64::total_cmp);
    [50, 95].map(|percent| {
        let rank = (seconds.len() * percent).div_ceil(100);
        match seconds.get(rank.saturating_sub(1)) {
            Some(value) if value.is_finite() => show(*value),
            _ => "gave up".to_owned(),
        }
    })
}

fn row(title: &str, cells: impl IntoIterator<Item = String>) -> String {
    let cells: Vec<String> = cells.into_iter().map(|cell| format!("{cell:>9}")).collect();
    format!("{title:<20}{}\n", cells.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Accepted at this second and refused until the one before; `None` is never accepted.
    fn seen(accepted: Option<u64>) -> Seen {
        Seen {
            first_accepted: accepted.map(Duration::from_secs),
            last_refused: Some(Duration::from_secs(accepted.map_or(300, |second| second - 1))),
            is_settled: accepted.is_some(),
            ..Seen::default()
        }
    }

    #[test]
    fn figures_rank_early_roles_and_keep_those_given_up_on() {
        let sample = |second: u64, is_late: bool| Sample {
            number: 1,
            is_late,
            seen: vec![
                (Source::Sts, seen(Some(second + 10))),
                (Source::KmsByArn, seen(Some(if second > 18 { 1 } else { second + 12 }))),
                (Source::KmsById, seen((second <= 18).then_some(second + 9))),
            ],
        };
        let mut samples: Vec<Sample> = (1..=20).map(|second| sample(second, false)).collect();
        samples.push(sample(99, true));
        let text = write(&samples, Duration::from_secs(25));
        let lines: Vec<String> = text
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
            .collect();
        let expected = [
            "STS 20.0 29.0 19.0 28.0",
            "KMS by id 19.0 gave up 18.0 gave up",
            "KMS by ARN - STS +2.0 28.0 +2.0 28.0",
            "KMS by id - STS -1.0 gave up -1.0 gave up",
            "STS 5 of 20 1 of 1",
            "KMS by ARN 5 of 20 0 of 1",
        ];
        for line in expected {
            assert!(lines.iter().any(|printed| printed == line), "no {line:?} in:\n{text}");
        }
    }
}
