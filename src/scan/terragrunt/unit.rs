//! One unit: a folder's `terragrunt.hcl`, merged with the files that it includes.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::visit::{Visit, visit_expr};

use super::config::{Config, Configs, argument, label};
use super::evaluate::{Include, Scope, Text, names};
use super::generated::Generated;
use crate::scan::source::Place;

/// How a source that is no path can start, other than with a scheme.
const HOSTS: [&str; 3] = ["git@", "github.com/", "bitbucket.org/"];

#[derive(Default)]
pub struct Unit {
    pub file: PathBuf,
    pub included: Vec<PathBuf>,
    /// The canonical folders that its source can be. There are several if a condition chooses.
    pub modules: Vec<PathBuf>,
    /// Why no module of it was read.
    pub unread: Option<(Place, &'static str)>,
    /// What keeps us from knowing which local module it deploys.
    pub unknown_source: Option<Place>,
    /// What may put files into its module, besides `generated`.
    pub unknown_files: Option<Place>,
    pub generated: Vec<Generated>,
    /// The `generate` blocks that it includes, but replaces by another of the same label.
    pub replaced: Vec<Generated>,
    pub from_dependencies: Vec<Passed>,
}

/// An input whose value comes from a `dependency`.
pub struct Passed {
    pub name: String,
    pub dependency: String,
    pub place: Place,
}

impl Unit {
    pub fn read(file: &Path, configs: &mut Configs<'_>) -> Self {
        let mut unit = Self { file: file.to_owned(), ..Self::default() };
        let (workspace, folder) = (configs.workspace, file.parent().unwrap_or(file));
        let Some(own) = configs.get(file) else {
            let place = Place::Named(workspace.name(file), None);
            unit.unknown_files = Some(place.clone());
            unit.lose_source(place, "its configuration cannot be read as HCL");
            return unit;
        };
        let alone = Scope { workspace, unit: folder, config: &own, includes: &[] };
        let (includes, merged) = unit.include(alone, configs);
        // What comes later wins.
        let scopes: Vec<Scope<'_>> = (merged.iter().chain([&own]))
            .map(|config| Scope { config, includes: &includes, ..alone })
            .collect();
        scopes.iter().for_each(|scope| unit.merge(*scope));
        unit.generated.retain(Generated::writes_terraform);

        let source = |it: &Scope<'_>| {
            let source = it.config.setting("terraform", "source")?;
            Some((it.config.place(source), it.choices(source)))
        };
        let is_module = workspace.folders.contains(folder);
        match scopes.iter().rev().find_map(source) {
            Some((place, choices)) => unit.locate(place, &choices),
            None if is_module => unit.modules.push(folder.to_owned()),
            None => {
                if let Some(place) = unit.unknown_files.clone() {
                    unit.lose_source(place, "a file that it includes cannot be read");
                }
            }
        }
        // Terragrunt copies a unit's own files over those of its source.
        if is_module && unit.modules != [folder] {
            unit.unknown_files = Some(Place::Named(workspace.name(folder), None));
        }
        unit
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    /// Whether it writes a file of this name, in place of any that its module has.
    pub fn generates(&self, file: &Path) -> bool {
        let mut paths = self.generated.iter().filter_map(|it| it.path.as_deref());
        paths.any(|path| file.ends_with(path))
    }

    /// Gives the included files by label, and those of them that are merged into the unit.
    fn include(
        &mut self,
        own: Scope<'_>,
        configs: &mut Configs<'_>,
    ) -> (Vec<Include>, Vec<Rc<Config>>) {
        let (mut all, mut merged) = (Vec::new(), Vec::new());
        for block in own.config.body.get_blocks("include") {
            let text = |name| argument(block, name).and_then(|it| own.text(it));
            let path = text("path").and_then(|path| own.unit.join(path).canonicalize().ok());
            self.included.extend(path.clone());
            let Some(config) = path.and_then(|path| configs.get(&path)) else {
                self.unknown_files = Some(own.config.place(&block.ident));
                continue;
            };
            if text("merge_strategy").as_deref() != Some("no_merge") {
                merged.push(config.clone());
            }
            all.push((label(block).to_owned(), config));
        }
        (all, merged)
    }

    fn merge(&mut self, scope: Scope<'_>) {
        let config = scope.config;
        if let Some(attribute) = config.body.get_attribute("generate") {
            self.unknown_files = Some(config.place(&attribute.key));
        }
        for block in Generated::all(scope) {
            self.replaced.extend(self.generated.extract_if(.., |it| it.label == block.label));
            self.generated.push(block);
        }
        if let Some(inputs) = config.body.get_attribute("inputs") {
            // `merge` is the usual way to put inputs together.
            let parts = inputs.value.as_func_call().map(|call| Vec::from_iter(call.args.iter()));
            let objects = parts.unwrap_or(vec![&inputs.value]).into_iter();
            for (key, value) in objects.filter_map(Expression::as_object).flat_map(|it| it.iter()) {
                let name = match key {
                    ObjectKey::Ident(name) => name.as_str(),
                    ObjectKey::Expression(name) => name.as_str().unwrap_or_default(),
                };
                let mut found = Dependency(None);
                found.visit_expr(value.expr());
                self.from_dependencies.retain(|it| it.name != name);
                self.from_dependencies.extend(found.0.map(|dependency| Passed {
                    name: name.to_owned(),
                    dependency,
                    place: config.place(value.expr()),
                }));
            }
        }
    }

    fn locate(&mut self, place: Place, choices: &[Text]) {
        let mut why = "its source is remote";
        for Text { known, is_whole } in choices {
            let has_scheme = known.contains("::") || known.contains("://");
            if has_scheme || HOSTS.iter().any(|host| known.starts_with(host)) {
                continue;
            }
            if !is_whole {
                self.unknown_source = Some(place.clone());
                why = "its source is computed";
            } else if let Ok(folder) = self.folder().join(known).canonicalize() {
                self.modules.push(folder);
            } else {
                why = "its source does not exist";
            }
        }
        self.modules.dedup();
        self.unread = self.modules.is_empty().then_some((place, why));
    }

    fn lose_source(&mut self, place: Place, why: &'static str) {
        self.unknown_source = Some(place.clone());
        self.unread = Some((place, why));
    }
}

/// The first dependency that an expression refers to.
struct Dependency(Option<String>);

impl Visit for Dependency {
    fn visit_expr(&mut self, node: &Expression) {
        match names(node)[..] {
            ["dependency", name, ..] if self.0.is_none() => self.0 = Some(name.to_owned()),
            _ => visit_expr(self, node),
        }
    }
}
