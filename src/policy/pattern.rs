//! IAM's wildcards: `*` for any run of characters and `?` for one.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Run,
    One,
    Char(char),
}

impl Token {
    pub fn wild(c: char) -> Self {
        match c {
            '*' => Self::Run,
            '?' => Self::One,
            c => Self::Char(c),
        }
    }
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    fits(pattern.chars().map(Token::wild), text)
}

/// Whether `pattern` covers all of `text`. It backtracks to the last `*` only, so the time
/// is at most the product of the lengths.
pub(super) fn fits(mut pattern: impl Iterator<Item = Token> + Clone, text: &str) -> bool {
    let mut text = text.chars();
    let mut retry = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some(Token::Run) {
            retry = Some((pattern.clone(), text.clone()));
            continue;
        }
        match (wanted, text.next()) {
            (None, None) => return true,
            (Some(Token::One), Some(_)) => {}
            (Some(Token::Char(wanted)), Some(seen)) if wanted == seen => {}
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
pub(super) fn fits_arn(pattern: &[Token], arn: &str) -> bool {
    let wanted = || pattern.splitn(6, |token| *token == Token::Char(':'));
    let seen = || arn.splitn(6, ':');
    pattern == [Token::Run]
        || wanted().count() == seen().count()
            && wanted().zip(seen()).all(|(wanted, seen)| fits(wanted.iter().copied(), seen))
}
