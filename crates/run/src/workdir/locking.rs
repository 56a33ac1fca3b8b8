//! Whether a state is locked, and how long its lock is waited for.

use std::time::Duration;

use terrace_config::{EngineFlag, Env};
use terrace_review::Mode;

use crate::Options;

/// Beyond any wait, and far from overflowing a clock.
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 86_400);

/// What `-lock` and `-lock-timeout` say, for an engine's lock or for one of terrace's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Locking {
    /// Whether the lock is taken. With `None` it is.
    pub lock: Option<bool>,
    /// How long a held lock is waited for. With `None` it is not.
    pub timeout: Option<Duration>,
}

impl Locking {
    /// What the last of some flags say.
    pub fn of_flags(flags: &[EngineFlag]) -> Self {
        let last = |name: &str| flags.iter().rfind(|flag| flag.name == name);
        Self {
            lock: last("lock").and_then(EngineFlag::as_bool),
            timeout: last("lock-timeout").and_then(|flag| duration(flag.value.as_deref()?)),
        }
    }

    /// For what terrace does in the place of an engine's command, such as `state mv`.
    pub(crate) fn of_command(options: &Options, env: &Env, command: &str) -> Self {
        Self::of_options(options).or(Self::of_environment(env, command))
    }

    /// For reading and planning. A stock `apply` does those too, under its own flags.
    pub(crate) fn of_plan(options: &Options, env: &Env) -> Self {
        let given = Self::of_flags(&EngineFlag::of_words(&options.engine_args));
        let own = Self::of_options(options).or(given).or(Self::of_destroy(options, env));
        let own = own.or(Self::of_environment(env, "plan"));
        if options.will_apply { own.or(Self::of_environment(env, "apply")) } else { own }
    }

    /// For applying, which the flags that were meant for a plan never leave unlocked.
    pub(crate) fn of_apply(options: &Options, env: &Env) -> Self {
        let own = Self::of_options(options).or(Self::of_destroy(options, env));
        own.or(Self::of_environment(env, "apply"))
    }

    pub(crate) fn of_options(options: &Options) -> Self {
        Self { lock: options.lock, timeout: options.lock_timeout }
    }

    fn of_destroy(options: &Options, env: &Env) -> Self {
        match options.mode {
            Mode::Destroy => Self::of_environment(env, "destroy"),
            _ => Self::default(),
        }
    }

    /// A variable that does not parse is reported where its other flags are checked.
    fn of_environment(env: &Env, command: &str) -> Self {
        Self::of_flags(&EngineFlag::of_command(env, command).unwrap_or_default())
    }

    fn or(self, weaker: Self) -> Self {
        Self { lock: self.lock.or(weaker.lock), timeout: self.timeout.or(weaker.timeout) }
    }

    pub(crate) fn takes_lock(self) -> bool {
        self.lock.unwrap_or(true)
    }

    /// The flags that tell an engine the same.
    pub(crate) fn flags(self) -> Vec<String> {
        let lock = self.lock.map(|lock| format!("-lock={lock}"));
        let timeout = self.timeout.map(|time| format!("-lock-timeout={}ms", time.as_millis()));
        lock.into_iter().chain(timeout).collect()
    }
}

/// Whether a flag is about locks, and has a value that the engine would refuse.
pub(super) fn is_misspelt(flag: &EngineFlag) -> bool {
    flag.is_among("lock lock-timeout")
        && Locking::of_flags(std::slice::from_ref(flag)) == Locking::default()
}

/// Reads a time as Go does: `0`, `90s`, `1.5m` or `1h30m`.
fn duration(text: &str) -> Option<Duration> {
    let is_numeral = |c: char| c.is_ascii_digit() || c == '.';
    let (mut rest, mut seconds) = (text.strip_prefix(['+', '-']).unwrap_or(text), 0.0);
    if rest == "0" {
        return Some(Duration::ZERO);
    }
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeral(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeral).unwrap_or(tail.len()));
        let unit = match unit {
            "ns" => 1e-9,
            "us" | "µs" | "μs" => 1e-6,
            "ms" => 1e-3,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            _ => return None,
        };
        seconds += number.parse::<f64>().ok()? * unit;
        rest = tail;
        if rest.is_empty() {
            let seconds = if text.starts_with('-') { 0.0 } else { seconds };
            return Some(Duration::from_secs_f64(seconds.min(LONGEST_WAIT.as_secs_f64())));
        }
    }
}
