//! The resource, apart from any protocol: its attributes, and how it is validated, planned and
//! applied. A front end decodes, calls this, and encodes.

mod apply;
mod attributes;
mod configuration;
mod defaults;
mod describe;
mod enforcement;
mod entries;
mod hazards;
mod meaning;
mod parse;
mod permissions;
mod plan;
mod provider;
mod reader;
mod secrets;
mod settings;
mod spec;
mod state;
mod table;
mod value;
mod whole;

pub use apply::{Applied, Change, apply};
pub use attributes::{DESCRIPTION, GATE, INPUTS, OUTPUTS, row};
pub use configuration::validate_settings;
pub use defaults::Defaults;
pub use describe::describe;
pub use enforcement::Enforcement;
pub use entries::NAMING;
pub use plan::{Plan, changed, plan};
pub use provider::{Options, Provider, Waited, guarded};
pub use reader::MAX_ENTRIES;
pub use secrets::pointable;
pub use settings::SETTINGS;
pub use spec::{Surroundings, read_spec};
pub use state::{IMPORT_REFUSAL, SCHEMA_VERSION, upgrade};
pub use table::{Attribute, Kind, OnChange, Row, Secrecy, Usage};
pub use value::{Inputs, Object, Value};
pub use whole::ROLE_PARTS;
