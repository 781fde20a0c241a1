//! An answer that one gate gets on behalf of all the gates of its provider.

use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::readiness::CallError;

/// The last result of one call.
pub struct Cache<T>(Mutex<Option<Entry<T>>>);

enum Entry<T> {
    /// With the time at which its call began.
    Answer(Instant, T),
    /// With the time at which it came. Only the gates that were waiting for it then are given it.
    Error(Instant, CallError),
}

impl<T: Clone> Cache<T> {
    /// The last answer if it `is_fresh`, or else the result of `call`. A gate waits for its own
    /// `turn`, and never for another's, which may come much later.
    pub async fn get(
        &self,
        is_fresh: impl Fn(Instant, &T) -> bool,
        turn: impl Future<Output = ()>,
        call: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        let known = |entry: &Option<Entry<T>>, waiting_since: Instant| match entry.as_ref()? {
            Entry::Answer(asked, answer) => is_fresh(*asked, answer).then(|| Ok(answer.clone())),
            Entry::Error(came, error) => (*came > waiting_since).then(|| Err(error.clone())),
        };
        let now = Instant::now();
        if let Some(result) = known(&*self.0.lock().await, now) {
            return result;
        }
        turn.await;
        let now = Instant::now();
        let mut entry = self.0.lock().await;
        if let Some(result) = known(&entry, now) {
            return result;
        }
        let asked = Instant::now();
        let result = call.await;
        *entry = Some(match result.clone() {
            Ok(answer) => Entry::Answer(asked, answer),
            Err(error) => Entry::Error(Instant::now(), error),
        });
        result
    }
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
