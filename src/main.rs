//! The one executable.

fn main() -> std::process::ExitCode {
    iamready::run(iamready::aws::connect)
}
