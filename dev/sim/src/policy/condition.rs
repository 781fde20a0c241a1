//! One operator and key of a statement's `Condition` block.

use std::cmp::Ordering;
use std::net::IpAddr;

use super::Context;
use super::pattern::{expand, fits};

#[derive(Debug)]
pub(super) struct Condition {
    pub key: String,
    /// The operator without its set prefix, its `Not` and its `IfExists`.
    test: String,
    pub values: Vec<String>,
    negated: bool,
    /// Whether every value of the key must pass, which an absent key does.
    every: bool,
    if_exists: bool,
}

impl Condition {
    pub fn new(operator: &str, key: &str, values: Vec<String>) -> Condition {
        let (set, operator) = operator.split_once(':').unwrap_or(("", operator));
        let negated = operator.contains("Not");
        Condition {
            key: key.to_owned(),
            test: operator.trim_end_matches("IfExists").replace("Not", ""),
            values,
            negated,
            every: set == "ForAllValues" || set.is_empty() && negated,
            if_exists: operator.ends_with("IfExists"),
        }
    }

    pub fn holds(&self, context: Context) -> bool {
        let actual = context(&self.key);
        if self.test == "Null" {
            return self.values.iter().any(|value| (value == "true") == actual.is_empty());
        }
        if actual.is_empty() {
            return self.if_exists || self.every;
        }
        let wanted: Vec<_> =
            self.values.iter().filter_map(|value| expand(value, context)).collect();
        let passes = |actual: &String| {
            wanted.iter().any(|wanted| self.compare(actual, wanted)) != self.negated
        };
        if self.every { actual.iter().all(passes) } else { actual.iter().any(passes) }
    }

    /// An operator that AWS does not have matches nothing.
    fn compare(&self, actual: &str, wanted: &str) -> bool {
        match self.test.as_str() {
            "StringEquals" | "BinaryEquals" => actual == wanted,
            "StringEqualsIgnoreCase" | "Bool" => actual.eq_ignore_ascii_case(wanted),
            "StringLike" | "ArnLike" | "ArnEquals" => fits(wanted, actual, false),
            "IpAddress" => in_network(actual, wanted).unwrap_or(false),
            test => {
                let relation = test.strip_prefix("Numeric").or(test.strip_prefix("Date"));
                let order = number(actual).zip(number(wanted)).map(|(a, b)| a.total_cmp(&b));
                matches!(
                    (relation, order),
                    (
                        Some("Equals" | "LessThanEquals" | "GreaterThanEquals"),
                        Some(Ordering::Equal)
                    ) | (Some("LessThan" | "LessThanEquals"), Some(Ordering::Less))
                        | (Some("GreaterThan" | "GreaterThanEquals"), Some(Ordering::Greater))
                )
            }
        }
    }
}

fn number(text: &str) -> Option<f64> {
    let date = || Some(text.parse::<jiff::Timestamp>().ok()?.as_second() as f64);
    text.parse().ok().or_else(date)
}

fn in_network(address: &str, network: &str) -> Option<bool> {
    let (base, prefix) = network.split_once('/').unwrap_or((network, "128"));
    let differing = match (address.parse().ok()?, base.parse().ok()?) {
        (IpAddr::V4(a), IpAddr::V4(b)) => u128::from(a.to_bits() ^ b.to_bits()) << 96,
        (IpAddr::V6(a), IpAddr::V6(b)) => a.to_bits() ^ b.to_bits(),
        _ => return None,
    };
    Some(differing.leading_zeros() >= prefix.parse().ok()?)
}
