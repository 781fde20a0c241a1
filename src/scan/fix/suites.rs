//! The suites of `terraform test`, which a gate can break: they may stand in for the AWS provider, or
//! configure it, and not do so for iamready.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::site::Call;
use crate::scan::source::Place;
use crate::scan::terraform::Workspace;
use crate::scan::terraform::syntax::{self, Block, Body, Expr, is_json};

const ENDINGS: [&str; 4] = [".tftest.hcl", ".tofutest.hcl", ".tftest.json", ".tofutest.json"];

/// How far below its module `-test-directory` is taken to reach.
const MAX_DEPTH: usize = 4;

/// By each module that a suite runs.
pub struct Suites(HashMap<PathBuf, Vec<Suite>>);

#[derive(Clone)]
struct Suite {
    /// The block that shows that it is not ready for a gate.
    unprepared: Option<Place>,
    mocks_gates: bool,
}

impl Suites {
    pub fn read(workspace: &Workspace) -> Self {
        let of_module = |folder: &PathBuf| {
            let files = files_under(workspace, folder, MAX_DEPTH).into_iter();
            files.flat_map(|path| read(workspace, folder, &path)).collect_vec()
        };
        Self(workspace.folders.iter().flat_map(of_module).into_group_map())
    }

    /// A suite that a gate would break, of this module or of one that calls it.
    pub fn unprepared(&self, call: Call<'_>) -> Option<&Place> {
        self.around(call).find_map(|it| it.unprepared.as_ref())
    }

    /// Whether a test may see a gate's outputs differ from its role's. A mock makes them up.
    pub fn may_mock_gates(&self, call: Call<'_>) -> bool {
        self.around(call).any(|it| it.mocks_gates || it.unprepared.is_some())
    }

    /// Whether a suite runs this module as a root.
    pub fn run(&self, module: &Path) -> bool {
        self.0.contains_key(module)
    }

    fn around(&self, call: Call<'_>) -> impl Iterator<Item = &Suite> {
        call.outward().filter_map(|it| self.0.get(&it.module().folder)).flatten()
    }
}

/// It leaves out those of the modules inside, but a module's folder of tests may be a module too.
fn files_under(workspace: &Workspace, folder: &Path, depth: usize) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let of = |path: PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_apart = name.starts_with('.')
            || name == "node_modules"
            || !name.contains("test") && workspace.folders.contains(&path);
        match ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            true => vec![path],
            false if is_apart || depth == 0 => Vec::new(),
            false => files_under(workspace, &path, depth - 1),
        }
    };
    paths.sorted().flat_map(of).collect()
}

/// A suite of `module`, for each module that it runs.
fn read(workspace: &Workspace, module: &Path, path: &Path) -> Vec<(PathBuf, Suite)> {
    let file = workspace.file(path).ok().filter(|file| !is_json(file));
    let parsed = file.and_then(|file| Some((syntax::parse(&file, 0).ok()?.blocks, file)));
    // One that cannot be read may hold anything.
    let Some((blocks, file)) = parsed else {
        let unprepared = Some(Place::Named(workspace.name(path), None));
        return vec![(module.to_owned(), Suite { unprepared, mocks_gates: true })];
    };
    let suite = Suite {
        unprepared: stand_in(&blocks).map(|it| Place::Span(file, it.header.range())),
        mocks_gates: blocks.iter().any(mocks_gates),
    };
    let others = blocks.iter().flat_map(|run| run.body.blocks("module"));
    let others = others.filter_map(|it| it.get("source").and_then(Expr::as_text));
    let others = others.filter_map(|source| module.join(source).canonicalize().ok());
    others.chain([module.to_owned()]).map(|it| (it, suite.clone())).collect()
}

/// Without defaults, a mocked gate gives its consumers a random text for an ARN.
fn mocks_gates(block: &Block) -> bool {
    block.labels == ["iamready"] && block.body.entry("mock_resource").is_some()
}

/// The first block that takes the place of AWS, or of its settings, with no counterpart for iamready.
fn stand_in(blocks: &[Block]) -> Option<&Block> {
    let alias = |block: &Block| block.body.get("alias").and_then(Expr::as_text).map(str::to_owned);
    let ours = || blocks.iter().filter(|it| it.keyword != "run" && it.labels == ["iamready"]);
    let mocks = || ours().filter(|it| mocks_gates(it));
    blocks.iter().find(|block| match block.keyword.as_str() {
        "provider" => block.labels == ["aws"] && !ours().any(|it| alias(it) == alias(block)),
        "mock_provider" if block.labels == ["aws"] => {
            let mut mocked = block.body.blocks("mock_resource");
            !mocks().any(|it| alias(it) == alias(block))
                || !mocked.any(|it| gives_a_role_id(it, "defaults"))
                || overrides(block).any(makes_up_a_role_id)
        }
        _ => overrides(block).any(|it| mocks().next().is_none() || makes_up_a_role_id(it)),
    })
}

/// The block itself, or those inside it.
fn overrides(block: &Block) -> impl Iterator<Item = &Body> {
    ["override_resource", "override_data", "override_module"].into_iter().flat_map(|keyword| {
        block.body.blocks(keyword).chain((block.keyword == keyword).then_some(&block.body))
    })
}

/// Even a mocked gate refuses a random text for a role's id.
fn makes_up_a_role_id(body: &Body) -> bool {
    let target = body.get("target").map(Expr::references).unwrap_or_default();
    let mut names = target
        .iter()
        .flat_map(|it| it.steps.iter().filter_map(|step| step.as_attribute()).chain([&*it.root]));
    names.any(|name| name == "aws_iam_role") && !gives_a_role_id(body, "values")
}

fn gives_a_role_id(body: &Body, argument: &str) -> bool {
    let Some(Expr::Object(pairs)) = body.get(argument) else { return false };
    pairs.iter().any(|(key, _)| key.as_text() == Some("unique_id"))
}
