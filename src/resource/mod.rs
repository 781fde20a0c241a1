//! The resource, apart from any protocol: its attributes, and how it is validated, planned and
//! applied. A front end decodes, calls this, and encodes.

mod attributes;
mod configuration;
mod plan;
mod provider;
mod reader;
mod redact;
mod spec;
mod state;
mod table;
mod value;

pub use attributes::{DESCRIPTION, GATE};
pub use configuration::{SETTINGS, validate_settings};
pub use plan::{Plan, changed, plan};
pub use provider::{Applied, Options, Provider, guarded};
pub use reader::MAX_ENTRIES;
pub use redact::{pointable, secret_outputs};
pub use spec::{Defaults, Surroundings, read_spec};
pub use state::{IMPORT_REFUSAL, SCHEMA_VERSION, upgrade};
pub use table::{Attribute, Kind, Usage};
pub use value::{Inputs, Object, Value};
