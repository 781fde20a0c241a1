//! `iamready scan`: finds the races between roles and their consumers, with no credentials, plan or
//! network.
//!
//! A reader for each engine builds a [`graph::Graph`]. `trace` and `wiring` find each role's policies,
//! gates and consumers in it, and `rules` judges those. Only the readers, `baseline` and `fix` touch files.

mod address;
mod baseline;
pub mod catalog;
mod code;
mod documents;
pub mod fix;
pub mod graph;
pub mod inheritance;
mod order;
pub mod pulumi;
mod report;
mod rule;
pub mod rules;
mod source;
mod staging;
pub mod terraform;
mod terragrunt;
mod trace;
mod value;
mod wiring;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use address::Address;
pub use baseline::Baseline;
use baseline::{NOT_INSTALLED, RootBaseline};
use ignore::gitignore::Gitignore;
pub use report::{Explanation, Finding, Notice, NoticeKind, Report};
pub use rule::{Rule, Severity};
pub use rules::Ignore;
use rules::judge;
pub use source::{Place, SourceFile};
use terraform::Workspace;
pub use terraform::{Engine, exclusions};

/// The deepest input that is allowed needs more than a thread has by default.
const STACK_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Options {
    pub engine: Option<Engine>,
    pub ignores: Vec<Ignore>,
    /// `TF_DATA_DIR`.
    pub data_folder: Option<PathBuf>,
    /// The folders to leave out of the search.
    pub exclude: Option<Gitignore>,
    pub baseline: Option<Baseline>,
}

/// Scans a folder of Terraform, or a file that Pulumi printed.
pub fn scan(path: &Path, options: &Options) -> Report {
    let name = path.to_string_lossy();
    if path.is_dir() {
        return scan_folders(&[path], options);
    }
    match std::fs::File::open(path) {
        Ok(_) if terraform::is_configuration(&name) => {
            Report::failed(unusable(&name, "it is one file of a module. Give the module's folder"))
        }
        Ok(file) => scan_pulumi(&name, file, options),
        Err(error) => Report::failed(unusable(&name, &error.to_string())),
    }
}

/// A module in one folder is judged through its callers in the others.
pub fn scan_folders(folders: &[impl AsRef<Path>], options: &Options) -> Report {
    let (workspace, errors) = search(folders, options);
    let errors = errors.into_iter().map(Report::failed);
    Report::merge(errors.chain([scan_workspace(&workspace, options)]))
}

/// Scans a preview or a stack export. `name` is for messages.
pub fn scan_pulumi(name: &str, input: impl Read, options: &Options) -> Report {
    match source::read_text(input, pulumi::MAX_FILE_MIB).and_then(|text| pulumi::read(&text)) {
        Ok(graph) => {
            let baseline = options
                .baseline
                .as_ref()
                .map(|baseline| RootBaseline { baseline, root: &graph.root });
            Report::merge([judge(&graph, &options.ignores, baseline)])
        }
        Err(why) => Report::failed(unusable(name, &why)),
    }
}

/// Finds the modules under a folder. It is an error if there are none.
pub fn open(folder: &Path, options: &Options) -> Result<Workspace, Notice> {
    let (workspace, mut errors) = search(&[folder], options);
    errors.pop().map_or(Ok(workspace), Err)
}

fn search(folders: &[impl AsRef<Path>], options: &Options) -> (Workspace, Vec<Notice>) {
    let mut workspace = Workspace::new(options.engine, options.data_folder.clone());
    let search = |folder: &Path| {
        let why = match workspace.search(folder, options.exclude.as_ref()) {
            Ok(true) => return None,
            Ok(false) if folder.is_file() => "it is a file, and only folders are scanned together",
            Ok(false) => {
                "it holds no Terraform or OpenTofu module. For Pulumi, run \
                 `pulumi preview --json --show-sames | iamready scan -`"
            }
            Err(error) => &error.to_string(),
        };
        Some(unusable(&folder.to_string_lossy(), why))
    };
    let errors = folders.iter().map(AsRef::as_ref).filter_map(search).collect();
    for module in terragrunt::Units::read(&workspace).modules() {
        workspace.deploy(module.to_owned());
    }
    (workspace, errors)
}

pub fn scan_workspace(workspace: &Workspace, options: &Options) -> Report {
    let units = terragrunt::Units::read(workspace);
    let reports = terraform::roots(workspace).map(|root| match root {
        Ok(root) => {
            let name =
                options.baseline.as_ref().map(|it| it.root(&root.folder)).unwrap_or_default();
            let baseline =
                options.baseline.as_ref().map(|baseline| RootBaseline { baseline, root: &name });
            let mut report = judge(&root.graph, &options.ignores, baseline);
            report.notices.extend(units.roles_from_dependencies(&root));
            let is_accepted = |notice: &Notice| match (&notice.kind, baseline) {
                (NoticeKind::NotInstalled(call), Some(it)) => {
                    it.accepts(NOT_INSTALLED, None, call.clone(), None)
                }
                _ => false,
            };
            report.notices.extend(root.tree.notices.into_iter().filter(|it| !is_accepted(it)));
            report
        }
        Err(error) => Report::failed(error),
    });
    let notices = workspace.skipped.iter().cloned().chain(units.unread()).collect();
    let skipped = Report { notices, ..Report::default() };
    Report::merge(reports.chain([skipped]))
}

/// Runs a scan on a thread with enough stack. It is an error if the scan panics.
pub fn on_a_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        thread.join().map_err(|_| io::Error::other("this is a fault in iamready. Please report it"))
    })
}

fn unusable(name: &str, why: &str) -> Notice {
    Notice::error(Place::Named(name.to_owned(), None), format!("It cannot be scanned: {why}."))
}
