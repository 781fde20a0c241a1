//! A root module and every call below it, with a node for each declaration of each call.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::attachments::Attachments;
use super::installed::Installed;
use super::module::{Declaration, Kind, Module};
use super::syntax::Expr;
use super::workspace::{Workspace, local_source};
use crate::policy::quote;
use crate::scan::order::Node;
use crate::scan::report::{Notice, NoticeKind};

/// What one root module may add up to, with each call of a module counted.
const MAX_CALLS: usize = 10_000;
const MAX_BLOCKS: usize = 1_000_000;
const MAX_SOURCE_BYTES: usize = 128 << 20;

pub struct Tree {
    /// Each caller comes before what it calls. An index here is also the graph's scope.
    pub instances: Vec<Instance>,
    pub notices: Vec<Notice>,
    pub attachments: Attachments,
    source_bytes: usize,
}

/// The root module, or one call of a module.
pub struct Instance {
    /// Empty if it could not be read.
    pub module: Rc<Module>,
    pub is_read: bool,
    pub is_installed: bool,
    /// The caller, and the call among its declarations.
    pub call: Option<(usize, usize)>,
    /// The instance that each call makes.
    pub children: HashMap<usize, usize>,
    first_node: usize,
}

/// Why a root module's calls cannot be followed.
pub struct Refused {
    pub error: Notice,
    /// The modules that the error stands for. Trying each as a root would meet the limit again.
    pub covered: Vec<PathBuf>,
}

impl Instance {
    pub fn node(&self, declaration: usize) -> Node {
        Node::new(self.first_node + declaration)
    }

    /// The node that follows everything in the module.
    pub fn end(&self) -> Node {
        self.node(self.module.declarations.len())
    }

    /// The node that stands for any output, if the module could not be read.
    pub fn unread_outputs(&self) -> Node {
        self.node(self.module.declarations.len() + 1)
    }

    fn next_node(&self) -> usize {
        self.unread_outputs().index() + 1
    }
}

impl Tree {
    pub fn new(workspace: &Workspace, root: &Path) -> Result<Self, Refused> {
        let attachments = Attachments::within(workspace.searched.clone());
        let mut tree =
            Self { instances: Vec::new(), notices: Vec::new(), attachments, source_bytes: 0 };
        let data_folder = workspace.data_folder.as_deref().unwrap_or(Path::new(".terraform"));
        let installed = Installed::all(&root.join(data_folder));
        tree.add(Some(workspace.module(root)), None, false);
        // Each open instance with the next declaration to look at. A loop, as a chain can be long.
        let mut open = vec![(0, 0)];
        let mut callers = HashSet::from([root.to_owned()]);
        while let Some((caller, from)) = open.pop() {
            let module = tree.instances[caller].module.clone();
            let mut rest = module.declarations.iter().enumerate().skip(from);
            let Some((index, call)) = rest.find(|(_, it)| it.kind == Kind::Call) else {
                callers.remove(&module.folder);
                continue;
            };
            open.push((caller, index + 1));
            let fail = |message, covered| Refused {
                error: Notice::error(module.place(call.header), message),
                covered,
            };
            if let Some(excess) = tree.excess() {
                let message = format!("{} {excess}.", quote(&workspace.name(root)));
                return Err(fail(message, tree.folders().collect()));
            }
            let local = local_source(&module, call);
            let is_installed = local.is_none() || tree.instances[caller].is_installed;
            let entry = local.is_none().then(|| installed.get(&tree.key(caller, call))).flatten();
            let is_stale = entry.is_some_and(|entry| entry.is_stale(call));
            let folder = local.clone().or(entry.filter(|_| !is_stale).map(|it| root.join(&it.dir)));
            let folder = folder.and_then(|folder| folder.canonicalize().ok());
            if folder.as_ref().is_some_and(|folder| !callers.insert(folder.clone())) {
                let message = format!("{} calls a module that it is inside.", quote(&call.name));
                return Err(fail(message, Vec::new()));
            }
            let child = folder.as_ref().map(|folder| workspace.module(folder));
            if let Some(why) = why_unread(call, local.is_some(), is_stale, child.as_deref()) {
                let message = format!("{} was not read: {why}.", quote(&call.name));
                let kind = match child.is_none() {
                    true => NoticeKind::NotInstalled(format!(
                        "module.{}",
                        tree.key(caller, call).replace('.', ".module.")
                    )),
                    false => NoticeKind::Unread,
                };
                tree.notices.push(Notice { kind, place: Some(module.place(call.header)), message });
            }
            let child = tree.add(child, Some((caller, index)), is_installed);
            if tree.instances[child].is_read {
                open.push((child, 0));
            } else if let Some(folder) = folder {
                callers.remove(&folder);
            }
        }
        Ok(tree)
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.instances.iter().map(|instance| instance.module.folder.clone())
    }

    pub fn node_count(&self) -> usize {
        self.instances.last().map_or(0, Instance::next_node)
    }

    /// A node's instance, and its declaration there. Past the declarations come the instance's own nodes.
    pub fn locate(&self, node: Node) -> (usize, usize) {
        let scope = self.instances.partition_point(|it| it.first_node <= node.index()) - 1;
        (scope, node.index() - self.instances[scope].first_node)
    }

    pub fn declaration(&self, node: Node) -> Option<&Declaration> {
        let (scope, index) = self.locate(node);
        self.instances[scope].module.declarations.get(index)
    }

    /// The caller's scope and the `module` block that make an instance.
    pub fn call(&self, scope: usize) -> Option<(usize, &Declaration)> {
        let (caller, index) = self.instances[scope].call?;
        Some((caller, &self.instances[caller].module.declarations[index]))
    }

    /// The calls that lead to an instance, from the nearest to the root's.
    pub fn calls(&self, scope: usize) -> impl Iterator<Item = (usize, &Declaration)> {
        std::iter::successors(self.call(scope), |(caller, _)| self.call(*caller))
    }

    /// The node of the call, which everything in the module follows.
    pub fn start(&self, scope: usize) -> Option<Node> {
        let (caller, index) = self.instances[scope].call?;
        Some(self.instances[caller].node(index))
    }

    fn excess(&self) -> Option<&'static str> {
        let limits = [
            (self.instances.len() > MAX_CALLS, "makes more than 10,000 module calls"),
            (
                self.node_count() > MAX_BLOCKS,
                "has more than 1,000,000 blocks and locals, with each module call counted",
            ),
            (
                self.source_bytes > MAX_SOURCE_BYTES,
                "has more than 128 MiB of source, with each module call counted",
            ),
        ];
        limits.into_iter().find_map(|(is_over, excess)| is_over.then_some(excess))
    }

    fn add(
        &mut self,
        module: Option<Rc<Module>>,
        call: Option<(usize, usize)>,
        is_installed: bool,
    ) -> usize {
        self.notices.extend(module.iter().flat_map(|module| module.errors.clone()));
        let module = module.filter(|module| module.is_readable() && !module.files.is_empty());
        self.source_bytes +=
            module.iter().flat_map(|it| &it.files).map(|it| it.text.len()).sum::<usize>();
        let (scope, first_node) = (self.instances.len(), self.node_count());
        if let Some((caller, index)) = call {
            self.instances[caller].children.insert(index, scope);
        }
        let (is_read, module, children) =
            (module.is_some(), module.unwrap_or_default(), HashMap::new());
        self.instances.push(Instance { module, is_read, is_installed, call, children, first_node });
        scope
    }

    /// How `modules.json` names a call: `app.service`.
    fn key(&self, caller: usize, call: &Declaration) -> String {
        let outer = self.calls(caller).map(|(_, call)| call.label());
        let mut labels: Vec<&str> = std::iter::once(call.label()).chain(outer).collect();
        labels.reverse();
        labels.join(".")
    }
}

fn why_unread(
    call: &Declaration,
    is_local: bool,
    is_stale: bool,
    module: Option<&Module>,
) -> Option<&'static str> {
    Some(match module {
        Some(module) if !module.is_readable() => "it has an error",
        Some(module) if module.files.is_empty() => "its folder has no configuration",
        Some(_) => return None,
        None if is_stale => {
            "it was installed with another `source` or `version`. Run `terraform get` again"
        }
        None if is_local => "its folder does not exist",
        None if call.body.get("source").and_then(Expr::as_text).is_none() => {
            "its `source` is computed, and it is not installed. Run `tofu get` first"
        }
        None => "it is not installed. Run `terraform get` or `init` first",
    })
}
