//! The loop: plans a step for many roles at once, tries the edits in memory, and keeps them if a new
//! scan accepts them. A trial reads each root once, so the work grows with the roles, not their square.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use strum::VariantArray;

use super::changes::Changes;
use super::draft::{Draft, Names};
use super::estate::{Estate, Settings};
use super::faults::{Fault, Key, Scanned, alone};
use super::next::{Deployment, deployments};
use super::refusal::{Cause, Refusal};
use super::site::{Reading, RoleBlock, sites};
use super::splice::Revision;
use super::step::{Plan, Step};
use super::verify::{Verdict, judge};
use crate::scan::rules::Ignore;
use crate::scan::terraform::{self, Root, Workspace};

/// Each pass that keeps an edit fixes a finding, and two passes are almost always enough.
const MAX_PASSES: usize = 16;

pub struct Fixer<'a> {
    estate: Estate<'a>,
    ignores: &'a [Ignore],
    roots: BTreeMap<PathBuf, Scanned>,
    /// The roles whose edits must leave existing outputs and arguments alone.
    narrowed: HashSet<(Step, RoleBlock)>,
    pub changes: Changes,
    pub refusals: HashMap<(Step, RoleBlock), Recorded>,
    pub gated: HashSet<RoleBlock>,
    pub ordered: HashSet<RoleBlock>,
    pub deployments: BTreeSet<Deployment>,
}

/// A refusal, with the revision of the text that its place is in.
pub struct Recorded {
    pub refusal: Refusal,
    pub revision: usize,
}

impl<'a> Fixer<'a> {
    pub fn new(workspace: &'a Workspace, ignores: &'a [Ignore], settings: &Settings) -> Self {
        let roots: Vec<Root> = terraform::roots(workspace).flatten().collect();
        let estate = Estate::new(workspace, &roots, settings);
        let scan = |root: Root| (root.folder.clone(), Scanned::new(root, ignores));
        let roots = roots.into_iter().map(scan).collect();
        let (narrowed, changes, refusals, gated, ordered, deployments) = Default::default();
        Self { estate, ignores, roots, narrowed, changes, refusals, gated, ordered, deployments }
    }

    pub fn faults(&self) -> impl Iterator<Item = (&Key, &Fault)> {
        self.roots.values().flat_map(|root| &root.faults)
    }

    /// One role's edit can clear the way for another's, and a second run must find nothing to do.
    pub fn run(&mut self) {
        for _ in 0..MAX_PASSES {
            let revision = self.changes.revision();
            Step::VARIANTS.iter().for_each(|step| self.take(*step));
            if self.changes.revision() == revision {
                break;
            }
        }
    }

    fn take(&mut self, step: Step) {
        let due = self.faults().filter(|(key, _)| step.fixes(key.kind));
        let mut batches = vec![BTreeSet::from_iter(due.map(|(_, fault)| fault.block.clone()))];
        while let Some(batch) = batches.pop() {
            let (plans, refused) = self.plan(step, &batch);
            refused.into_iter().for_each(|(block, refusal)| self.record(step, block, refusal));
            let mut batch = BTreeSet::from_iter(plans.iter().map(|plan| plan.block.clone()));
            let blamed = match (self.attempt(step, &plans), &plans[..]) {
                (Verdict::Accepted, _) => continue,
                (Verdict::Blames(blamed), _) => blamed,
                (Verdict::Fails(cause), [only]) => {
                    vec![(only.block.clone(), cause.at(only.place.clone()))]
                }
                // No role stands out, as when two edits make a cycle together. So halve the batch.
                (Verdict::Fails(_), _) => {
                    batches.push(batch.split_off(&plans[plans.len() / 2].block));
                    Vec::new()
                }
            };
            for (block, refusal) in blamed {
                // An output that other code reads too may be to blame, so try once more without.
                let may_help =
                    matches!(refusal.cause, Cause::Cycle | Cause::UnreadModule | Cause::Unproven);
                if !(may_help && self.narrowed.insert((step, block.clone()))) {
                    batch.remove(&block);
                    self.record(step, block, refusal);
                }
            }
            batches.push(batch);
        }
    }

    /// Gives the plans that have an edit, and what the others, and these, refuse.
    fn plan(
        &self,
        step: Step,
        batch: &BTreeSet<RoleBlock>,
    ) -> (Vec<Plan>, Vec<(RoleBlock, Refusal)>) {
        let roots = self.estate.callers.roots(batch.iter().map(|block| &block.home));
        let roots = roots.into_iter().filter_map(|folder| self.roots.get(folder));
        let readings: Vec<Reading<'_>> = roots.map(|it| Reading::new(&it.root)).collect();
        let (mut names, mut plans, mut refused) = (Names::default(), Vec::new(), Vec::new());
        for (block, sites) in sites(&readings, self.ignores, batch) {
            let is_narrow = self.narrowed.contains(&(step, block.clone()));
            let draft = Draft::new(&self.estate, &mut names, is_narrow);
            let (plan, refusal) = step.plan(&block, &sites, draft);
            refused.extend(refusal.map(|refusal| (block, refusal)));
            plans.extend(plan);
        }
        (plans, refused)
    }

    /// Keeps all the plans' edits, or none.
    fn attempt(&mut self, step: Step, plans: &[Plan]) -> Verdict {
        if plans.is_empty() {
            return Verdict::Accepted;
        }
        let (workspace, callers) = (self.estate.workspace, &self.estate.callers);
        let edits = plans.iter().flat_map(|plan| &plan.edits);
        let Some(revision) = Revision::of(edits, workspace, callers) else {
            return Verdict::Fails(Cause::Unproven);
        };
        // On its own a module may be given anything, as it can be by a caller that is yet to come.
        let mut homes = BTreeSet::from_iter(plans.iter().map(|plan| &plan.block.home));
        homes.retain(|home| !callers.is_root(home));
        let alone_before = alone(workspace, &homes, self.ignores);
        revision.install(workspace);
        // These roots could all be read before, so only a new cycle can stop one now.
        let scan = |folder: &PathBuf| {
            Some(Scanned::new(Root::read(workspace, folder).ok()?, self.ignores))
        };
        let after: Option<Vec<Scanned>> =
            callers.roots(revision.folders()).into_iter().map(scan).collect();
        let verdict = after.as_ref().map_or(Verdict::Fails(Cause::Cycle), |after| {
            let before = after.iter().filter_map(|it| self.roots.get(&it.root.folder));
            let alone_after = alone(workspace, &homes, self.ignores);
            judge(step, plans, before.zip(after), alone_before.iter().zip(&alone_after))
        });
        match (&verdict, after) {
            (Verdict::Accepted, Some(after)) => self.keep(step, plans, revision, after),
            _ => revision.undo(workspace),
        }
        verdict
    }

    fn keep(&mut self, step: Step, plans: &[Plan], revision: Revision, after: Vec<Scanned>) {
        let blocks = plans.iter().map(|plan| plan.block.clone());
        match step {
            Step::Order => self.ordered.extend(blocks),
            Step::List | Step::Follow => {}
            Step::Gate => {
                self.gated.extend(blocks);
                self.estate.read_units_again();
                let roots = after.iter().map(|it| &it.root);
                self.deployments.extend(deployments(&self.estate, roots, &revision));
            }
        }
        self.changes.add(revision);
        self.roots.extend(after.into_iter().map(|it| (it.root.folder.clone(), it)));
    }

    fn record(&mut self, step: Step, block: RoleBlock, refusal: Refusal) {
        let revision = self.changes.revision();
        self.refusals.insert((step, block), Recorded { refusal, revision });
    }
}
