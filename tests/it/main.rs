//! Every test that needs more than one module, in one binary, as linking is slow.

mod lifecycle;
mod packaging;
mod pulumi_programs;
mod stack;
mod support;
mod terraform_examples;
