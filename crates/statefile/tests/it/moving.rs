use terrace_statefile::{MoveError, State};

use crate::*;

/// The addresses in an empty destination after a move out of the recorded state.
fn moved(from: &str, to: &str) -> Result<Vec<String>, MoveError> {
    let (mut source, mut destination) = (fixture("tofu-modules"), State::empty());
    let before = addresses(&source).len();
    let result = source.move_resources(from, &mut destination, to);
    let arrived = addresses(&State::parse(&destination.to_bytes()).unwrap());
    assert_eq!(addresses(&source).len() + arrived.len(), before);
    assert_eq!(result.as_ref().map_or(0, Vec::len), arrived.len());
    result.map(|_| arrived)
}

#[test]
fn modules_resources_and_instances_move() {
    assert_eq!(
        moved("terraform_data.base", "terraform_data.b").unwrap()[10],
        "terraform_data.b[10]"
    );
    assert_eq!(
        moved("terraform_data.base[1]", "module.m.terraform_data.b").unwrap(),
        ["module.m.terraform_data.b"]
    );
    assert_eq!(moved("module.part", "module.p").unwrap().len(), 9);
    assert_eq!(
        moved("module.part[\"a.b\"]", "module.p").unwrap()[1],
        "module.p.terraform_data.first"
    );
}

#[test]
fn an_impossible_move_changes_nothing() {
    assert!(matches!(moved("a b", "t.n"), Err(MoveError::Address(_))));
    assert!(matches!(moved("terraform_data.base", "t.n"), Err(MoveError::Mismatch(..))));
    assert!(matches!(moved("module.part", "t.n"), Err(MoveError::Mismatch(..))));
    assert!(matches!(moved("module.par", "module.p"), Err(MoveError::NotFound(_))));
    assert!(matches!(moved("module.part", "module.p[0]"), Err(MoveError::Several(_))));

    let (mut source, mut destination) = (fixture("tofu-modules"), fixture("terraform-modules"));
    let refusal = source.move_resources("module.part", &mut destination, "module.part");
    assert!(matches!(refusal, Err(MoveError::Occupied(_))));
    assert_eq!(source.to_bytes(), recorded("tofu-modules"));
    assert_eq!(destination.to_bytes(), recorded("terraform-modules"));
}

#[test]
fn no_dependency_crosses_states() {
    let (mut source, mut destination) = (fixture("tofu-modules"), State::empty());
    source.move_resources("module.part", &mut destination, "module.p").unwrap();
    let (_, second) = destination.instances().last().unwrap();
    let inner = ["module.p.data.terraform_remote_state.none", "module.p.terraform_data.first"];
    assert_eq!(second.dependencies(), inner);

    let mut source = fixture("tofu-modules");
    source.move_resources("terraform_data.base", &mut destination, "terraform_data.base").unwrap();
    assert!(!text(&source).contains("terraform_data.base"));
}

#[test]
fn an_instance_moves_with_its_deposed_object_and_can_come_back() {
    let (mut source, mut other) = (fixture("terraform-deposed"), State::empty());
    source.move_resources("terraform_data.it", &mut other, "terraform_data.x[\"k\"]").unwrap();
    assert!(source.is_empty() && other.objects().len() == 2);
    other.move_resources("terraform_data.x[\"k\"]", &mut source, "terraform_data.it").unwrap();
    assert_eq!(source.to_bytes(), recorded("terraform-deposed"));

    let mut source = fixture("tofu-modules");
    let base = "terraform_data.base[3]";
    source.move_resources(base, &mut other, base).unwrap();
    other.move_resources(base, &mut source, base).unwrap();
    assert_eq!(source.to_bytes(), recorded("tofu-modules"));
}
