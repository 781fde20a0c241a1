//! iamready with a connector that panics, to show what users would see of such a fault.

fn main() -> std::process::ExitCode {
    iamready::run(|settings, _| {
        panic!("a secret in a panic: {:?}", settings.secret_key.as_ref().map(|key| key.expose()))
    })
}
