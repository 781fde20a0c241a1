//! What the gates of one provider have read of one managed policy.

use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::readiness::{CallError, PolicyVersion};

#[derive(Default)]
pub struct Managed {
    pub default: Memo<PolicyVersion>,
    /// The text of the version that was last asked for.
    pub text: Memo<(PolicyVersion, String)>,
}

/// The last answer to one question, and when it was asked.
pub struct Memo<T>(Mutex<Option<(Instant, T)>>);

impl<T: Clone> Memo<T> {
    /// The last answer if it `will_do`, or else a new one. A gate waits for its own `turn`, and
    /// never for another's, which may come much later.
    pub async fn get(
        &self,
        will_do: impl Fn(Instant, &T) -> bool,
        turn: impl Future<Output = ()>,
        ask: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        let known = |last: &Option<(Instant, T)>| {
            last.as_ref()
                .filter(|(asked, answer)| will_do(*asked, answer))
                .map(|last| last.1.clone())
        };
        if let Some(answer) = known(&*self.0.lock().await) {
            return Ok(answer);
        }
        turn.await;
        let mut last = self.0.lock().await;
        if let Some(answer) = known(&last) {
            return Ok(answer);
        }
        let asked = Instant::now();
        Ok(last.insert((asked, ask.await?)).1.clone())
    }
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
