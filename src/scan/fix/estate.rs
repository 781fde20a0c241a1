//! What the fixer knows of the scanned folder as a whole, and which of its files can take an edit.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use strum::{EnumString, VariantNames};

use super::address::Address;
use super::callers::Callers;
use super::edit::Edit;
use super::files::{self, LOCK_FILE, real};
use super::refusal::{Cause, Refusal};
use super::shape::Shape;
use super::suites::Suites;
use crate::scan::source::{Place, SourceFile};
use crate::scan::terraform::module::{Kind, Module};
use crate::scan::terraform::{Root, Workspace};
use crate::scan::terragrunt::Units;

/// The flags of `--fix`.
#[derive(Default)]
pub struct Settings {
    pub gates: Gates,
    pub provider_source: Option<Address>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Gates {
    /// Where iamready will be configured as `aws` is.
    #[default]
    Auto,
    /// Also in a module whose callers are out of sight.
    Always,
    Never,
}

pub struct Estate<'a> {
    pub workspace: &'a Workspace,
    pub callers: Callers,
    pub units: Units,
    pub suites: Suites,
    pub gates: Gates,
    /// Where the provider comes from.
    pub address: Address,
    admitted: RefCell<HashMap<PathBuf, Admission>>,
    twins: RefCell<HashMap<PathBuf, Option<Place>>>,
}

/// Whether a file is read by several modules, unless it can take no edit at all.
type Admission = Result<bool, Refusal>;

impl<'a> Estate<'a> {
    pub fn new(workspace: &'a Workspace, roots: &[Root], settings: &Settings) -> Self {
        Self {
            workspace,
            callers: Callers::new(workspace, roots),
            units: Units::read(workspace),
            suites: Suites::read(workspace),
            gates: settings.gates,
            address: Address::choose(workspace, settings.provider_source.as_ref()),
            admitted: RefCell::default(),
            twins: RefCell::default(),
        }
    }

    pub fn read_units_again(&mut self) {
        self.units = Units::read(self.workspace);
    }

    /// Whether a module shows that it is deployed as it stands, and not only by callers.
    pub fn is_deployed(&self, module: &Module) -> bool {
        // A block with only an alias asks the caller for a provider.
        let mut providers = module.of_kind(Kind::Provider).map(|(_, it)| &it.body.0);
        // A module for Terragrunt has an empty backend, and gets its provider from a unit.
        let mut backends = module.settings.iter().flat_map(|it| &it.body.0).filter(|it| {
            let text = module.text(it.span);
            matches!(&*it.name, "backend" | "cloud")
                && (text.contains('=') || text.contains("local"))
        });
        self.workspace.is_deployed(&module.folder)
            || backends.next().is_some()
            || providers.any(|body| !matches!(&body[..], [only] if *only.name == *"alias"))
            || module.folder.join(LOCK_FILE).exists()
    }

    /// Why a file of a module is not a person's own source, if it is not.
    pub fn flaw(&self, module: &Path, file: &SourceFile) -> Option<Cause> {
        let is_replaced = self.units.of(module).any(|unit| unit.generates(&file.path));
        files::flaw(file).or(is_replaced.then_some(Cause::Generated))
    }

    /// Whether a file is a good place for something new: both engines read it, in this module alone.
    pub fn is_good(&self, module: &Module, file: &SourceFile) -> bool {
        self.flaw(&module.folder, file).is_none()
            && !files::is_tofu_only(module, file)
            && !file.path.is_symlink()
    }

    /// `near`, or else its module's last block in a good file, or else `near` in a linked file.
    pub fn good_place<'m>(&self, near: Shape<'m>) -> Result<Shape<'m>, Refusal> {
        let module = near.module;
        let others = module.declarations.iter().rev().filter(|it| it.kind != Kind::Local);
        let mut blocks = std::iter::once(near).chain(others.map(|block| Shape { module, block }));
        match blocks.find(|it| self.is_good(module, it.file())) {
            Some(good) => Ok(good),
            None if near.is_tofu_only() => Err(near.refuse(Cause::TofuOnly)),
            None => Ok(near),
        }
    }

    pub fn admit(&self, edit: &Edit) -> Result<(), Refusal> {
        let mut admitted = self.admitted.borrow_mut();
        let known =
            admitted.entry(edit.file.path.clone()).or_insert_with(|| self.check(&edit.file));
        match known.clone()? && !edit.suits_any_module() {
            true => Err(Cause::Linked.at(whole(&edit.file))),
            false => Ok(()),
        }
    }

    fn check(&self, file: &Arc<SourceFile>) -> Admission {
        let path = real(file);
        let holders = self.callers.holders(&path);
        let refuse = |cause: Cause| Err(cause.at(whole(file)));
        let is_ours = !holders.is_empty() || file.path.extension().is_some_and(|it| it == "hcl");
        if !is_ours || !self.workspace.searched.iter().any(|top| path.starts_with(top)) {
            return refuse(Cause::OutsideFolder);
        }
        for folder in holders {
            if let Some(error) = self.callers.broken_caller(folder) {
                return Err(Cause::BrokenCaller.at(error.clone()));
            }
            let mut twins = self.twins.borrow_mut();
            let find = || files::twin(&self.workspace.module(folder)).map(whole);
            if let Some(twin) = twins.entry(folder.clone()).or_insert_with(find) {
                return Err(Cause::Twins.at(twin.clone()));
            }
        }
        let flaw = holders.iter().find_map(|folder| self.flaw(folder, file));
        let flaw = flaw.or_else(|| files::flaw(file)).or_else(|| files::flaw_on_disk(&path));
        flaw.map_or(Ok(holders.len() > 1), refuse)
    }
}

fn whole(file: &Arc<SourceFile>) -> Place {
    Place::Named(file.name.clone(), None)
}
