//! Tries one role's edits at a time on a copy in memory, and keeps those that a new scan accepts.
//! Each role is planned on top of the edits that were kept, so they are also safe together.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::changes::Change;
use super::edit::Edits;
use super::plan::plan;
use super::refusal::Refusal;
use super::site::Site;
use super::verify::Faults;
use crate::scan::rule::Ignore;
use crate::scan::source::SourceFile;
use crate::scan::terraform::module::Module;
use crate::scan::terraform::{self, Root, Workspace};
use crate::scan::wiring::Wiring;

/// A role's block: its module's folder, and its address there.
pub type RoleBlock = (PathBuf, String);

pub struct Fixer<'a> {
    workspace: &'a Workspace,
    ignores: &'a [Ignore],
    /// The root modules that reach each module.
    callers: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// The modules that hold each real file, which links can make several.
    holders: HashMap<PathBuf, Vec<PathBuf>>,
    /// The roles that have a finding to mend.
    pub pending: BTreeSet<RoleBlock>,
    pub changes: BTreeMap<PathBuf, Change>,
    /// By root module and role's address.
    pub refusals: HashMap<(String, String), Refusal>,
    /// The root modules that an edit reaches.
    pub roots: BTreeSet<String>,
}

impl<'a> Fixer<'a> {
    pub fn new(workspace: &'a Workspace, ignores: &'a [Ignore]) -> Self {
        let (mut callers, mut pending) = (HashMap::<_, BTreeSet<_>>::new(), BTreeSet::new());
        for root in terraform::roots(workspace).flatten() {
            for instance in &root.tree.instances {
                callers
                    .entry(instance.module.folder.clone())
                    .or_default()
                    .insert(root.folder.clone());
            }
            let wiring = Wiring::new(&root.graph);
            let sites = wiring.roles.values().map(|role| Site::new(&root, &wiring, role, ignores));
            pending.extend(sites.filter(|site| !site.cases.is_empty()).map(|site| block_of(&site)));
        }
        let mut holders = HashMap::<_, Vec<_>>::new();
        for folder in &workspace.folders {
            for file in &workspace.module(folder).files {
                holders.entry(real(file)).or_default().push(folder.clone());
            }
        }
        let (changes, refusals, roots) = Default::default();
        Self { workspace, ignores, callers, holders, pending, changes, refusals, roots }
    }

    /// Whether the role has no finding left to mend.
    pub fn mend(&mut self, block: &RoleBlock) -> bool {
        let roots: Vec<Root> = self.read_callers([&block.0]).into_iter().flatten().collect();
        let wirings: Vec<Wiring<'_>> = roots.iter().map(|root| Wiring::new(&root.graph)).collect();
        let mut sites = Vec::new();
        for (root, wiring) in roots.iter().zip(&wirings) {
            let roles = wiring.roles.values().filter(|role| root.graph[role.node].name == block.1);
            let all = roles.map(|role| Site::new(root, wiring, role, self.ignores));
            sites.extend(all.filter(|site| block_of(site) == *block));
        }
        if sites.iter().all(|site| site.cases.is_empty()) {
            return true;
        }
        let address = |site: &Site<'_>| {
            (site.root.graph.root.clone(), site.root.graph.address(site.role.node))
        };
        let roles: Vec<(String, String)> = sites.iter().map(address).collect();
        let result = plan(&sites).and_then(|edits| self.attempt(&edits, &roles));
        self.refusals.extend(roles.into_iter().filter_map(|role| Some((role, result.err()?))));
        result.is_ok()
    }

    fn attempt(&mut self, edits: &Edits, roles: &[(String, String)]) -> Result<(), Refusal> {
        let (mut texts, mut opened) = (BTreeMap::new(), Vec::new());
        for edits in edits.files.values() {
            let path = real(&edits.file);
            let holders = self.holders.get(&path).ok_or(Refusal::OutsideFolder)?;
            if holders.len() > 1 && !edits.suits_any_module {
                return Err(Refusal::UneditableFile);
            }
            if !self.changes.contains_key(&path) {
                opened.push(Change::open(&edits.file, path.clone(), self.workspace.name(&path))?);
            }
            texts.insert(path, edits.apply()?);
        }
        let folders: BTreeSet<&PathBuf> =
            texts.keys().flat_map(|path| &self.holders[path]).collect();
        let roots = self.verify(&folders, &texts, roles)?;
        self.roots.extend(roots);
        self.changes.extend(opened.into_iter().map(|change| (change.path.clone(), change)));
        for (path, text) in texts {
            self.changes.entry(path).and_modify(|change| change.set_text(&text));
        }
        Ok(())
    }

    /// Puts the edited modules in place of the old, unless a scan of them fails. Gives the roots scanned.
    fn verify(
        &self,
        folders: &BTreeSet<&PathBuf>,
        texts: &BTreeMap<PathBuf, String>,
        roles: &[(String, String)],
    ) -> Result<Vec<String>, Refusal> {
        let scan = || -> Result<Vec<(String, Faults)>, Refusal> {
            let roots = self.read_callers(folders.iter().copied()).into_iter();
            roots
                .map(|root| root.map(|it| (it.graph.root.clone(), Faults::of(&it, self.ignores))))
                .collect()
        };
        let before = scan()?;
        let old: Vec<Rc<Module>> =
            folders.iter().map(|folder| self.workspace.module(folder)).collect();
        let new: Vec<Module> = old.iter().map(|module| edited(module, texts)).collect();
        if !old.iter().all(|it| it.is_readable()) || !new.iter().all(Module::is_readable) {
            return Err(Refusal::Unproven);
        }
        new.into_iter().for_each(|module| self.workspace.replace(Rc::new(module)));
        let result = scan().and_then(|after| {
            before.iter().zip(after).try_for_each(|((root, before), (_, after))| {
                let own = roles.iter().filter(|(of, _)| of == root).map(|(_, role)| role.clone());
                after.check(before, &own.collect::<Vec<_>>())
            })
        });
        if result.is_err() {
            old.into_iter().for_each(|module| self.workspace.replace(module));
        }
        result.map(|()| before.into_iter().map(|(root, _)| root).collect())
    }

    /// These roots could all be read at first, so only a new cycle can stop one now.
    fn read_callers<'p>(
        &self,
        modules: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Vec<Result<Root, Refusal>> {
        let folders: BTreeSet<&PathBuf> =
            modules.into_iter().filter_map(|it| self.callers.get(it)).flatten().collect();
        let read = |folder: &Path| Root::read(self.workspace, folder).map_err(|_| Refusal::Cycle);
        folders.into_iter().map(|folder| read(folder)).collect()
    }
}

fn block_of(site: &Site<'_>) -> RoleBlock {
    let role = site.shape(site.role.node);
    (role.module.folder.clone(), role.name().to_owned())
}

fn real(file: &SourceFile) -> PathBuf {
    file.path.canonicalize().unwrap_or_else(|_| file.path.clone())
}

fn edited(module: &Module, texts: &BTreeMap<PathBuf, String>) -> Module {
    let file = |file: &Arc<SourceFile>| match texts.get(&real(file)) {
        Some(text) => Arc::new(SourceFile::new(file.name.clone(), file.path.clone(), text.clone())),
        None => file.clone(),
    };
    Module::parse(module.folder.clone(), module.files.iter().map(file).collect())
}
