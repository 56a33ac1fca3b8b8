//! Which wave each instance of a plan belongs to: its depth among the changes.

/// What the wave rule needs to know about one planned instance.
#[derive(Clone, Debug, Default)]
pub struct WaveNode {
    /// The positions of all instances that come before it. Each is lower than its own.
    pub ancestors: Vec<usize>,
    /// Whether applying it may change anything that a descendant could see.
    pub changed: bool,
    /// Equal for estates that share one apply.
    pub shared_apply: Option<usize>,
}

/// The wave of each instance, from 1. An instance comes one wave after an ancestor that changes.
pub fn waves(nodes: &[WaveNode]) -> Vec<usize> {
    let mut waves: Vec<usize> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let behind = |&at: &usize| {
            let (ancestor, wave) = (nodes.get(at)?, waves.get(at)?);
            let together =
                node.shared_apply.is_some() && node.shared_apply == ancestor.shared_apply;
            Some(wave + usize::from(ancestor.changed && !together))
        };
        waves.push(node.ancestors.iter().filter_map(behind).max().unwrap_or(1));
    }
    waves
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(ancestors: &[usize], changed: bool) -> WaveNode {
        WaveNode { ancestors: ancestors.to_vec(), changed, shared_apply: None }
    }

    #[test]
    fn only_an_ancestor_that_changes_starts_a_wave() {
        assert_eq!(waves(&[after(&[], true), after(&[0], false), after(&[0, 1], true)]), [1, 2, 2]);
        assert_eq!(waves(&[after(&[], false), after(&[0], true)]), [1, 1]);
    }

    #[test]
    fn estates_that_share_an_apply_share_a_wave() {
        let estate = |ancestors| WaveNode { shared_apply: Some(0), ..after(ancestors, true) };
        assert_eq!(waves(&[estate(&[]), estate(&[0]), after(&[0, 1], true)]), [1, 1, 2]);
    }
}
