//! `Condition` elements, decided as far as what is known of a request allows.

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::IpNet;
use jiff::Timestamp;

use super::pattern::{self, Token};
use super::truth::Truth;
use super::variable::{self, Filled};
use super::{Context, Key};

/// One operator applied to one key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition {
    pub operator: String,
    pub key: Key,
    pub values: BTreeSet<String>,
}

impl Condition {
    /// The operator without its `ForAllValues:` or `ForAnyValue:` and its `IfExists`.
    pub fn test(&self) -> &str {
        let operator = self.operator.rsplit(':').next().unwrap_or_default();
        operator.strip_suffix("IfExists").unwrap_or(operator)
    }

    /// Whether it tests a multivalued key without `ForAllValues:` or `ForAnyValue:`.
    pub fn lacks_set_operator(&self) -> bool {
        self.key.is_multivalued() && !self.operator.contains(':') && self.operator != "Null"
    }

    /// Itself, as a message may show it. The values of `Null` are only `true` and `false`.
    pub fn redacted(&self) -> Self {
        let shown = self.key.shown(&self.values).into_iter().map(str::to_owned).collect();
        if self.operator == "Null" { self.clone() } else { Self { values: shown, ..self.clone() } }
    }

    /// Its own key, and those of its variables.
    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        self.values.iter().flat_map(|value| variable::keys(value)).chain([self.key.clone()])
    }

    pub(super) fn holds(&self, context: &Context) -> Truth {
        let Some(given) = context.values(self.key.as_ref()) else {
            return Truth::Maybe;
        };
        if self.operator == "Null" {
            let absent = given.is_empty().to_string();
            return self.values.iter().any(|value| value.eq_ignore_ascii_case(&absent)).into();
        }
        let quantifier = self.operator.split_once(':').unwrap_or_default().0;
        let positive = self.test().replacen("Not", "", 1);
        let negated = positive != self.test();
        let Some(test) = Test::named(&positive) else {
            return Truth::Maybe;
        };
        let each = given.iter().map(|given| {
            let matched = self.values.iter().map(|value| test.passes(given, value, context));
            Truth::any(matched).negated_if(negated)
        });
        match (quantifier, given.len()) {
            ("ForAllValues", _) => Truth::all(each),
            ("" | "ForAnyValue", 0) if self.operator.ends_with("IfExists") => Truth::Yes,
            // AWS was recorded never to match `aws:TagKeys` so. The other sets may be alike.
            (_, 1..) if self.lacks_set_operator() => match self.key.is("aws:TagKeys") {
                true => Truth::No,
                false => Truth::any(each).min(Truth::Maybe),
            },
            ("ForAnyValue", _) | ("", 1) => Truth::any(each),
            ("", 0) => negated.into(),
            // AWS does not define a plain operator on several values, so they decide only together.
            _ => each.reduce(Truth::agreed).unwrap_or(Truth::Maybe),
        }
    }
}

#[derive(Clone, Copy)]
enum Test {
    Like,
    Arn,
    Plain(Comparison),
}

impl Test {
    fn named(operator: &str) -> Option<Self> {
        match operator {
            "StringLike" => Some(Self::Like),
            "ArnEquals" | "ArnLike" => Some(Self::Arn),
            _ => comparison(operator).map(Self::Plain),
        }
    }

    fn passes(self, given: &str, wanted: &str, context: &Context) -> Truth {
        let token = if matches!(self, Self::Plain(_)) { Token::Char } else { Token::wild };
        let Some(wanted) = Filled::new(wanted, context, token) else {
            return Truth::No;
        };
        match self {
            Self::Arn if wanted.is_whole => pattern::fits_arn(&wanted.tokens, given).into(),
            Self::Like | Self::Arn => wanted.covers(given),
            Self::Plain(compare) => wanted.text().and_then(|text| compare(given, &text)).into(),
        }
    }
}

/// Takes the request's value, then the policy's. `None` when either cannot be read.
type Comparison = fn(&str, &str) -> Option<bool>;

fn comparison(operator: &str) -> Option<Comparison> {
    Some(match operator {
        "StringEquals" | "BinaryEquals" => |a, b| Some(a == b),
        "StringEqualsIgnoreCase" | "Bool" => |a, b| Some(a.to_lowercase() == b.to_lowercase()),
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
