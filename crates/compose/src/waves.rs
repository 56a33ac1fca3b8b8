//! Which wave each instance of a plan belongs to.

/// What the wave rule needs to know about one planned instance.
#[derive(Clone, Debug, Default)]
pub struct Standing<'a> {
    /// The positions of all instances that come before it. Each is lower than its own.
    pub ancestors: &'a [usize],
    /// The engine plan that it is part of; `None` if it could not be planned.
    pub plan: Option<usize>,
    /// Whether applying it may change anything that a descendant could see.
    pub changed: bool,
    /// Whether it was planned behind the gate.
    pub gated: bool,
    /// Whether the engine itself carries values to it from the other members of its plan.
    pub wired_by_engine: bool,
    /// Whether it deletes or replaces an object.
    pub deletes: bool,
    /// Whether it reads files while it is planned.
    pub reads_files: bool,
    /// Whether it could write files while it is applied.
    pub writes_files: bool,
}

impl Standing<'_> {
    /// The gate orders writes only: it cannot hold back a delete, or a file that a plan has read.
    fn joins(&self, ancestor: &Self) -> bool {
        let gated = self.gated && !ancestor.deletes && !(self.reads_files && ancestor.writes_files);
        self.plan.is_some() && self.plan == ancestor.plan && (self.wired_by_engine || gated)
    }
}

/// The wave of each instance, from 1. Only the plans of wave 1 can be applied as they are.
pub fn waves(standings: &[Standing<'_>]) -> Vec<usize> {
    let mut waves: Vec<usize> = Vec::with_capacity(standings.len());
    for standing in standings {
        let behind = |&at: &usize| {
            let (ancestor, wave) = (standings.get(at)?, waves.get(at)?);
            Some(wave + usize::from(ancestor.changed && !standing.joins(ancestor)))
        };
        waves.push(standing.ancestors.iter().filter_map(behind).max().unwrap_or(1));
    }
    waves
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(ancestors: &[usize]) -> Standing<'_> {
        Standing { ancestors, plan: Some(0), changed: true, ..Standing::default() }
    }

    fn new(ancestors: &[usize]) -> Standing<'_> {
        Standing { gated: true, ..changed(ancestors) }
    }

    #[test]
    fn a_first_deployment_is_one_wave() {
        assert_eq!(waves(&[new(&[]), new(&[0]), new(&[0, 1])]), [1, 1, 1]);
    }

    #[test]
    fn a_root_with_objects_waits_even_if_its_preview_is_empty() {
        let quiet = Standing { changed: false, ..changed(&[0]) };
        assert_eq!(waves(&[changed(&[]), quiet, new(&[0, 1])]), [1, 2, 2]);
    }

    #[test]
    fn a_quiet_ancestor_holds_nothing_back() {
        let quiet = Standing { changed: false, ..changed(&[]) };
        assert_eq!(waves(&[quiet, changed(&[0])]), [1, 1]);
    }

    #[test]
    fn a_new_root_waits_for_deletes_files_and_other_plans() {
        let ancestors = [
            Standing { deletes: true, ..changed(&[]) },
            Standing { writes_files: true, ..changed(&[]) },
            Standing { plan: Some(1), ..changed(&[]) },
            Standing { plan: None, ..changed(&[]) },
        ];
        for ancestor in ancestors {
            assert_eq!(waves(&[ancestor, Standing { reads_files: true, ..new(&[0]) }]), [1, 2]);
        }
    }
}
