//! Durations as users write and read them.

use std::time::Duration;

use jiff::SignedDuration;

/// Reads `30s`, `2m`, `1h30m`, `1.5m`, or a bare number as seconds.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let text = text.trim();
    if text.len() > 64
        || !text.starts_with(|c: char| c.is_ascii_digit())
        || text.contains([':', ','])
    {
        return None;
    }
    let unit = if text.bytes().all(|b| b.is_ascii_digit() || b == b'.') { "s" } else { "" };
    let duration: SignedDuration = format!("{}{unit}", text.to_ascii_lowercase()).parse().ok()?;
    duration.try_into().ok()
}

/// Writes a duration to a tenth of a second, in a form that [`parse_duration`] reads.
pub fn show_duration(duration: Duration) -> String {
    let tenths = (duration.as_millis() + 50) / 100;
    let part =
        |count: u128, unit: char| if count == 0 { String::new() } else { format!("{count}{unit}") };
    let seconds = match (tenths % 600 / 10, tenths % 10) {
        (0, 0) if tenths > 0 => String::new(),
        (whole, 0) => format!("{whole}s"),
        (whole, tenth) => format!("{whole}.{tenth}s"),
    };
    part(tenths / 36_000, 'h') + &part(tenths / 600 % 60, 'm') + &seconds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_people_write_them() {
        for (text, millis) in [
            ("30s", 30_000),
            ("2m", 120_000),
            ("5M", 300_000),
            ("1h30m", 5_400_000),
            ("1.5m", 90_000),
            ("45", 45_000),
            ("0.5", 500),
            (" 2 minutes ", 120_000),
            ("0s", 0),
        ] {
            let duration = Duration::from_millis(millis);
            assert_eq!(
                (parse_duration(text), parse_duration(&show_duration(duration))),
                (Some(duration), Some(duration)),
                "{text}"
            );
        }
        for text in [
            "",
            "soon",
            "-5s",
            "5s ago",
            "1,5m",
            "1:30",
            "1d",
            "5 months",
            "1e3",
            "99999999999999999999h",
        ] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }
}
