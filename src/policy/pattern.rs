//! IAM's wildcards: `*` for any run of characters and `?` for one.

/// Whether `pattern` covers all of `text`. It backtracks to the last `*` only, so the time
/// is at most the product of the lengths.
pub fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern.chars(), text.chars());
    let mut retry = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some('*') {
            retry = Some((pattern.clone(), text.clone()));
            continue;
        }
        match (wanted, text.next()) {
            (None, None) => return true,
            (Some(wanted), Some(seen)) if wanted == '?' || wanted == seen => {}
            _ => {
                let Some((after_star, rest)) = &mut retry else {
                    return false;
                };
                if rest.next().is_none() {
                    return false;
                }
                (pattern, text) = (after_star.clone(), rest.clone());
            }
        }
    }
}

/// As the ARN operators match: field by field, so that a wildcard stops at a colon.
pub fn matches_arn(pattern: &str, arn: &str) -> bool {
    let fields = |text| str::splitn(text, 6, ':');
    pattern == "*"
        || fields(pattern).count() == fields(arn).count()
            && fields(pattern).zip(fields(arn)).all(|(p, a)| matches(p, a))
}

/// The keys of the `${key}` and `${key, 'default'}` variables in `text`. `${*}` and its like
/// are escapes, not variables.
pub fn variables(text: &str) -> impl Iterator<Item = &str> {
    let keys = text.split("${").skip(1).filter_map(|rest| rest.split([',', '}']).next());
    keys.filter(|key| key.contains(':'))
}

pub fn variables_as_wildcards(pattern: &str) -> String {
    let mut parts = pattern.split("${");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| text + "*" + part.split_once('}').map_or("", |(_, rest)| rest))
}
