//! Follows what IAM shows from round to round.

use std::time::Duration;

use super::retry::{BUSY_IN_A_LOOK, Retry, jittered};
use crate::readiness::FailedCall;
use crate::readiness::checks::{Judgement, can_never_assume, judge};
use crate::readiness::snapshot::GET_ROLE;
use crate::readiness::snapshot::Snapshot;
use crate::readiness::{Caller, ErrorKind, Mode, NoIam, NotReady, Spec};

/// How long a contradiction must stand unchanged, in case it is a stale read or a write to come.
const CONTRADICTION_GRACE: Duration = Duration::from_secs(20);
/// How long IAM may deny the caller before the gate goes on with STS alone.
const FALLBACK_WHEN_DENIED: Duration = Duration::from_secs(9);
/// The same where IAM is out of reach. That may be an outage, and the role may admit no trial, so it
/// is as long as the 20 s that users are promised allow.
const FALLBACK_WHEN_UNREACHED: Duration = Duration::from_secs(18);
const LAST_TRY: Duration = Duration::from_secs(1);
/// A gate that is not met pauses for twice what its round took, up to this.
const MAX_COSTLY_GAP: Duration = Duration::from_secs(30);
/// Between rounds while something is absent: a share of the time spent, within these bounds.
const MIN_GAP: Duration = Duration::from_secs(1);
const MAX_GAP: Duration = Duration::from_secs(5);
/// Between rounds that only look for changes, and between tries of an IAM that was given up.
const SPARSE_GAP: Duration = Duration::from_secs(10);

pub struct Rounds {
    pub retry: Retry,
    pub out: Option<NoIam>,
    seen: Option<Seen>,
    /// The spec could be verified with STS alone.
    is_optional: bool,
    /// When IAM is given up, unless it answers first.
    gives_up_at: Option<Duration>,
}

struct Seen {
    snapshot: Option<Snapshot>,
    judgement: Judgement,
    /// When the first round that showed this ended.
    since: Duration,
    /// When the latest round that showed this began.
    confirmed: Duration,
}

impl Rounds {
    pub fn new(spec: &Spec) -> Self {
        Self {
            retry: Retry::default(),
            out: (spec.mode == Mode::StsOnly).then_some(NoIam::Mode),
            seen: None,
            gives_up_at: None,
            is_optional: spec.mode != Mode::IamOnly && spec.needing_iam().is_empty(),
        }
    }

    pub fn rule_out(&mut self) {
        self.out.get_or_insert(NoIam::OtherAccount);
    }

    pub fn is_out(&self) -> bool {
        self.out.is_some()
    }

    pub fn is_optional(&self) -> bool {
        self.is_optional
    }

    /// Whether rounds are made, which they still are after IAM has been given up.
    pub fn is_asked(&self) -> bool {
        matches!(self.out, None | Some(NoIam::GivenUp(_)))
    }

    pub fn due(&self) -> Option<Duration> {
        self.retry.due().filter(|_| self.is_asked())
    }

    pub fn start(&mut self, now: Duration) {
        self.retry.start(now);
    }

    /// Takes in a round, and says whether it differs from the one before.
    pub fn read(
        &mut self,
        now: Duration,
        spec: &Spec,
        caller: &Caller,
        snapshot: Option<Snapshot>,
        rng: &mut fastrand::Rng,
    ) -> bool {
        self.retry.answer();
        (self.out, self.gives_up_at) = (None, None);
        let began = self.retry.started;
        let same = self.seen.take().filter(|seen| seen.snapshot == snapshot);
        let has_changed = same.is_none();
        let seen = self.seen.insert(match same {
            Some(seen) => Seen { confirmed: began, ..seen },
            None => Seen {
                judgement: judge(spec, caller, snapshot.as_ref()),
                snapshot,
                since: now,
                confirmed: began,
            },
        });
        // Where rounds queue behind other gates, they are spaced so as not to lengthen the queue.
        let took = now - began;
        let to_spare = spec.timeout.saturating_sub(now + spec.settle);
        let costly = (took * 2).min(MAX_COSTLY_GAP).min(to_spare / 4);
        let (gap, decisive) = match seen.judgement.is_met() {
            true => (SPARSE_GAP.max(spec.settle / 3).max(took * 4), Some(spec.settle)),
            false => (
                (now / 5).clamp(MIN_GAP, MAX_GAP).max(costly),
                seen.judgement.is_contradicted().then_some(CONTRADICTION_GRACE),
            ),
        };
        let decisive = decisive.filter(|wait| !seen.has_stood(*wait)).map(|wait| seen.since + wait);
        let routine = now + jittered(gap, rng);
        // A routine round that would still be running then would only delay the decisive one.
        self.retry.next = decisive.filter(|at| *at <= routine + took * 2).unwrap_or(routine);
        has_changed
    }

    /// Takes in a failed round, and says why if it ends the wait.
    pub fn fail(
        &mut self,
        now: Duration,
        spec: &Spec,
        caller: &Caller,
        failed: FailedCall,
        rng: &mut fastrand::Rng,
    ) -> Option<NotReady> {
        self.retry.has_answered |= failed.action != GET_ROLE;
        let is_denied = failed.error.kind() == ErrorKind::Denied;
        let is_closed = match failed.error.kind() {
            ErrorKind::Denied => true,
            ErrorKind::Unreachable => !self.retry.has_answered,
            // IAM refuses some credentials that STS takes, such as those of `GetSessionToken`.
            ErrorKind::BadKey => !failed.error.is_expiry(),
            ErrorKind::Missing | ErrorKind::Busy | ErrorKind::CallerLags | ErrorKind::Fatal => {
                false
            }
        };
        let repeated = self.retry.fail(now, failed.action, failed.error, rng).clone();
        if self.is_out() {
            self.give_up(now, rng);
            return None;
        }
        self.gives_up_at = None;
        // What IAM has once shown is never set aside for weaker evidence.
        let would_go_without = is_closed && self.is_optional && self.seen.is_none();
        let is_stranded = would_go_without && can_never_assume(caller);
        if is_stranded && !repeated.error.is_transient() {
            return Some(NotReady::NeitherIamNorTrial(repeated));
        }
        if !would_go_without || is_stranded {
            // A policy that names a path covers a role under it only once that role exists.
            let may_be_absent = is_denied
                && repeated.action == GET_ROLE
                && spec.effort.asks_again
                && spec.role.arn().is_some_and(|arn| arn.path != "/");
            let is_lost = !may_be_absent && self.retry.is_hopeless(now, spec);
            return is_lost.then_some(NotReady::NoUsableAnswer(repeated));
        }
        // Calls that go unanswered are slow to fail, so a single look counts its tries as well.
        let has_tried = !spec.effort.asks_again && self.retry.is_hopeless(now, spec);
        let patience = match is_denied {
            _ if has_tried && repeated.error.is_transient() => BUSY_IN_A_LOOK,
            _ if has_tried => Duration::ZERO,
            true => FALLBACK_WHEN_DENIED,
            false => FALLBACK_WHEN_UNREACHED,
        };
        let at = repeated.since + patience.min(spec.timeout.saturating_sub(spec.settle) / 3);
        // One last try has time to be answered.
        if let Some(last) = at.checked_sub(LAST_TRY).filter(|last| *last > now) {
            self.retry.next = self.retry.next.min(last);
        }
        self.gives_up_at = Some(at);
        None
    }

    pub fn gives_up_at(&self) -> Option<Duration> {
        self.gives_up_at
    }

    /// IAM is answering, so it is not given up before the round ends.
    pub fn keep(&mut self) {
        self.gives_up_at = None;
    }

    pub fn give_up(&mut self, now: Duration, rng: &mut fastrand::Rng) {
        self.retry.next = now + jittered(SPARSE_GAP, rng);
        (self.out, self.gives_up_at) = (self.retry.repeated.clone().map(NoIam::GivenUp), None);
    }

    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.seen.as_ref()?.snapshot.as_ref()
    }

    pub fn judgement(&self) -> Option<&Judgement> {
        self.seen.as_ref().map(|seen| &seen.judgement)
    }

    /// IAM has shown everything, and still did in a round begun `settle` later.
    pub fn is_settled(&self, spec: &Spec) -> bool {
        self.seen
            .as_ref()
            .is_some_and(|seen| seen.judgement.is_met() && seen.has_stood(spec.settle))
    }

    pub fn contradiction_stands(&self) -> bool {
        self.seen.as_ref().is_some_and(|seen| {
            seen.judgement.is_contradicted() && seen.has_stood(CONTRADICTION_GRACE)
        })
    }

    /// When IAM last showed a change.
    pub fn changed_at(&self) -> Option<Duration> {
        self.seen.as_ref().map(|seen| seen.since)
    }
}

impl Seen {
    fn has_stood(&self, wait: Duration) -> bool {
        wait.is_zero() || self.confirmed >= self.since + wait
    }
}
