//! Terraform's functions and operators, as far as they decide what exists and where a role goes.
//! Any other function gives an unknown value that is computed from the sources of its arguments.

use itertools::Itertools;

use crate::scan::terraform::syntax::BinaryOperator;
use crate::scan::value::{Elements, Presence, UNKNOWN, Value};

/// Their results say something about the arguments, and hold nothing of them.
#[rustfmt::skip]
const MEASURES: [&str; 14] = [
    "alltrue", "anytrue", "base64sha256", "endswith", "filebase64sha256", "index", "md5", "range",
    "sha1", "sha256", "sha512", "signum", "startswith", "strcontains",
];

pub fn call(function: &str, arguments: &[Value]) -> Value {
    match (function, arguments) {
        ("try", _) => first_of(arguments, |value| succeeds(value).map(|it| !it)),
        ("can", [value]) => boolean(succeeds(value)),
        _ if arguments.contains(&Value::Absent) => Value::Absent,
        ("coalesce", _) => first_of(arguments, is_null_or_empty_text),
        ("coalescelist", _) => first_of(arguments, Value::is_blank),
        ("lookup", [map, key]) | ("element", [map @ Value::Many(..), key]) => map.get(key),
        ("lookup", [map, key, default]) => {
            let is_missing = |found: &Value| match found {
                Value::Absent => Some(true),
                Value::Unknown(_) | Value::Either(_) => None,
                _ => Some(false),
            };
            first_of(&[map.get(key), default.clone()], is_missing)
        }
        ("element", [list, index]) => match list.get(index) {
            Value::Absent => list.get(&UNKNOWN),
            found => found,
        },
        ("one", [list]) => match list.elements() {
            Elements::Known(pairs) => pairs.into_iter().next().map_or(Value::Null, |it| it.1),
            Elements::Unknown(_, item) => Value::either([item, Value::Null]),
        },
        ("length", [value]) => length(value),
        ("contains", [list, item]) => contains(list, item),
        ("concat", _) => gather(arguments, |item| vec![Some(item)]),
        ("setunion", _) => set(&gather(arguments, |item| vec![Some(item)])),
        ("toset", [value]) => set(value),
        ("values", [_]) => gather(arguments, |item| vec![Some(item)]),
        ("flatten", [list]) => flatten(list),
        ("compact", [_]) => gather(arguments, |item| match is_null_or_empty_text(&item) {
            Some(true) => Vec::new(),
            Some(false) => vec![Some(item)],
            None => vec![Some(item), None],
        }),
        (
            "distinct" | "sort" | "reverse" | "slice" | "setsubtract" | "setintersection",
            [list, ..],
        ) => gather(std::slice::from_ref(list), |item| vec![Some(item), None]),
        ("keys", [map]) => match map.elements() {
            Elements::Known(pairs) => Value::list(pairs.into_iter().map(|(key, _)| key)),
            Elements::Unknown(key, _) => Value::many(key),
        },
        ("merge", _) => merge(arguments),
        ("zipmap", [_, values]) => gather(std::slice::from_ref(values), |it| vec![Some(it), None]),
        ("tolist" | "tomap" | "tostring" | "sensitive" | "nonsensitive", [value]) => value.clone(),
        ("join", [separator, list]) => {
            Value::either(list.alternatives().iter().map(|one| join(separator, one)))
        }
        ("lower", [Value::Text(text)]) => Value::Text(text.to_lowercase().into()),
        ("upper", [Value::Text(text)]) => Value::Text(text.to_uppercase().into()),
        ("startswith", [Value::Text(text), Value::Text(it)]) => {
            Value::Bool(text.starts_with(&**it))
        }
        ("endswith", [Value::Text(text), Value::Text(it)]) => Value::Bool(text.ends_with(&**it)),
        ("strcontains", [Value::Text(text), Value::Text(it)]) => Value::Bool(text.contains(&**it)),
        ("anytrue", [Value::List(items)]) => decided_by(true, &**items),
        ("alltrue", [Value::List(items)]) => decided_by(false, &**items),
        ("trimspace", [text]) => trimmed(text, str::trim_start, str::trim_end),
        ("chomp", [text]) => trimmed(text, |it| it, |it| it.trim_end_matches(['\r', '\n'])),
        ("format", [Value::Text(pattern), rest @ ..]) => {
            format(pattern, rest).unwrap_or_else(|| Value::computed(arguments))
        }
        ("jsonencode", [value]) => Value::Json(value.clone().into()),
        ("jsondecode", [json @ (Value::Json(_) | Value::Text(_) | Value::Template(_))]) => {
            json.decoded()
        }
        ("chunklist" | "matchkeys" | "setproduct" | "transpose", _) => {
            Value::list(arguments.iter().cloned()).opaque()
        }
        ("max" | "min", _) => UNKNOWN,
        _ if MEASURES.contains(&function) => UNKNOWN,
        _ => Value::computed(arguments),
    }
}

pub fn operate(operator: BinaryOperator, left: &Value, right: &Value) -> Value {
    use BinaryOperator as Op;
    let numbers = left.as_number().zip(right.as_number());
    let compare = |test: fn(&f64, &f64) -> bool| boolean(numbers.map(|(a, b)| test(&a, &b)));
    let compute =
        |with: fn(f64, f64) -> f64| numbers.map_or(UNKNOWN, |(a, b)| Value::Number(with(a, b)));
    match operator {
        Op::And => decided_by(false, [left, right]),
        Op::Or => decided_by(true, [left, right]),
        _ if [left, right].contains(&&Value::Absent) => Value::Absent,
        Op::Eq => boolean(equal(left, right)),
        Op::NotEq => boolean(equal(left, right).map(|it| !it)),
        Op::Less => compare(f64::lt),
        Op::LessEq => compare(f64::le),
        Op::Greater => compare(f64::gt),
        Op::GreaterEq => compare(f64::ge),
        Op::Plus => compute(|a, b| a + b),
        Op::Minus => compute(|a, b| a - b),
        Op::Mul => compute(|a, b| a * b),
        Op::Div | Op::Mod => UNKNOWN,
    }
}

/// One operand that is `decisive` makes the result so, whatever is unknown of the others.
fn decided_by<'v>(decisive: bool, operands: impl IntoIterator<Item = &'v Value>) -> Value {
    let truths = operands.into_iter().map(Value::as_bool).collect_vec();
    match truths.contains(&Some(decisive)) {
        true => Value::Bool(decisive),
        false => boolean((!truths.contains(&None)).then_some(!decisive)),
    }
}

pub fn boolean(truth: Option<bool>) -> Value {
    truth.map_or(UNKNOWN, Value::Bool)
}

/// Values of different types may have been converted on the way, so they are not called unequal.
fn equal(left: &Value, right: &Value) -> Option<bool> {
    use Value::{Bool, List, Many, Map, Null, Number, Source, Text};
    left.agreed(|left| {
        right.agreed(|right| match (left, right) {
            (Null, Null) | (Bool(_), Bool(_)) | (Number(_), Number(_)) | (Text(_), Text(_)) => {
                Some(left == right)
            }
            (Null, Bool(_) | Number(_) | Text(_) | List(_) | Map(_) | Many(..))
            | (Bool(_) | Number(_) | Text(_) | List(_) | Map(_) | Many(..), Null) => Some(false),
            (Source(_), Null | Text(_)) | (Null | Text(_), Source(_)) => {
                (left.is_blank()? != right.is_blank()?).then_some(false)
            }
            _ => None,
        })
    })
}

/// The first argument that is not passed over, or any of those that may be the first.
fn first_of(arguments: &[Value], is_passed_over: impl Fn(&Value) -> Option<bool>) -> Value {
    let mut candidates = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        let is_last = index + 1 == arguments.len();
        let kept =
            argument.alternatives().iter().filter(|it| is_last || is_passed_over(it) != Some(true));
        candidates.extend(kept.cloned());
        if is_passed_over(argument) == Some(false) {
            break;
        }
    }
    Value::either(candidates)
}

/// Whether evaluating it certainly succeeded, or certainly failed.
fn succeeds(value: &Value) -> Option<bool> {
    let answers: Vec<Option<bool>> = value.parts().map(succeeds).collect();
    let all = |answer| answers.iter().all(|it| *it == Some(answer));
    match value {
        Value::Absent => Some(false),
        Value::Unknown(_) => None,
        Value::List(_) | Value::Map(_) if answers.contains(&Some(false)) => Some(false),
        _ => all(true).then_some(true),
    }
}

fn is_null_or_empty_text(value: &Value) -> Option<bool> {
    value.agreed(|one| match one {
        Value::List(_) | Value::Map(_) | Value::Many(..) => Some(false),
        other => other.is_blank(),
    })
}

fn length(value: &Value) -> Value {
    let length = value.agreed(|one| match one {
        Value::List(items) => Some(items.len()),
        Value::Map(pairs) => Some(pairs.len()),
        Value::Text(text) => text.is_ascii().then_some(text.len()),
        _ => None,
    });
    length.map_or(UNKNOWN, |length| Value::Number(length as f64))
}

fn contains(list: &Value, item: &Value) -> Value {
    let Elements::Known(pairs) = list.elements() else { return UNKNOWN };
    let answers: Vec<_> = pairs.iter().map(|(_, one)| equal(one, item)).collect();
    boolean(
        answers
            .contains(&Some(true))
            .then_some(true)
            .or((!answers.contains(&None)).then_some(false)),
    )
}

/// One list from the elements of `lists`. `expand` gives each element's items, with a `None` among
/// them if their number or order is unknown.
fn gather(lists: &[Value], expand: impl Fn(Value) -> Vec<Option<Value>>) -> Value {
    let mut items = Vec::new();
    for list in lists {
        match list.elements() {
            Elements::Known(pairs) => {
                items.extend(pairs.into_iter().flat_map(|(_, it)| expand(it)))
            }
            Elements::Unknown(_, item) => items.extend(expand(item).into_iter().chain([None])),
        }
    }
    match items.contains(&None) {
        true => Value::many(Value::either(items.into_iter().flatten())),
        false => Value::list(items.into_iter().flatten()),
    }
}

/// Equal elements are one. How many there are is known only if each is.
pub fn set(value: &Value) -> Value {
    let of = |one: &Value| match one {
        Value::List(items) if items.iter().all(|item| item.as_text().is_some()) => {
            Value::list(items.iter().unique_by(|item| item.as_text()).cloned())
        }
        Value::List(items) if items.len() > 1 => Value::many(Value::either(items.iter().cloned())),
        other => other.clone(),
    };
    Value::either(value.alternatives().iter().map(of))
}

fn join(separator: &Value, list: &Value) -> Value {
    match list {
        Value::List(items) => {
            Value::joined(&Itertools::intersperse(items.iter(), separator).cloned().collect_vec())
        }
        // `join("", aws_iam_role.app[*].arn)` is how modules read a role that may not exist.
        Value::Many(item, Some(_)) if separator.is_blank() == Some(true) => {
            Value::either([Value::clone(item), Value::Text("".into())])
        }
        Value::Absent => Value::Absent,
        _ => Value::computed(&[separator.clone(), list.clone()]),
    }
}

/// An attribute of a resource, such as a role's name, is taken to have no space at its ends.
fn trimmed(text: &Value, start: fn(&str) -> &str, end: fn(&str) -> &str) -> Value {
    let trim = |part: &mut Value, side: fn(&str) -> &str| match part {
        Value::Text(text) => *text = side(text).into(),
        Value::Unknown(_) | Value::Either(_) => *part = Value::computed(std::slice::from_ref(part)),
        _ => {}
    };
    let of = |one: &Value| {
        let mut parts =
            if let Value::Template(parts) = one { parts.to_vec() } else { vec![one.clone()] };
        parts.iter_mut().take(1).for_each(|first| trim(first, start));
        parts.iter_mut().rev().take(1).for_each(|last| trim(last, end));
        Value::joined(&parts)
    };
    Value::either(text.alternatives().iter().map(of))
}

/// `None` if the pattern has more than plain verbs.
fn format(pattern: &str, arguments: &[Value]) -> Option<Value> {
    let (mut pieces, mut arguments) = (pattern.split('%'), arguments.iter());
    let mut parts = vec![Value::Text(pieces.next()?.into())];
    for piece in pieces {
        let rest = piece.strip_prefix(['s', 'd', 'v'])?;
        parts.extend([arguments.next()?.clone(), Value::Text(rest.into())]);
    }
    Some(Value::joined(&parts))
}

fn flatten(list: &Value) -> Value {
    gather(std::slice::from_ref(list), |item| {
        let mut items = Vec::new();
        for one in item.present() {
            match one {
                Value::List(_) | Value::Many(..) => match flatten(one).elements() {
                    Elements::Known(pairs) => items.extend(pairs.into_iter().map(|it| Some(it.1))),
                    Elements::Unknown(_, inner) => items.extend([Some(inner), None]),
                },
                Value::Unknown(_) => items.extend([Some(one.clone()), None]),
                Value::Source(_) if one.is_blank().is_none() => {
                    items.extend([Some(one.clone()), None])
                }
                _ => items.push(Some(one.clone())),
            }
        }
        items.extend((item.present().count() > 1 && !items.is_empty()).then_some(None));
        items
    })
}

fn merge(maps: &[Value]) -> Value {
    let (mut known, mut others) = (std::collections::BTreeMap::new(), Vec::new());
    for map in maps {
        match (map, map.elements()) {
            (Value::Map(pairs), _) => {
                known.extend(pairs.iter().map(|(key, it)| (key.clone(), it.clone())))
            }
            (_, elements) if elements.presence() == Presence::Empty => {}
            _ => others.push(map.clone()),
        }
    }
    // A key is then looked up in each part, which keeps one key's role from being taken for another's.
    let is_open = !others.is_empty();
    let known = Value::map(known);
    if is_open {
        Value::either(others.into_iter().chain([known, Value::many(Value::Absent)]))
    } else {
        known
    }
}
