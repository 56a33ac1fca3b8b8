use terrace_statemgr::{Force, check_import};

use crate::*;

#[test]
fn the_first_matching_rule_decides() {
    let check = |new: State, existing: State| {
        check_import(&new, Some(&existing)).map_or_else(|error| error.to_string(), |()| "ok".into())
    };
    assert_eq!(check_import(&state("b", 0, "v"), None), Ok(()));
    assert_eq!(check(state("b", 1, "v"), state("a", 5, "")), "ok");
    assert_eq!(check(state("", 1, "v"), state("a", 5, "w")), "ok");
    assert_eq!(check(state("b", 1, "v"), state("", 5, "w")), "ok");
    assert_eq!(check(state("a", 6, "v"), state("a", 5, "w")), "ok");
    assert_eq!(check(state("a", 5, "w"), state("a", 5, "w")), "ok");
    assert_eq!(
        check(state("b", 9, "v"), state("a", 5, "w")),
        r#"cannot import state with lineage "b" over unrelated state with lineage "a""#
    );
    assert_eq!(
        check(state("a", 5, "v"), state("a", 5, "w")),
        "cannot overwrite existing state with serial 5 with a different state that has the same serial"
    );
    assert_eq!(
        check(state("a", 4, "w"), state("a", 5, "w")),
        "cannot import state with serial 4 over newer state with serial 5"
    );
}

#[test]
fn an_import_shows_at_once_and_is_stored_one_serial_higher() {
    let spy = Spy::holding(&state("a", 5, "old"));
    let mut manager = spy.manager();
    manager.import(&state("a", 8, "old"), Force::No).unwrap();
    assert_eq!((manager.snapshot_meta(), spy.stored().serial()), (meta("a", 8), 5));

    let refusal = manager.import(&state("a", 7, "new"), Force::No);
    assert!(matches!(refusal, Err(Error::Import(_))), "the working serial is the one compared");
    manager.persist().unwrap();
    assert_eq!(brief(&spy.stored()), "a 9 old");
}

#[test]
fn force_replaces_anything_and_can_lower_the_serial() {
    let spy = Spy::holding(&state("a", 5, "old"));
    let mut manager = spy.manager();
    spy.store(&state("a", 6, "theirs").to_bytes());
    manager.import(&state("b", 2, "new"), Force::Yes).unwrap();
    manager.persist().unwrap();
    assert_eq!(brief(&spy.stored()), "b 3 new");
}

#[test]
fn an_absent_state_is_exported_as_an_empty_one() {
    let manager = Spy::default().manager();
    assert!(manager.state().is_none());
    assert_eq!(brief(&manager.export()), " 0 -");
}
