//! What keeps a `protect` glob in force after the object that it names is renamed.

use std::collections::BTreeSet;

use terrace_address::{InstanceAddress, without_keys};
use terrace_config::Instance;

/// Moves that lead to ever longer addresses end here.
const MAX_EARLIER: usize = 1_000;

/// A `moved` block.
pub(super) struct Moved {
    /// The names of the calls that lead to its module.
    pub(super) call_path: Vec<String>,
    pub(super) from: String,
    pub(super) to: String,
}

impl Moved {
    pub(super) fn all_of(instance: &Instance) -> Vec<Self> {
        let mut all = Vec::new();
        for (node, module) in instance.tree.modules() {
            all.extend(module.blocks("moved").filter_map(|block| {
                let address = |name| block.expr(name)?.as_address();
                let call_path = instance.tree.nodes[node].call_path.clone();
                Some(Self { call_path, from: address("from")?, to: address("to")? })
            }));
        }
        all
    }

    /// The address that an object had before this move, if the move concerns it.
    fn undo(&self, address: &str) -> Option<String> {
        let mut inner = address.parse::<InstanceAddress>().ok()?;
        let steps = &mut inner.resource.module.steps;
        if !steps.iter().map(|step| &step.name).take(self.call_path.len()).eq(&self.call_path) {
            return None;
        }
        steps.drain(..self.call_path.len());
        let inner = inner.to_string();
        let module = address.strip_suffix(&inner)?;
        let rest = inner.strip_prefix(&self.to)?;
        (rest.is_empty() || rest.starts_with(['.', '[']))
            .then(|| format!("{module}{}{rest}", self.from))
    }
}

/// These addresses, and every one that `moves` say the object has had.
pub(super) fn history(
    addresses: impl IntoIterator<Item = String>,
    moves: &[Moved],
) -> BTreeSet<String> {
    let mut pending = Vec::from_iter(addresses);
    let mut all = BTreeSet::from_iter(pending.iter().cloned());
    while all.len() < MAX_EARLIER
        && let Some(address) = pending.pop()
    {
        let earlier = moves.iter().filter_map(|moved| moved.undo(&address));
        pending.extend(earlier.filter(|earlier| all.insert(earlier.clone())));
    }
    all
}

/// The address of each resource that an instance declares, or has moved away from, without keys.
pub(super) fn declared(instance: &Instance) -> BTreeSet<String> {
    let mut addresses = Vec::new();
    for (node, module) in instance.tree.modules() {
        let calls = instance.tree.nodes[node].call_path.iter();
        let above: String = calls.map(|name| format!("module.{name}.")).collect();
        let resources = module.blocks("resource");
        addresses.extend(resources.map(|it| format!("{above}{}.{}", it.label(0), it.label(1))));
    }
    history(addresses, &Moved::all_of(instance))
}

/// What a glob stands for when it names nothing: all of its type, or all modules. The object may
/// have any name by now, but has hardly changed its kind.
pub(super) fn of_its_kind(glob: &str) -> Option<String> {
    let bare = without_keys(glob);
    let mut steps = bare.rsplit('.').skip_while(|step| *step == "*");
    let kind = match (steps.next()?, steps.next()) {
        // It ends in `TYPE.*`.
        (kind, None) => kind,
        (_, Some("module")) => "module",
        (kind, Some(_)) if bare.ends_with(".*") => kind,
        (_, Some(kind)) => kind,
    };
    Some(format!("{kind}.*")).filter(|wider| wider != glob && !kind.contains('*'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(module: &[&str], from: &str, to: &str) -> Moved {
        let call_path = module.iter().map(ToString::to_string).collect();
        Moved { call_path, from: from.to_owned(), to: to.to_owned() }
    }

    #[test]
    fn an_address_is_followed_back_through_chains_and_modules() {
        let moves = [
            moved(&["new"], "db.first", "db.second"),
            moved(&[], "module.old", "module.new"),
            moved(&[], "db.other", "db.sec"),
            moved(&[], "module.loop.module.loop", "module.loop"),
        ];
        let past = history(["module.new[0].db.second[\"k\"]".to_owned()], &moves);
        assert!(past.contains("module.old[0].db.first[\"k\"]") && past.len() == 4, "{past:?}");
        assert_eq!(history(["db.second".to_owned()], &moves).len(), 1);
        assert_eq!(history(["module.loop.db.a".to_owned()], &moves).len(), MAX_EARLIER);
    }

    #[test]
    fn a_glob_that_names_nothing_stands_for_its_kind() {
        for (glob, wider) in [
            ("db.main", Some("db.*")),
            ("db.main[\"a.b]\"]", Some("db.*")),
            ("db.prod_*", Some("db.*")),
            ("module.a[0].db.main", Some("db.*")),
            ("module.a.db.*", Some("db.*")),
            ("module.vault", Some("module.*")),
            ("module.vault.*", Some("module.*")),
            ("db.*", None),
            ("*.main", None),
            ("*", None),
        ] {
            assert_eq!(of_its_kind(glob).as_deref(), wider, "{glob}");
        }
    }
}
