//! `Condition` elements, decided as far as what is known of a request allows.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use ipnet::IpNet;
use jiff::Timestamp;

use super::pattern;
use super::truth::Truth;

/// What is known of a request. A key that is not listed is unknown; one listed with no
/// values is known to be absent.
#[derive(Clone, Debug, Default)]
pub struct Context(BTreeMap<String, Vec<String>>);

impl Context {
    pub fn with<T: Into<String>>(mut self, key: &str, values: impl IntoIterator<Item = T>) -> Self {
        self.0.insert(key.to_ascii_lowercase(), values.into_iter().map(Into::into).collect());
        self
    }

    pub fn knows(&self, key: &str) -> bool {
        self.0.contains_key(&key.to_ascii_lowercase())
    }
}

/// One operator applied to one key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Condition {
    pub operator: String,
    /// In lower case, as IAM ignores a key's case.
    pub key: String,
    pub values: BTreeSet<String>,
}

impl Condition {
    pub fn holds(&self, context: &Context) -> Truth {
        let Some(given) = context.0.get(&self.key) else {
            return Truth::Maybe;
        };
        if self.operator == "Null" {
            let absent = given.is_empty().to_string();
            return self.values.iter().any(|value| value.eq_ignore_ascii_case(&absent)).into();
        }
        let (quantifier, operator) = self.operator.split_once(':').unwrap_or(("", &self.operator));
        let base = operator.strip_suffix("IfExists").unwrap_or(operator);
        let positive = base.replacen("Not", "", 1);
        let negated = positive != base;
        let Some(compare) = comparison(&positive) else {
            return Truth::Maybe;
        };
        let each = given.iter().map(|given| {
            // A policy variable stands for context that is not substituted here.
            let matched = self.values.iter().map(|value| match value.contains("${") {
                true => Truth::Maybe,
                false => compare(given, value).into(),
            });
            Truth::any(matched).negated_if(negated)
        });
        match (quantifier, given.len()) {
            ("ForAllValues", _) => Truth::all(each),
            ("" | "ForAnyValue", 0) if base != operator => Truth::Yes,
            ("ForAnyValue", _) | ("", 1) => Truth::any(each),
            ("", 0) => negated.into(),
            // AWS does not define a plain operator on several values.
            _ => Truth::Maybe,
        }
    }
}

/// Takes the request's value, then the policy's. `None` when either cannot be read.
type Comparison = fn(&str, &str) -> Option<bool>;

fn comparison(operator: &str) -> Option<Comparison> {
    Some(match operator {
        "StringEquals" | "BinaryEquals" => |a, b| Some(a == b),
        "StringEqualsIgnoreCase" | "Bool" => |a, b| Some(a.to_lowercase() == b.to_lowercase()),
        "StringLike" => |a, b| Some(pattern::matches(b, a)),
        "ArnEquals" | "ArnLike" => |a, b| Some(pattern::matches_arn(b, a)),
        "NumericEquals" => |a, b| Some(number(a)? == number(b)?),
        "NumericLessThan" => |a, b| Some(number(a)? < number(b)?),
        "NumericLessThanEquals" => |a, b| Some(number(a)? <= number(b)?),
        "NumericGreaterThan" => |a, b| Some(number(a)? > number(b)?),
        "NumericGreaterThanEquals" => |a, b| Some(number(a)? >= number(b)?),
        "DateEquals" => |a, b| Some(date(a)? == date(b)?),
        "DateLessThan" => |a, b| Some(date(a)? < date(b)?),
        "DateLessThanEquals" => |a, b| Some(date(a)? <= date(b)?),
        "DateGreaterThan" => |a, b| Some(date(a)? > date(b)?),
        "DateGreaterThanEquals" => |a, b| Some(date(a)? >= date(b)?),
        "IpAddress" => |a, b| Some(network(b)?.contains(&a.parse::<IpAddr>().ok()?)),
        _ => return None,
    })
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn date(text: &str) -> Option<Timestamp> {
    let epoch = || Timestamp::from_second(text.parse().ok()?).ok();
    let day = || format!("{text}T00:00:00Z").parse().ok();
    text.parse().ok().or_else(epoch).or_else(day)
}

fn network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}
