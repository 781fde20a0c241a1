//! The modules under some folders, each read and parsed once.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use ignore::gitignore::Gitignore;

use super::files::{self, Engine};
use super::module::{Declaration, Kind, Module};
use super::syntax::Expr;
use crate::policy::escape;
use crate::scan::report::Notice;
use crate::scan::source::{Place, SourceFile, read_text};

const MAX_FILE_MIB: u64 = 8;

#[derive(Default)]
pub struct Workspace {
    /// Each folder as the user gave it, and as it really is.
    given: Vec<(PathBuf, PathBuf)>,
    /// The canonical folders that are scanned whole, so that files which their modules name are read too.
    pub searched: Vec<PathBuf>,
    pub engine: Option<Engine>,
    /// `TF_DATA_DIR`.
    pub data_folder: Option<PathBuf>,
    /// Every folder that holds a module.
    pub folders: BTreeSet<PathBuf>,
    /// The folders that could not be searched.
    pub skipped: Vec<Notice>,
    /// Every `terragrunt.hcl`.
    pub unit_files: BTreeSet<PathBuf>,
    /// The modules that are roots even if another calls them.
    deployed: HashSet<PathBuf>,
    modules: RefCell<HashMap<PathBuf, Rc<Module>>>,
    /// The files of no module that have been edited in memory.
    edited: RefCell<HashMap<PathBuf, Arc<SourceFile>>>,
}

impl Workspace {
    pub fn new(engine: Option<Engine>, data_folder: Option<PathBuf>) -> Self {
        Self { engine, data_folder, ..Self::default() }
    }

    /// Adds the modules and units under a folder, and says whether there are any.
    pub fn search(&mut self, given: &Path, exclude: Option<&Gitignore>) -> io::Result<bool> {
        let (top, found) = (given.canonicalize()?, files::search(given, exclude));
        let has_any = !found.modules.is_empty() || !found.unit_files.is_empty();
        let skipped = |error: ignore::Error| {
            Notice::unread(None, format!("A folder was skipped: {}.", escape(&error.to_string())))
        };
        self.skipped.extend(found.errors.into_iter().map(skipped));
        self.folders.extend(found.modules);
        self.unit_files.extend(found.unit_files);
        self.given.push((given.to_owned(), top.clone()));
        self.searched.push(top);
        Ok(has_any)
    }

    /// With the one module in `given`, and no search.
    pub fn at(self, given: &Path) -> io::Result<Self> {
        let top = given.canonicalize()?;
        Ok(Self { given: vec![(given.to_owned(), top.clone())], folders: [top].into(), ..self })
    }

    /// Makes a canonical folder a root module, wherever it is and whatever calls it.
    pub fn deploy(&mut self, folder: PathBuf) {
        self.folders.insert(folder.clone());
        self.deployed.insert(folder);
    }

    pub fn is_deployed(&self, folder: &Path) -> bool {
        self.deployed.contains(folder)
    }

    /// The folders that no readable module calls, and then the others.
    pub fn callers_first(&self) -> Vec<&Path> {
        let mut called = HashSet::new();
        for module in self.folders.iter().map(|folder| self.module(folder)) {
            let calls = module.of_kind(Kind::Call).filter(|_| module.is_readable());
            called.extend(
                calls.filter_map(|(_, call)| local_source(&module, call)?.canonicalize().ok()),
            );
        }
        let mut folders: Vec<&Path> = self.folders.iter().map(PathBuf::as_path).collect();
        folders.sort_by_key(|folder| called.contains(*folder));
        folders
    }

    /// The module in a canonical folder.
    pub fn module(&self, folder: &Path) -> Rc<Module> {
        let mut modules = self.modules.borrow_mut();
        modules.entry(folder.to_owned()).or_insert_with(|| Rc::new(self.read(folder))).clone()
    }

    /// Makes later scans see this module in place of the one on disk.
    pub fn replace(&self, module: Rc<Module>) {
        self.modules.borrow_mut().insert(module.folder.clone(), module);
    }

    /// One file, or why it cannot be read.
    pub fn file(&self, path: &Path) -> Result<Arc<SourceFile>, String> {
        let read =
            || Ok(Arc::new(SourceFile::new(self.name(path), path.to_owned(), read_file(path)?)));
        self.edited.borrow().get(path).cloned().map_or_else(read, Ok)
    }

    /// Makes [`Self::file`] give this in place of the file on disk.
    pub fn replace_file(&self, file: Arc<SourceFile>) {
        self.edited.borrow_mut().insert(file.path.clone(), file);
    }

    /// A canonical path as the user would type it.
    pub fn name(&self, path: &Path) -> String {
        let around = self.given.iter().find(|(_, top)| path.starts_with(top));
        let (given, top) = around.or(self.given.first()).cloned().unwrap_or_default();
        let relative = pathdiff::diff_paths(path, top).unwrap_or_else(|| path.to_owned());
        let mut name = PathBuf::new();
        for part in given.components().chain(relative.components()) {
            match part {
                std::path::Component::CurDir => {}
                std::path::Component::ParentDir
                    if name.file_name().is_some() && !name.is_symlink() =>
                {
                    name.pop();
                }
                other => name.push(other),
            }
        }
        let name = name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if name.is_empty() { ".".to_owned() } else { name }
    }

    fn read(&self, folder: &Path) -> Module {
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        let mut fail = |path: &Path, why: String| {
            let place = Place::Named(self.name(path), None);
            errors.push(Notice::error(place, format!("It cannot be read: {why}.")));
        };
        let names = files::list(folder, self.engine);
        for name in names.map_err(|error| fail(folder, error.to_string())).unwrap_or_default() {
            let path = folder.join(name);
            match self.file(&path) {
                Ok(file) => files.push(file),
                Err(why) => fail(&path, why),
            }
        }
        let mut module = Module::parse(folder.to_owned(), files);
        module.errors.extend(errors);
        module
    }
}

fn read_file(path: &Path) -> Result<String, String> {
    // Opening a pipe would wait for a writer.
    if !path.metadata().map_err(|error| error.to_string())?.is_file() {
        return Err("it is not a regular file".to_owned());
    }
    read_text(File::open(path).map_err(|error| error.to_string())?, MAX_FILE_MIB)
}

/// The folder of a call whose `source` is a path.
pub fn local_source(caller: &Module, call: &Declaration) -> Option<PathBuf> {
    let source = call.body.get("source").and_then(Expr::as_text)?.replace('\\', "/");
    let is_path = matches!(source.split('/').next(), Some("." | ".."));
    is_path.then(|| caller.folder.join(source))
}
