//! Streams of faults.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use iamready::readiness::{CallError, Network};

use crate::seeded::{CALL_TIME, CALL_TIMEOUT, CONTROL, LOOKUP, Mishap, Mishaps, is_iam};

/// The kinds of fault, as [`fault`] numbers them.
const BUSY: Range<u8> = 0..4;
pub const TRANSIENT: Range<u8> = 0..7;
const EXPIRED: u8 = 7;
const DENIED: u8 = 8;
const SLOW: u8 = 9;

/// What a gate is promised to outlast. Either no more than two of any ten calls in a row fail, or
/// one service is out once: for up to 15 s, or for up to two minutes if it says that it is busy.
pub fn bearable(mut rng: Rng, may_be_out: bool, may_be_out_long: bool) -> Mishaps {
    if may_be_out && rng.bool() {
        let is_long = may_be_out_long && rng.u8(..4) == 0;
        let (kinds, longest) = if is_long { (BUSY, 120) } else { (TRANSIENT, 15) };
        let spell = Spell::draw(&mut rng, kinds, longest);
        return Box::new(move |action, now| spell.strikes(action, now));
    }
    let mut last_nine = 0u16;
    Box::new(move |action, _| {
        let fails = last_nine.count_ones() < 2 && rng.u8(..3) == 0;
        last_nine = (last_nine << 1 | u16::from(fails)) & 0x1ff;
        // Keys that expire are loaded afresh. Neither those nor a trial's can be expired already.
        let may_expire = is_iam(action) || action == "AssumeRole";
        fails.then(|| fault(rng.u8(..TRANSIENT.end + u8::from(may_expire))))
    })
}

/// Faults at random, and perhaps a spell in which one of them strikes all of IAM, STS or KMS.
pub fn wild(mut rng: Rng) -> Mishaps {
    let rate = [0.0, 0.02, 0.1, 0.4][rng.usize(..4)];
    let spell = (rng.u8(..3) == 0).then(|| Spell::draw(&mut rng, 0..SLOW + 1, 60));
    Box::new(move |action, now| {
        spell.as_ref().and_then(|spell| spell.strikes(action, now)).or_else(|| {
            let any = |rng: &mut Rng| {
                if rng.u8(..100) == 0 { Mishap::Hang } else { fault(rng.u8(..=EXPIRED)) }
            };
            (rng.f64() < rate).then(|| any(&mut rng))
        })
    })
}

struct Spell {
    span: Range<Duration>,
    service: &'static str,
    kind: u8,
}

impl Spell {
    fn draw(rng: &mut Rng, kinds: Range<u8>, longest: u64) -> Self {
        let from = Duration::from_millis(if rng.bool() { 0 } else { rng.u64(..20_000) });
        let span = from..from + Duration::from_millis(rng.u64(..longest * 1000));
        Self { span, service: ["iam", "iam", "sts", "kms"][rng.usize(..4)], kind: rng.u8(kinds) }
    }

    fn strikes(&self, action: &str, now: Duration) -> Option<Mishap> {
        let service = match action {
            CONTROL | LOOKUP => "kms",
            _ if is_iam(action) => "iam",
            _ => "sts",
        };
        (service == self.service && self.span.contains(&now)).then(|| fault(self.kind))
    }
}

pub fn fault(kind: u8) -> Mishap {
    let refused = |status, code: &str| {
        let fault = CallError::Refused { status, code: code.to_owned(), message: String::new() };
        Mishap::Fail(CALL_TIME, fault)
    };
    let network = |kind, after| {
        let url = "https://aws.invalid".to_owned();
        Mishap::Fail(after, CallError::Network { kind, url, detail: String::new() })
    };
    match kind {
        0 => refused(400, "Throttling"),
        1 => refused(503, "ServiceUnavailable"),
        2 => refused(400, "RequestTimeout"),
        3 => refused(400, "PriorRequestNotComplete"),
        4 => network(Network::Connection, CALL_TIME),
        5 => network(Network::Malformed, CALL_TIME),
        6 => network(Network::Timeout, CALL_TIMEOUT),
        EXPIRED => refused(403, "ExpiredToken"),
        DENIED => refused(403, "AccessDenied"),
        _ => Mishap::Slow(Duration::from_secs(4)),
    }
}
