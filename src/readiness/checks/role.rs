//! Is this the very role that was named?

use super::verdict::{Found, Verdict};
use crate::policy::IamArn;
use crate::readiness::snapshot::Snapshot;
use crate::readiness::{Caller, Input, Spec, Target};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    Shown { arn: String, id: String },
    Missing { account: String },
    AnotherId { wanted: String, seen: String },
    AnotherArn { wanted: String, seen: String, part: Part },
}

/// Where two ARNs differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Account,
    LetterCase,
    Path,
}

pub fn check(spec: &Spec, caller: &Caller, snapshot: Option<&Snapshot>) -> Found<Finding> {
    // Just after its creation, a role's ARN can come back as a bare id.
    let Some((snapshot, real)) =
        snapshot.and_then(|s| Some((s, IamArn::parse(&s.arn, "role").ok()?)))
    else {
        let finding = Finding::Missing { account: caller.account.clone() };
        return (Input::RoleArn, Verdict::Pending, finding);
    };
    let (arn, id) = (snapshot.arn.clone(), snapshot.id.clone());
    if let Some(wanted) = spec.role_unique_id.clone().filter(|wanted| *wanted != id) {
        return (Input::RoleUniqueId, Verdict::Pending, Finding::AnotherId { wanted, seen: id });
    }
    let is_session = matches!(spec.role, Target::Session(_));
    let real = if is_session { IamArn { path: "/".to_owned(), ..real } } else { real };
    let Some(wanted) = spec.role.arn().filter(|wanted| **wanted != real) else {
        return (Input::RoleArn, Verdict::Satisfied, Finding::Shown { arn, id });
    };
    let part = match () {
        () if wanted.account != real.account || wanted.partition != real.partition => Part::Account,
        () if wanted.path.eq_ignore_ascii_case(&real.path) => Part::LetterCase,
        () => Part::Path,
    };
    let finding = Finding::AnotherArn { wanted: wanted.to_string(), seen: arn, part };
    (Input::RoleArn, Verdict::Contradicted, finding)
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use super::*;

    #[test]
    fn only_the_very_role_is_satisfied() {
        let spec = Spec { role_unique_id: Some(ROLE_ID.to_owned()), ..spec() };
        #[rustfmt::skip]
        let cases = [
            (ROLE_ARN,                                  ROLE_ID,   Verdict::Satisfied,    None),
            (ROLE_ARN,                                  "AROAOLD", Verdict::Pending,      None),
            (ROLE_ID,                                   ROLE_ID,   Verdict::Pending,      None),
            ("arn:aws:iam::111122223333:role/App",      ROLE_ID,   Verdict::Contradicted, Some(Part::LetterCase)),
            ("arn:aws:iam::111122223333:role/team/app", ROLE_ID,   Verdict::Contradicted, Some(Part::Path)),
            ("arn:aws:iam::444455556666:role/app",      ROLE_ID,   Verdict::Contradicted, Some(Part::Account)),
            ("arn:aws-cn:iam::111122223333:role/app",   ROLE_ID,   Verdict::Contradicted, Some(Part::Account)),
        ];
        for (arn, id, expected, expected_part) in cases {
            let snapshot = Snapshot { arn: arn.to_owned(), id: id.to_owned(), ..role() };
            let (_, verdict, finding) = check(&spec, &caller(CALLER_ARN), Some(&snapshot));
            let part =
                if let Finding::AnotherArn { part, .. } = finding { Some(part) } else { None };
            assert_eq!((verdict, part), (expected, expected_part), "{arn} {id}");
        }
    }
}
