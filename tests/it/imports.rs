//! Reads from source files which modules import which of their siblings.

use std::collections::{BTreeMap, BTreeSet};

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree, Visibility};

pub type Graph = BTreeMap<String, BTreeSet<String>>;

type Path = Vec<String>;

#[derive(Default)]
struct Named {
    paths: Vec<Path>,
    /// Each `pub use` or `use` that a child could reach through `super`.
    uses: Vec<Path>,
}

/// Takes each file's path below the crate's source folder, and its text. An import by a module, or
/// by anything inside it, counts for that module. What a parent re-exports counts for its source.
pub fn imports(files: impl Iterator<Item = (String, String)>) -> Graph {
    let read = |(path, text): (String, String)| {
        let parts = path.trim_end_matches(".rs").split('/');
        let module: Path = parts
            .filter(|part| !["", "mod", "lib", "main"].contains(part))
            .map(str::to_owned)
            .collect();
        let mut named = Named::default();
        named.visit_file(&syn::parse_file(&text).unwrap());
        (module, named)
    };
    let files =
        files.filter(|(path, _)| !path.ends_with("/main.rs") && !path.ends_with("/tests.rs"));
    let modules: BTreeMap<Path, Named> = files.map(read).collect();
    let mut graph = Graph::new();
    for (from, named) in &modules {
        for to in named.paths.iter().filter_map(|path| resolve(&modules, from, path, 0)) {
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            if shared < from.len().min(to.len()) {
                graph
                    .entry(from[..=shared].join("::"))
                    .or_default()
                    .insert(to[..=shared].join("::"));
            }
        }
    }
    graph
}

/// The module that defines what `path` names, if that is in this crate.
fn resolve(
    modules: &BTreeMap<Path, Named>,
    from: &Path,
    path: &[String],
    depth: u8,
) -> Option<Path> {
    let mut at = from.clone();
    for (index, step) in path.iter().enumerate() {
        let child = [at.clone(), vec![step.clone()]].concat();
        match step.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => at = child,
            _ if index == 0 => return None,
            _ => {
                let source = modules.get(&at)?.uses.iter().find(|used| used.last() == Some(step));
                return match source {
                    Some(source) if depth < 8 => resolve(modules, &at, source, depth + 1),
                    _ => Some(at),
                };
            }
        }
    }
    Some(at)
}

pub fn circle(graph: &Graph) -> Option<Vec<&str>> {
    fn walk<'a>(
        graph: &'a Graph,
        trail: &mut Vec<&'a str>,
        clear: &mut BTreeSet<&'a str>,
        at: &'a str,
    ) -> bool {
        let is_again = trail.contains(&at);
        trail.push(at);
        let mut next = graph.get(at).into_iter().flatten();
        if is_again || !clear.contains(at) && next.any(|to| walk(graph, trail, clear, to)) {
            return true;
        }
        clear.extend(trail.pop());
        false
    }
    let (mut trail, mut clear) = (Vec::new(), BTreeSet::new());
    graph.keys().any(|start| walk(graph, &mut trail, &mut clear, start)).then_some(trail)
}

impl Visit<'_> for Named {
    fn visit_item_use(&mut self, item: &ItemUse) {
        let paths = flatten(&item.tree);
        self.uses.extend(paths.clone());
        self.paths.extend(paths);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    /// Inline modules hold tests or generated code.
    fn visit_item_mod(&mut self, _: &ItemMod) {}

    fn visit_visibility(&mut self, _: &Visibility) {}
}

fn flatten(tree: &UseTree) -> Vec<Path> {
    match tree {
        UseTree::Path(path) => {
            let rest = flatten(&path.tree).into_iter();
            rest.map(|rest| [vec![path.ident.to_string()], rest].concat()).collect()
        }
        UseTree::Name(name) => vec![vec![name.ident.to_string()]],
        UseTree::Rename(name) => vec![vec![name.ident.to_string()]],
        UseTree::Glob(_) => vec![Vec::new()],
        UseTree::Group(group) => group.items.iter().flat_map(flatten).collect(),
    }
}
