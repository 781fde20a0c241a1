//! Does the named instance profile hold the role?

use super::verdict::{Found, Verdict};
use crate::readiness::snapshot::Snapshot;
use crate::readiness::{Input, Spec};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub name: String,
    pub role_arn: String,
    pub state: State,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    HoldsTheRole,
    Missing,
    HasAnotherArn(String),
    Empty,
    /// It holds a deleted role of the same name.
    HoldsAnEarlierRole,
    HoldsAnotherRole(String),
}

pub fn check(spec: &Spec, snapshot: &Snapshot) -> Option<Found<Finding>> {
    let wanted = spec.instance_profile.as_ref()?;
    let (verdict, state) = match &snapshot.profile {
        None => (Verdict::Pending, State::Missing),
        Some(profile) if wanted.arn().is_some_and(|arn| arn.to_string() != profile.arn) => {
            (Verdict::Contradicted, State::HasAnotherArn(profile.arn.clone()))
        }
        Some(profile) => match &profile.role {
            None => (Verdict::Pending, State::Empty),
            Some((_, id)) if *id == snapshot.id => (Verdict::Satisfied, State::HoldsTheRole),
            Some((arn, _)) if *arn == snapshot.arn => (Verdict::Pending, State::HoldsAnEarlierRole),
            Some((arn, _)) => (Verdict::Contradicted, State::HoldsAnotherRole(arn.clone())),
        },
    };
    let finding = Finding { name: wanted.name().to_owned(), role_arn: snapshot.arn.clone(), state };
    Some((Input::InstanceProfile, verdict, finding))
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use super::*;
    use crate::policy::IamArn;
    use crate::readiness::{InstanceProfile, Target};

    #[test]
    fn a_profile_is_satisfied_only_by_the_very_role() {
        const ARN: &str = "arn:aws:iam::111122223333:instance-profile/web";
        let wanted = Target::Arn(IamArn::parse(ARN, "instance-profile").unwrap());
        let spec = Spec { instance_profile: Some(wanted), ..spec() };
        let cases = [
            (ARN, Some((ROLE_ARN, ROLE_ID)), Verdict::Satisfied),
            (ARN, None, Verdict::Pending),
            (ARN, Some((ROLE_ARN, "AROAOLD")), Verdict::Pending),
            (ARN, Some(("another", "AROAOTHER")), Verdict::Contradicted),
            ("another", Some((ROLE_ARN, ROLE_ID)), Verdict::Contradicted),
        ];
        for (arn, held, expected) in cases {
            let held = held.map(|(arn, id)| (arn.to_owned(), id.to_owned()));
            let profile = Some(InstanceProfile { arn: arn.to_owned(), role: held });
            let snapshot = Snapshot { profile, ..role() };
            assert_eq!(check(&spec, &snapshot).unwrap().1, expected, "{:?}", snapshot.profile);
        }
    }
}
