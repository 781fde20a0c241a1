//! Turns what `readiness` decided into sentences, in each front end's spelling. Nothing here
//! changes an outcome, and a secret input is withheld at the place where it would be quoted.

mod arrival;
mod checks;
mod description;
mod ending;
mod error;
mod failure;
mod redact;
mod report;
mod spelling;
mod status;
mod streaks;
mod voice;

pub use checks::permissions::PERMISSION_CONTEXT;
pub use description::{Description, Listed, Trusted};
pub use ending::report;
pub use redact::Redactor;
pub use report::{Explanation, Failure, Line, Note, Report, Words};
pub use spelling::{Name, Spelling};
pub use status::status_line;
pub use voice::{Audience, Voice};
