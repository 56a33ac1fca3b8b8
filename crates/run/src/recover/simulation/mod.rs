//! Seeded faults against the real writer, stores, journal and recovery.
//!
//! The engine is a script, the backends are in memory and the journal is on disk. A failure names
//! its seed and cues, and `Trial::run` with those repeats it exactly.

mod script;
mod trial;
mod world;

use script::Dice;
use trial::Trial;
use world::{Breakage, Fault};

const FAULTS_OF_EACH_KIND: usize = 500;

/// Strikes every step that `fault` can hit, of one apply after another, until there were enough.
fn at_every_step(fault: Fault) -> Result<(), String> {
    let (mut seed, mut struck) = (0, 0);
    while struck < FAULTS_OF_EACH_KIND {
        seed += 1;
        let undisturbed = Trial::run(seed, &[], None);
        assert_eq!(undisturbed.violations, [""; 0], "seed {seed}");
        for (at, _) in undisturbed.steps.iter().enumerate().filter(|(_, it)| fault.can_hit(**it)) {
            let verdict = Trial::run(seed, &[(at, fault)], None);
            assert_eq!(verdict.struck, [fault], "seed {seed}, step {at}");
            if !verdict.violations.is_empty() {
                return Err(format!("seed {seed}, {fault:?} at {at}: {:?}", verdict.violations));
            }
            struck += 1;
        }
    }
    Ok(())
}

#[test]
fn no_single_fault_at_any_step_loses_anything() {
    for fault in Fault::ALL {
        assert_eq!(at_every_step(fault), Ok(()));
    }
}

#[test]
fn nor_do_several_faults_in_one_apply_and_its_recovery() {
    let mut together = 0;
    for seed in 0..1500 {
        let mut dice = Dice(seed);
        let mut cues: Vec<_> =
            (0..2).map(|_| (dice.below(70), Fault::ALL[dice.below(Fault::ALL.len())])).collect();
        // These two leave work for the recovery.
        cues.push((6 + dice.below(40), [Fault::Kill, Fault::ExpiredCredentials][dice.below(2)]));
        let verdict = Trial::run(seed, &cues, None);
        assert_eq!(verdict.violations, [""; 0], "seed {seed}, {cues:?}");
        together += usize::from(verdict.struck.len() > 1);
    }
    assert!(together >= FAULTS_OF_EACH_KIND, "only {together} trials had several faults");
}

#[test]
fn a_broken_journal_is_caught() {
    for (breakage, complaint) in [
        (Breakage::Snapshots, "a recorded object is missing"),
        (Breakage::Attempts, "refused although nobody else wrote"),
        (Breakage::Completions, "a lost object was not listed"),
        (Breakage::Header, "a lost object was not listed"),
    ] {
        let complains = |seed: u64, at: usize| {
            let verdict = Trial::run(seed, &[(at, Fault::Kill)], Some(breakage));
            verdict.violations.iter().any(|violation| violation.contains(complaint))
        };
        assert!((1..20).any(|seed| (0..50).any(|at| complains(seed, at))), "{breakage:?}");
    }
}
