use std::cmp::Ordering;

use terrace_statefile::State;

/// Whether `new` may replace `existing` without force, by the rules of the engines' `state push`.
pub fn check_import(new: &State, existing: Option<&State>) -> Result<(), ImportError> {
    let Some(existing) = existing.filter(|state| !state.is_empty()) else { return Ok(()) };
    if new.lineage().is_empty() || existing.lineage().is_empty() {
        return Ok(());
    }
    if new.lineage() != existing.lineage() {
        let (new, existing) = (new.lineage().to_owned(), existing.lineage().to_owned());
        return Err(ImportError::Unrelated { new, existing });
    }
    match new.serial().cmp(&existing.serial()) {
        Ordering::Greater => Ok(()),
        Ordering::Equal if new.same_content(existing) => Ok(()),
        Ordering::Equal => Err(ImportError::SameSerial(new.serial())),
        Ordering::Less => {
            Err(ImportError::Older { new: new.serial(), existing: existing.serial() })
        }
    }
}

/// Why one state may not replace another.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// The lineages differ.
    #[error(
        "cannot import state with lineage {new:?} over unrelated state with lineage {existing:?}"
    )]
    Unrelated {
        /// The lineage of the new state.
        new: String,
        /// The lineage of the existing one.
        existing: String,
    },
    /// Both have this serial, but their content differs.
    #[error(
        "cannot overwrite existing state with serial {0} with a different state that has the \
         same serial"
    )]
    SameSerial(u64),
    /// The existing state is newer.
    #[error("cannot import state with serial {new} over newer state with serial {existing}")]
    Older {
        /// The serial of the new state.
        new: u64,
        /// The serial of the existing one.
        existing: u64,
    },
}
