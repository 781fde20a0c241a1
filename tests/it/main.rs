//! Every test that needs more than one module, in one binary, as linking is slow.

mod lifecycle;
mod stack;
mod support;
