use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

use crate::{Action, Change};

/// How many managed objects are affected. A replacement adds one and destroys one.
///
/// All zeros does not mean that there is nothing to apply, since an output may change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Counts {
    /// Objects created.
    pub add: usize,
    /// Objects changed in place.
    pub change: usize,
    /// Objects destroyed, deposed ones included.
    pub destroy: usize,
    /// Objects imported.
    pub import: usize,
    /// Objects that get a new address.
    pub r#move: usize,
    /// Objects dropped from the state.
    pub forget: usize,
}

impl Counts {
    pub(crate) fn of(change: &Change<'_>) -> Counts {
        if !change.managed {
            return Counts::default();
        }
        Counts {
            add: change.action.creates().into(),
            change: (change.action == Action::Update).into(),
            destroy: change.action.deletes().into(),
            import: change.importing.into(),
            r#move: change.moved_from.is_some().into(),
            forget: change.action.forgets().into(),
        }
    }
}

impl Add for Counts {
    type Output = Counts;

    fn add(self, other: Counts) -> Counts {
        Counts {
            add: self.add.saturating_add(other.add),
            change: self.change.saturating_add(other.change),
            destroy: self.destroy.saturating_add(other.destroy),
            import: self.import.saturating_add(other.import),
            r#move: self.r#move.saturating_add(other.r#move),
            forget: self.forget.saturating_add(other.forget),
        }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        *self = *self + other;
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Counts>>(counts: I) -> Counts {
        counts.fold(Counts::default(), Add::add)
    }
}

/// The wording of the engines' `Plan:` line, with moves added.
impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.import > 0 {
            write!(f, "{} to import, ", self.import)?;
        }
        write!(f, "{} to add, {} to change, {} to destroy", self.add, self.change, self.destroy)?;
        if self.r#move > 0 {
            write!(f, ", {} to move", self.r#move)?;
        }
        if self.forget > 0 {
            write!(f, ", {} to forget", self.forget)?;
        }
        Ok(())
    }
}
