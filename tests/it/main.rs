//! Every test that needs more than one module, in one binary, as linking is slow.

#[macro_use]
mod matrix;

// Tests start in the order of their names, and this one sleeps the longest.
mod a_slow_day;
mod arrival;
mod aws_provider;
mod cli;
mod demo;
mod gate_roles;
mod hangs;
mod identity;
mod imports;
mod inheritance;
mod inputs;
mod judging;
mod lifecycle;
mod limits;
mod messages;
mod mock;
mod network;
mod packaging;
mod policies;
mod probes;
mod processes;
mod pulumi_programs;
mod replacement;
mod scan;
mod secrets;
mod shared_files;
mod sockets;
mod socks;
mod sources;
mod stack;
mod state;
mod structure;
mod support;
mod terraform_examples;
mod waiting;
mod whole_inputs;
