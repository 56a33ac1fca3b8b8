use terrace_statemgr::Force;

use crate::*;

#[test]
fn writing_keeps_a_copy_and_changes_nothing_else() {
    let spy = Spy::holding(&state("a", 5, "old"));
    let mut manager = spy.manager();
    let mut new = state("other", 9, "new");
    manager.write_state(&new);
    new.set_outputs(Default::default());
    manager.state().unwrap().set_outputs(Default::default());
    assert_eq!(brief(&manager.state().unwrap()), "a 5 new");
    assert!(spy.calls().is_empty());
}

#[test]
fn refreshing_discards_unpersisted_writes() {
    let spy = Spy::holding(&state("a", 5, "old"));
    let mut manager = spy.manager();
    manager.write_state(&state("", 0, "mine"));
    spy.store(&state("b", 7, "theirs").to_bytes());
    assert_eq!(manager.root_outputs().unwrap()["o"].value, "theirs");
    assert_eq!(manager.snapshot_meta(), meta("b", 7));
    manager.persist().unwrap();
    assert_eq!(spy.calls(), ["get"]);
}

#[test]
fn refreshing_with_nothing_stored_keeps_the_working_state() {
    let spy = Spy::holding(&state("a", 5, "old"));
    let mut manager = spy.manager();
    spy.store(b"");
    manager.refresh().unwrap();
    assert_eq!(brief(&manager.state().unwrap()), " 0 old");
}

#[test]
fn a_failed_refresh_changes_nothing() {
    let spy = Spy::holding(&state("a", 5, "old"));
    let mut manager = spy.manager();
    manager.write_state(&state("", 0, "mine"));
    spy.fail(Fault::Get);
    assert!(manager.refresh().unwrap_err().is_transient());
    spy.store(b"{\"version\":");
    assert!(matches!(manager.refresh(), Err(Error::State(_))));
    assert_eq!(brief(&manager.export()), "a 5 mine");
}

#[test]
fn a_change_is_stored_once_under_the_next_serial() {
    let spy = Spy::holding(&state("a", 5, "old"));
    let mut manager = spy.manager();
    manager.write_state(&state("", 0, "old"));
    manager.persist().unwrap();
    assert!(spy.calls().is_empty());

    manager.write_state(&state("", 0, "new"));
    manager.persist().unwrap();
    manager.persist().unwrap();
    assert_eq!((spy.calls(), brief(&spy.stored())), (vec!["put"], "a 6 new".into()));
}

#[test]
fn an_unchanged_state_without_serial_or_lineage_is_still_written() {
    for (stored, after_two) in [(state("a", 0, "v"), "a 1 v"), (state("", 3, "v"), " 5 v")] {
        let spy = Spy::holding(&stored);
        let mut manager = spy.manager();
        manager.persist().and_then(|()| manager.persist()).unwrap();
        assert_eq!(brief(&spy.stored()), after_two);
    }
}

#[test]
fn the_first_snapshot_gets_a_new_lineage_and_serial_one_even_if_imported() {
    let spy = Spy::default();
    let mut manager = spy.manager();
    manager.import(&state("mine", 5, "v"), Force::Yes).unwrap();
    manager.persist().unwrap();
    assert_eq!(spy.calls(), ["force_push", "get", "put"]);
    assert_eq!((spy.stored().lineage().len(), spy.stored().serial()), (36, 1));
}

#[test]
fn another_writer_is_a_conflict_and_neither_change_is_lost() {
    for spy in [Spy::default(), Spy::holding(&state("a", 5, "old"))] {
        let mut manager = spy.manager();
        manager.write_state(&state("", 0, "mine"));
        spy.store(&state("a", 6, "theirs").to_bytes());
        for _ in 0..2 {
            assert!(matches!(manager.persist(), Err(Error::Conflict(_))));
        }
        assert_eq!(brief(&spy.stored()), "a 6 theirs");
        assert!(brief(&manager.export()).ends_with("mine"));
    }
}

#[test]
fn a_failed_write_uses_up_its_serial() {
    let spy = Spy::holding(&state("a", 5, "old"));
    let mut manager = spy.manager();
    manager.write_state(&state("", 0, "new"));
    spy.fail(Fault::Put);
    manager.persist().unwrap_err();
    manager.persist().unwrap();
    assert_eq!(brief(&spy.stored()), "a 7 new");
}

#[test]
fn a_first_write_whose_answer_was_lost_is_no_conflict() {
    let spy = Spy::default();
    let mut manager = spy.manager();
    manager.write_state(&state("", 0, "first"));
    spy.fail(Fault::AnswerToPut);
    manager.persist().unwrap_err();
    let lineage = spy.stored().lineage().to_owned();
    manager.write_state(&state("", 0, "second"));
    manager.persist().unwrap();
    assert_eq!(brief(&spy.stored()), format!("{lineage} 2 second"));
}

#[test]
fn the_serial_does_not_wrap() {
    let spy = Spy::holding(&state("a", u64::MAX, "old"));
    let mut manager = spy.manager();
    manager.write_state(&state("", 0, "new"));
    assert!(matches!(manager.persist(), Err(Error::Refused(_))));
}

#[test]
fn a_local_file_is_always_written_and_keeps_an_imported_lineage() {
    let spy = Spy { local: true, ..Spy::default() };
    let mut manager = spy.manager();
    manager.import(&state("mine", 5, "v"), Force::No).unwrap();
    manager.persist().unwrap();
    spy.calls();
    manager.persist().unwrap();
    assert_eq!((spy.calls(), brief(&spy.stored())), (vec!["put"], "mine 6 v".into()));
}

#[test]
fn a_patient_write_gets_past_a_lost_request_or_answer_and_never_past_another_writer() {
    let pauses = [std::time::Duration::ZERO];
    for fault in [Fault::Put, Fault::AnswerToPut] {
        let spy = Spy::holding(&state("a", 5, "old"));
        let mut manager = spy.manager();
        manager.write_state(&state("", 0, "new"));
        spy.fail(fault);
        manager.persist_patiently(&pauses).unwrap();
        assert_eq!(brief(&spy.stored()), "a 7 new");

        manager.write_state(&state("", 0, "newer"));
        spy.store(&state("a", 8, "theirs").to_bytes());
        assert!(matches!(manager.persist_patiently(&pauses), Err(Error::Conflict(_))));
        assert_eq!(brief(&spy.stored()), "a 8 theirs");
    }
}

#[test]
fn a_copy_keeps_its_numbers_and_a_push_is_one_above_them() {
    let spy = Spy::default();
    let mut manager = spy.manager();
    manager.copy_in(&state("a", 5, "copied")).unwrap();
    assert_eq!(brief(&spy.stored()), "a 5 copied");
    manager.push(&state("b", 2, "pushed")).unwrap();
    assert_eq!(brief(manager.stored().unwrap()), "b 3 pushed");
    assert!(matches!(manager.push(&state("b", u64::MAX, "last")), Err(Error::Refused(_))));
    assert_eq!(brief(&spy.stored()), "b 3 pushed");
}
