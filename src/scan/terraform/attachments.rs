//! The JSON files that `file` and `templatefile` name, such as policies and container definitions.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::syntax::{self, Expr};
use crate::scan::source::read_text;

const MAX_FILE_MIB: u64 = 1;

#[derive(Default)]
pub struct Attachments {
    /// They must be inside one of these canonical folders.
    within: Vec<PathBuf>,
    read: RefCell<HashMap<PathBuf, Option<Rc<Attachment>>>>,
}

pub struct Attachment {
    pub text: Arc<str>,
    template: OnceCell<Option<Expr>>,
}

impl Attachments {
    pub fn within(folders: Vec<PathBuf>) -> Self {
        Self { within: folders, ..Self::default() }
    }

    pub fn read(&self, path: &Path) -> Option<Rc<Attachment>> {
        let is_inside = |path: &Path| self.within.iter().any(|top| path.starts_with(top));
        let read = || {
            let real = path.canonicalize().ok().filter(|it| is_inside(it) && it.is_file())?;
            let text = read_text(File::open(real).ok()?, MAX_FILE_MIB).ok()?;
            let is_json = text.trim_start().starts_with(['{', '[', '$', '%']);
            is_json.then(|| Rc::new(Attachment { text: text.into(), template: OnceCell::new() }))
        };
        self.read.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }
}

impl Attachment {
    pub fn template(&self) -> Option<&Expr> {
        self.template.get_or_init(|| syntax::parse_template(&self.text)).as_ref()
    }
}
