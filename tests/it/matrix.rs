//! Runs one scenario under several engines or numbers of seeds, as a test for each.
//!
//! One `apply` serves all four, so the default run takes one engine for each protocol: Terraform,
//! and the oldest Pulumi, which needs no build. `--full` adds OpenTofu and the current Pulumi.

/// Calls each function with each of these values. Those after the semicolon need `--full`.
macro_rules! under {
    (@tests $name:ident [$($quick:ident: $first:expr),*; $($slow:ident: $other:expr),*]) => {
        $(
            #[test]
            fn $quick() { super::$name($first) }
        )*
        $(
            #[test]
            #[ignore = "slow: runs with --full"]
            fn $slow() { super::$name($other) }
        )*
    };
    ($values:tt $($name:ident),* $(,)?) => {$(
        mod $name {
            under!(@tests $name $values);
        }
    )*};
}

/// For functions that take an `Engine`.
macro_rules! under_every_engine {
    ($($names:tt)*) => {
        under!([
            terraform: $crate::stack::Engine::Terraform,
            oldest_pulumi: $crate::stack::Engine::OldestPulumi;
            tofu: $crate::stack::Engine::Tofu,
            current_pulumi: $crate::stack::Engine::CurrentPulumi
        ] $($names)*);
    };
}

/// The same, where the protocols differ so little that the default run takes Terraform alone.
macro_rules! under_terraform_first {
    ($($names:tt)*) => {
        under!([
            terraform: $crate::stack::Engine::Terraform;
            oldest_pulumi: $crate::stack::Engine::OldestPulumi,
            tofu: $crate::stack::Engine::Tofu,
            current_pulumi: $crate::stack::Engine::CurrentPulumi
        ] $($names)*);
    };
}

/// For functions that take a `PulumiVersion`.
macro_rules! under_both_versions {
    ($($names:tt)*) => {
        under!([
            oldest: rig::engine::PulumiVersion::Oldest;
            current: rig::engine::PulumiVersion::Current
        ] $($names)*);
    };
}

/// The same, for `--full` only.
macro_rules! slowly_under_both_versions {
    ($($names:tt)*) => {
        under!([
            ;
            oldest: rig::engine::PulumiVersion::Oldest,
            current: rig::engine::PulumiVersion::Current
        ] $($names)*);
    };
}

/// For seeded runs, which take a factor for their number of seeds.
macro_rules! on_few_and_many_seeds {
    ($($names:tt)*) => {
        under!([few_seeds: 1; many_seeds: 10] $($names)*);
    };
}
