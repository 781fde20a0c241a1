//! Who else an edit to a module or to a file reaches.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::files::real;
use crate::scan::terraform::module::Module;
use crate::scan::terraform::{Root, Workspace};

#[derive(Default)]
pub struct Callers {
    /// The root modules that reach each module.
    roots: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// The modules that hold each real file, which links can make several.
    holders: HashMap<PathBuf, Vec<PathBuf>>,
    /// The modules that a broken one calls, directly or not.
    below_broken: HashSet<PathBuf>,
}

impl Callers {
    pub fn add_root(&mut self, root: &Root) {
        for instance in &root.tree.instances {
            let roots = self.roots.entry(instance.module.folder.clone()).or_default();
            roots.insert(root.folder.clone());
        }
    }

    /// To be called once every root that can be read has been added.
    pub fn finish(&mut self, workspace: &Workspace) {
        for folder in &workspace.folders {
            for file in &workspace.module(folder).files {
                self.holders.entry(real(file)).or_default().push(folder.clone());
            }
        }
        let mut open = workspace.folders.clone();
        open.retain(|folder| !self.roots.contains_key(folder));
        while let Some(folder) = open.pop() {
            let called = local_sources(&workspace.module(&folder)).into_iter();
            open.extend(called.filter(|it| self.below_broken.insert(it.clone())));
        }
    }

    pub fn roots<'p>(&self, modules: impl IntoIterator<Item = &'p PathBuf>) -> BTreeSet<&PathBuf> {
        modules.into_iter().filter_map(|it| self.roots.get(it)).flatten().collect()
    }

    pub fn is_root(&self, module: &Path) -> bool {
        self.roots.get(module).is_some_and(|roots| roots.contains(module))
    }

    pub fn holders(&self, file: &Path) -> &[PathBuf] {
        self.holders.get(file).map_or(&[], Vec::as_slice)
    }

    pub fn has_a_broken_one(&self, module: &Path) -> bool {
        self.below_broken.contains(module)
    }
}

/// Taken from the bare text, since a file that cannot be parsed has no declarations.
fn local_sources(module: &Module) -> Vec<PathBuf> {
    let rests = module.files.iter().flat_map(|file| file.text.split("source").skip(1));
    let sources = rests.filter_map(|rest| {
        rest.trim_start_matches([' ', '\t', '"', '=', ':']).split(['"', '\n']).next()
    });
    let paths = sources.filter(|source| source.starts_with('.'));
    paths.filter_map(|path| module.folder.join(path).canonicalize().ok()).collect()
}
