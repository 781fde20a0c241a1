//! Runs the real wait loop against the simulator in process, under virtual time.

mod cloud;
mod provider;

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::join_all;
use iamready::policy::IamArn;
use iamready::readiness::{CallError, Client, Spec, Target, wait};
use iamready::wording::{Audience, Report, Voice, report};
use iamready_sim::{ACCESS_KEY, ACCOUNT, DEPLOYER_ARN, World};
use tokio::time::Instant;

pub const CALL_TIME: Duration = Duration::from_millis(80);
/// How long the real HTTP client waits for an answer.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(8);
/// In place of an action: KMS asked about a gated role, and asked about anything else.
pub const LOOKUP: &str = "Lookup";
pub const CONTROL: &str = "Control";

/// A world, and all that can go wrong between it and the gate.
pub struct Scene {
    pub world: World,
    /// The caller's access key.
    pub key: &'static str,
    /// Asked before each call, with its action and the time.
    pub mishap: Mishaps,
    /// The world answers as of a call's start, and the answer takes this long to arrive.
    pub call_time: Duration,
    pub calls: Vec<Call>,
    /// For whom the reports are worded.
    pub audience: Audience,
}

pub type Mishaps = Box<dyn FnMut(&str, Duration) -> Option<Mishap> + Send>;

pub enum Mishap {
    /// The call fails after this long.
    Fail(Duration, CallError),
    /// The call is answered, after this long.
    Slow(Duration),
    /// The call never ends.
    Hang,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// `Use` for a call made with a trial session; [`LOOKUP`] or [`CONTROL`] for one to KMS.
    pub action: &'static str,
    pub region: String,
    pub began: Duration,
    /// When it ended and what it showed, unless the wait ended first.
    pub ended: Option<(Duration, Seen)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Seen {
    Role {
        id: String,
        trust: String,
    },
    /// The entries of a list, a document, or a version.
    Texts(Vec<String>),
    Allowed(bool),
    /// Credentials for this role id: issued, or used with success.
    Session(String),
    /// The code of a refusal that is an answer: a denial, or a missing entity.
    Refused(String),
    Error,
}

impl Scene {
    pub fn new(world: World) -> Self {
        Self {
            world,
            key: ACCESS_KEY,
            mishap: Box::new(|_, _| None),
            call_time: CALL_TIME,
            calls: Vec::new(),
            audience: Audience::default(),
        }
    }

    /// Runs one gate from time zero.
    pub fn wait(self, spec: &Spec, seed: u64) -> (Report, Self) {
        let (mut reports, scene) = self.wait_all(std::slice::from_ref(spec), seed);
        (reports.remove(0), scene)
    }

    /// Runs several gates of one provider at once.
    pub fn wait_all(self, specs: &[Spec], seed: u64) -> (Vec<Report>, Self) {
        let audience = self.audience.clone();
        let shared = Shared(Arc::new(Mutex::new(self)));
        let reports = in_virtual_time(async {
            let started = Instant::now();
            let client = Client::new(Box::new(cloud::Simulated::new(shared.clone(), started)));
            let waits = specs.iter().zip(seed..).map(async |(spec, seed)| {
                let ending = wait(&client, spec, started, seed, None).await;
                report(Voice { spec, audience: &audience }, &ending)
            });
            join_all(waits).await
        });
        let scene = Arc::into_inner(shared.0).expect("the client is gone");
        (reports, scene.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn count(&self, actions: &[&str]) -> usize {
        self.calls.iter().filter(|call| actions.contains(&call.action)).count()
    }
}

impl Call {
    pub fn is_iam(&self) -> bool {
        is_iam(self.action)
    }

    /// Whether STS, a probed service or KMS refused the role.
    pub fn is_live_denial(&self) -> bool {
        ["AssumeRole", "Use", LOOKUP].contains(&self.action)
            && matches!(self.ended, Some((_, Seen::Refused(_))))
    }
}

pub fn is_iam(action: &str) -> bool {
    !["GetCallerIdentity", "AssumeRole", "Use", LOOKUP, CONTROL].contains(&action)
}

fn in_virtual_time<T>(work: impl Future<Output = T>) -> T {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.expect("a runtime with no I/O can be built").block_on(work)
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Scene>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Scene> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A gate with the defaults, on the role `name` in the simulator's account.
pub fn gate(name: &str) -> Spec {
    let (partition, account) = ("aws".to_owned(), ACCOUNT.to_owned());
    Spec::new(Target::Arn(IamArn {
        partition,
        account,
        kind: "role",
        path: "/".to_owned(),
        name: name.to_owned(),
    }))
}

/// A trust policy for the simulator's deployer, or else for ECS alone.
pub fn trust(admits_deployer: bool) -> String {
    let principal = if admits_deployer {
        format!(r#""AWS":"{DEPLOYER_ARN}""#)
    } else {
        r#""Service":"ecs-tasks.amazonaws.com""#.to_owned()
    };
    format!(
        r#"{{"Version":"2012-10-17","Statement":{{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{{{principal}}}}}}}"#
    )
}

/// A policy that allows one action on everything.
pub fn grant(action: &str) -> String {
    format!(
        r#"{{"Version":"2012-10-17","Statement":{{"Effect":"Allow","Action":"{action}","Resource":"*"}}}}"#
    )
}

/// Runs `each` for every seed, on all cores, and gives the results in order.
pub fn for_seeds<T: Send>(seeds: Range<u64>, each: impl Fn(u64) -> T + Sync) -> Vec<T> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let seeds: Vec<u64> = seeds.collect();
    std::thread::scope(|scope| {
        let chunks = seeds.chunks(seeds.len().div_ceil(cores).max(1));
        let workers: Vec<_> = chunks
            .map(|chunk| scope.spawn(|| chunk.iter().map(|seed| each(*seed)).collect::<Vec<T>>()))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}
