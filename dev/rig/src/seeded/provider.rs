//! A whole provider on a scene, for what lies above a single wait.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use iamready::readiness::Cloud;
use iamready::resource::Provider;
use iamready::wording::Spelling;
use tokio::time::Instant;

use super::cloud::Simulated;
use super::{Scene, Shared};

thread_local! {
    /// A provider connects through a plain function, which can hold no scene of its own.
    static CLOUD: RefCell<Option<Box<dyn Cloud>>> = const { RefCell::new(None) };
}

impl Scene {
    /// Gives `work` a provider that is yet to be configured, and counts the calls that it makes.
    pub fn serve<T>(
        self,
        spelling: Spelling,
        work: impl AsyncFnOnce(&Provider) -> T,
    ) -> (T, usize) {
        let shared = Shared(Arc::new(Mutex::new(self)));
        let provider = Provider::new(spelling, |_, _| {
            Box::pin(async { CLOUD.take().ok_or("the provider connected twice".to_owned()) })
        });
        let result = super::in_virtual_time(async {
            CLOUD.set(Some(Box::new(Simulated::new(shared.clone(), Instant::now()))));
            work(&provider).await
        });
        let calls = shared.lock().calls.len();
        (result, calls)
    }
}
