//! How processes are started.

use crate::{Command, Error, Event, Interrupt, Output};

/// Runs the engine. Replace it to run the engine elsewhere, or to record its calls.
pub trait Launcher: Send + Sync {
    /// Runs a command to its end, as [`Command::stream`] does. `hear` must get every line of
    /// standard output, and `interrupt` should stop the command without killing it.
    fn launch(
        &self,
        command: &Command,
        interrupt: &Interrupt,
        hear: &mut dyn FnMut(Event<'_>),
    ) -> Result<Output, Error>;
}

/// Runs each command as a child of this process.
#[derive(Clone, Copy, Debug, Default)]
pub struct Processes;

impl Launcher for Processes {
    fn launch(
        &self,
        command: &Command,
        interrupt: &Interrupt,
        hear: &mut dyn FnMut(Event<'_>),
    ) -> Result<Output, Error> {
        command.stream(interrupt, hear)
    }
}
