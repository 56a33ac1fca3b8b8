//! Which of a run's roots are applied before which.
//!
//! A root is applied after its upstream, and destroyed before it. Where `destroy = true` brings
//! both into one run, a root that is to go also outlasts those that have used it.

use std::collections::{BTreeMap, BTreeSet};

use terrace_config::{Instance, InstanceId};
use terrace_review::Mode;

use crate::{States, masks, pool, readers};

/// Positions in the list of instances that is being ordered.
type Positions = BTreeSet<usize>;

/// Where one instance stands among the others.
pub(crate) struct OrderedRoot {
    /// Its position in the list that was given.
    pub(crate) given: usize,
    /// Those whose values may reach it, by their new positions.
    pub(crate) upstream: Vec<usize>,
    /// All that are applied before it, by their new positions.
    pub(crate) ancestors: Vec<usize>,
}

/// Puts instances, which come upstream first, in the order of applying.
pub(crate) fn of(states: &States<'_>, instances: &[&Instance]) -> Vec<OrderedRoot> {
    let positions: BTreeMap<&InstanceId, _> =
        instances.iter().enumerate().map(|(position, it)| (&it.id, position)).collect();
    // Order also passes through the instances that are not selected.
    let selected_upstream = |instance: &&Instance| -> Positions {
        let all = readers::ancestors(states.project, &instance.id).into_iter();
        all.filter_map(|id| positions.get(id).copied()).collect()
    };
    let upstream = Vec::from_iter(instances.iter().map(selected_upstream));

    let mut order = Vec::from_iter(0..instances.len());
    let mut ancestors = upstream.clone();
    if states.options.mode == Mode::Destroy {
        order.reverse();
        ancestors.iter_mut().for_each(Positions::clear);
        for (reader, read) in upstream.iter().enumerate() {
            for &other in read {
                ancestors[other].insert(reader);
            }
        }
    } else if instances.iter().any(|instance| states.options.retires(instance)) {
        ancestors = with_retired(states, instances, &upstream);
        order.sort_by_key(|&position| ancestors[position].len());
    }
    let pairs = last_applied_pairs(states, instances, &positions);
    if !pairs.is_empty() {
        pairs.into_iter().for_each(|(reader, read)| put_before(&mut ancestors, reader, read));
        order.sort_by_key(|&position| ancestors[position].len());
    }

    // Stages come in their order, but no root before one of its ancestors.
    order.sort_by_cached_key(|&position| {
        ancestors[position].iter().chain([&position]).map(|&it| instances[it].stage).max()
    });

    let mut new_positions = vec![0; order.len()];
    order.iter().enumerate().for_each(|(new, &given)| new_positions[given] = new);
    let renumbered = |positions: &Positions| {
        let mut positions = Vec::from_iter(positions.iter().map(|&given| new_positions[given]));
        positions.sort_unstable();
        positions
    };
    let ordered = |given: usize| OrderedRoot {
        given,
        upstream: renumbered(&upstream[given]),
        ancestors: renumbered(&ancestors[given]),
    };
    order.into_iter().map(ordered).collect()
}

/// Each destroyed instance with each destroyed one that its `last_applied` names. That orders no
/// apply, but a destroy still needs what it reads or looks up. A cycle drops a later pair, so the
/// pairs whose reader would surely fail come first.
fn last_applied_pairs(
    states: &States<'_>,
    instances: &[&Instance],
    positions: &BTreeMap<&InstanceId, usize>,
) -> Vec<(usize, usize)> {
    let is_doomed = |instance: &Instance| states.options.mode_of(instance) == Mode::Destroy;
    let (mut needed, mut preferred) = (Vec::new(), Vec::new());
    for (position, reader) in instances.iter().enumerate() {
        if reader.last_applied.is_empty() || !is_doomed(reader) {
            continue;
        }
        let needs = readers::needed_as_last_applied(reader);
        for &other in reader.last_applied.iter().filter_map(|id| positions.get(id)) {
            let read = instances[other];
            if other == position || !is_doomed(read) {
                continue;
            }
            let is_of_a_later_stage = read.stage.is_some() && reader.stage > read.stage;
            if needs.contains(&read.id) {
                needed.push((position, other));
            } else if !is_of_a_later_stage {
                preferred.push((position, other));
            }
        }
    }
    [needed, preferred].concat()
}

/// The ancestors of each instance, in a run that destroys only some.
fn with_retired(
    states: &States<'_>,
    instances: &[&Instance],
    upstream: &[Positions],
) -> Vec<Positions> {
    let (retired, kept): (Positions, Positions) =
        (0..instances.len()).partition(|&it| states.options.retires(instances[it]));
    let among_kept = |(position, all): (usize, &Positions)| {
        if kept.contains(&position) { all & &kept } else { Positions::new() }
    };
    let mut ancestors = Vec::from_iter(upstream.iter().enumerate().map(among_kept));

    // A reader's state still has the read that the same change takes out of its files.
    let recorded = pool::map(instances, states.options.busy_jobs(), |instance| {
        let is_known = instance.estate.is_none() && states.read(instance).is_ok();
        is_known.then(|| masks::locations_read(states, instance))
    });
    for &doomed in &retired {
        let place = instances[doomed].backend.location.as_ref();
        for other in (0..instances.len()).filter(|&other| other != doomed) {
            let has_read = recorded[other].as_ref().is_none_or(|read| {
                read.iter().any(|it| place.is_some_and(|place| place.may_be_same_state(it)))
            });
            if upstream[other].contains(&doomed) || has_read && kept.contains(&other) {
                put_before(&mut ancestors, other, doomed);
            }
        }
    }
    for &doomed in &retired {
        for other in &upstream[doomed] & &kept {
            // What serves several stages must not wait for the last of them.
            let before = ancestors[doomed].iter().chain([&doomed]);
            let stage = before.filter_map(|&it| instances[it].stage).max();
            let may_wait = stage.is_none() || stage == instances[other].stage;
            let (first, second) = if may_wait { (doomed, other) } else { (other, doomed) };
            put_before(&mut ancestors, first, second);
        }
    }
    ancestors
}

/// Puts `first` before `second` and all that follows it, unless they have the other order already.
fn put_before(ancestors: &mut [Positions], first: usize, second: usize) {
    if ancestors[first].contains(&second) {
        return;
    }
    let mut earlier = ancestors[first].clone();
    earlier.insert(first);
    for (position, own) in ancestors.iter_mut().enumerate() {
        if position == second || own.contains(&second) {
            own.extend(&earlier);
        }
    }
}
