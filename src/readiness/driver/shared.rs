//! Work that one gate does on behalf of all the gates of its provider.

use tokio::sync::Mutex;
use tokio::time::Instant;

/// Holds the last result, and when it came.
pub struct Shared<T, E>(Mutex<Option<(Instant, Result<T, E>)>>);

impl<T: Clone, E: Clone> Shared<T, E> {
    /// A success is kept. A failure is shared only with the gates that were waiting on it.
    pub async fn get(&self, work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        let asked = Instant::now();
        let mut last = self.0.lock().await;
        if let Some((ended, result)) = &*last
            && (result.is_ok() || *ended > asked)
        {
            return result.clone();
        }
        let result = work.await;
        *last = Some((Instant::now(), result.clone()));
        result
    }
}

impl<T, E> Default for Shared<T, E> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
