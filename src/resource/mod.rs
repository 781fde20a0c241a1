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
pub use attributes::{DESCRIPTION, GATE, INPUTS};
pub(crate) use attributes::{OUTPUTS, row};
pub use configuration::validate_settings;
pub use defaults::Defaults;
pub use describe::describe;
pub use enforcement::Enforcement;
pub(crate) use entries::NAMING;
pub use plan::{changed, plan};
pub use provider::{Options, Provider};
pub(crate) use provider::{Waited, guarded};
pub(crate) use reader::MAX_ENTRIES;
pub(crate) use secrets::pointable;
pub use settings::SETTINGS;
pub use spec::{Surroundings, read_spec};
pub use state::upgrade;
pub(crate) use state::{IMPORT_REFUSAL, SCHEMA_VERSION};
pub use table::{Attribute, Kind, Usage};
pub(crate) use table::{OnChange, Row, Secrecy};
pub use value::{Inputs, Object, Value};
pub(crate) use whole::ROLE_PARTS;
