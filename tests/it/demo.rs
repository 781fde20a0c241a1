//! The demo shows what it says it does, by both of its routes.

use crate::support::executable;

#[test]
fn the_demo_succeeds_only_after_the_fix_on_the_command_line() {
    rig::demo::show(executable(), None).unwrap();
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_demo_succeeds_only_after_the_fix_under_terraform() {
    rig::demo::show(executable(), Some(xtask::tools::terraform().unwrap())).unwrap();
}
