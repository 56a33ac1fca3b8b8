//! Cutting a group that starts no provider into pieces, which engines plan side by side.
//!
//! One engine does not keep all cores busy, and its time grows faster than its graph. A piece
//! waits for those that hold its ancestors, so the shared ancestors go into a small first piece,
//! the trunk, and the branches below it into pieces that wait for nothing else.

use std::collections::BTreeMap;

use terrace_config::Edge;

use crate::feeds::touches;
use crate::round::Round;
use crate::{Mode, Run};

/// The most members of a piece, and the fewest that are worth the start of another engine.
const LARGEST: usize = 50;
const SMALLEST: usize = 20;

impl Round<'_> {
    /// Whether a piece of `picked` gets the plan that it would get with its whole group. An unknown
    /// value that leaves an engine loses its type, and what else was known about it.
    pub(crate) fn can_stand_apart(&self, piece: &[usize], picked: &[usize]) -> bool {
        let run = self.run;
        let elsewhere =
            |at: &usize| picked.binary_search(at).is_ok() && piece.binary_search(at).is_err();
        piece.iter().map(|&at| &run.selection[at]).all(|selected| {
            let is_cut = |edge: &&Edge| {
                let other = run.position(&edge.to).filter(elsewhere);
                other.is_some_and(|other| run.selection[other].group == selected.group)
            };
            let mut cut = run.project.edges(selected.id()).iter().filter(is_cut);
            let mut before = selected.ancestors.iter().filter(|other| elsewhere(other));
            before.all(|&other| self.verdict(other).is_some())
                && !cut.any(|edge| self.carries_unknown(edge))
        })
    }

    fn carries_unknown(&self, edge: &Edge) -> bool {
        self.pending_values(edge).is_some_and(|plan| {
            let outputs = plan.slice.planned_outputs().into_iter();
            let unknown = outputs.filter(|(_, output)| output.unknown != false);
            touches(edge, &unknown.map(|(name, _)| name).collect())
        })
    }
}

impl Run<'_> {
    /// Some instances, group by group, in the order of applying.
    pub(crate) fn by_group(&self, picked: &[usize]) -> Vec<Vec<usize>> {
        let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        picked.iter().for_each(|&at| groups.entry(self.selection[at].group).or_default().push(at));
        groups.into_values().collect()
    }

    /// Cuts some instances into the sorted sets that one engine plans, in the order of applying.
    pub(crate) fn pieces(&self, picked: &[usize]) -> Vec<Vec<usize>> {
        // A new root shares an apply with its ancestors only if it shares their plan.
        let joins = |&at: &usize| self.options.mode == Mode::Normal && self.selection[at].is_new();
        let pieces = |members: Vec<usize>| {
            if self.group_of(members[0]).provider_configurations > 0
                || self.selection[members[0]].is_stateless()
                || members.iter().any(joins)
            {
                return vec![members];
            }
            cut(members, &|at| &self.selection[at].ancestors, self.options.jobs)
        };
        self.by_group(picked).into_iter().flat_map(pieces).collect()
    }
}

/// `members` and each list of `ancestors` are sorted, and an ancestor has the lower number.
fn cut<'a>(
    members: Vec<usize>,
    ancestors: &dyn Fn(usize) -> &'a [usize],
    jobs: usize,
) -> Vec<Vec<usize>> {
    if members.len() < 2 * SMALLEST {
        return vec![members];
    }
    let (mut trunk, mut branches) = (Vec::new(), Vec::<Vec<usize>>::new());
    for &at in members.iter().rev() {
        let follows = |others: &Vec<usize>| {
            others.iter().any(|&other| ancestors(other).binary_search(&at).is_ok())
        };
        let below: usize = branches.iter().filter(|it| follows(it)).map(Vec::len).sum();
        if below >= SMALLEST || follows(&trunk) {
            trunk.push(at);
        } else {
            let joined = branches.extract_if(.., |it| follows(it)).flatten().chain([at]).collect();
            branches.push(joined);
        }
    }

    // A multiple of the jobs leaves no core without work at the end.
    let size = members.len() - trunk.len();
    let count = size.div_ceil(LARGEST).next_multiple_of(jobs.max(1)).min(size / SMALLEST).max(1);
    let mut crown = vec![Vec::new(); count];
    // Siblings stay together, so that one change upstream reaches few pieces.
    branches.sort_by_key(|branch| branch.last().map(|&top| (ancestors(top), top)));
    let mut placed = 0;
    for branch in branches {
        let middle = placed + branch.len() / 2;
        placed += branch.len();
        crown[middle * count / size].extend(branch);
    }
    crown.iter_mut().for_each(|piece| piece.sort_unstable());
    trunk.reverse();
    trunk.chunks(LARGEST).map(<[usize]>::to_vec).chain(crown).filter(|it| !it.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sizes of the pieces, once it is checked that they can be planned in their order.
    fn sizes(members: usize, jobs: usize, parents: fn(usize) -> Vec<usize>) -> Vec<usize> {
        let mut ancestors: Vec<Vec<usize>> = vec![Vec::new()];
        for at in 1..members {
            let above = parents(at).into_iter().flat_map(|up| [&ancestors[up][..], &[up]].concat());
            ancestors.push(Vec::from_iter(std::collections::BTreeSet::from_iter(above)));
        }
        let pieces = cut((0..members).collect(), &|at| &ancestors[at], jobs);
        let mut planned = Vec::new();
        for piece in &pieces {
            assert!(piece.is_sorted());
            planned.extend(piece);
            assert!(piece.iter().flat_map(|&at| &ancestors[at]).all(|up| planned.contains(up)));
        }
        planned.sort_unstable();
        assert_eq!(planned, Vec::from_iter(0..members));
        pieces.iter().map(Vec::len).collect()
    }

    #[test]
    fn pieces_hold_every_member_once_and_after_its_ancestors() {
        assert_eq!(sizes(39, 8, |_| vec![]), [39]);
        assert_eq!(sizes(120, 2, |_| vec![]), [30; 4]);
        assert_eq!(sizes(121, 8, |_| vec![0]), [1, 20, 20, 20, 20, 20, 20]);
        assert_eq!(sizes(200, 2, |at| vec![(at - 1) / 5]), [8, 48, 48, 48, 48]);
        assert_eq!(sizes(100, 2, |at| vec![at - 1]), [50, 30, 20]);
        assert!(sizes(250, 3, |at| vec![at / 2, at / 3]).len() > 1);
    }
}
