//! Selecting by name, place and graph.

use terrace_config::Selection;

use crate::sample::{Sample, assert_says, strings};

fn sample() -> Sample {
    Sample::roots(&["net", "net/peer", "apps/web", "apps/a[1]", "db", "dns", "modules/m"]).settings(
        r#"
        [[defaults]]
        match = ["db", "apps/web"]
        instances = ["dev", "prod"]
        workspace = "{instance}"
        [roots.site]
        path = "apps/web"
        after = ["db"]
        [roots.db]
        after = ["net"]
        [roots.dns]
        after = ["apps/*"]
        manual = true"#,
    )
}

fn names(names: &[&str]) -> Selection {
    Selection { names: strings(names), ..Selection::default() }
}

#[test]
fn no_name_means_at_or_below_the_current_directory() {
    assert_eq!(sample().cd("net").select(names(&[])), ["net", "net/peer"]);
    assert_eq!(sample().cd("modules").select(names(&["."])), ["modules/m"]);
    assert_eq!(sample().cd("net").select(Selection { all: true, ..names(&[]) }).len(), 7);
}

#[test]
fn a_name_is_a_root_an_id_a_directory_or_a_glob() {
    let sample = sample().cd("apps");
    let web = ["apps/web@dev", "apps/web@prod"];
    for name in [
        "web",
        "./web/",
        "apps/web",
        "site",
        "w*",
        "**/web",
        sample.path("apps/web").to_str().unwrap(),
    ] {
        assert_eq!(sample.select(names(&[name])), web, "{name}");
    }
    assert_eq!(sample.select(names(&["../net"])), ["net"]);
    assert_eq!(sample.select(names(&["net/**"])), ["net", "net/peer"]);
    assert_eq!(sample.select(names(&["a[1]", "site@dev"])), ["apps/a[1]", "apps/web@dev"]);
    assert_eq!(sample.select(names(&["../**/*@prod"])), ["apps/web@prod", "db@prod"]);
    assert_eq!(sample.select(names(&["apps"])).len(), 3);
}

#[test]
fn instances_and_exclusions_narrow() {
    let prod = |given| Selection { instances: strings(&["prod"]), ..names(given) };
    assert_eq!(sample().select(prod(&[])), ["apps/web@prod", "db@prod"]);
    assert_eq!(sample().select(prod(&["net", "db"])), ["db@prod", "net"]);
    let exclude = strings(&["apps", "db@dev", "net/*", "modules", "none*"]);
    assert_eq!(sample().select(Selection { exclude, ..names(&[]) }), ["db@prod", "net"]);
}

#[test]
fn the_graph_widens_but_never_to_a_manual_root() {
    let project = sample().load();
    let picked = project
        .select(&Selection { dependents: true, dependencies: true, ..names(&["db@dev"]) })
        .unwrap();
    let picked: Vec<_> = picked.iter().map(|(id, why)| format!("{id}: {why}")).collect();
    assert_eq!(
        picked,
        ["apps/web@dev: depends on db@dev", "db@dev: named", "net: needed by db@dev"]
    );
    assert_eq!(sample().select(names(&["d*"])), ["db@dev", "db@prod"]);
    assert_eq!(sample().select(names(&["dns"])), ["dns"]);
    assert_says(sample().cd("dns").load().why_empty(), &["`manual`"]);
}

#[test]
fn a_name_that_selects_nothing_is_an_error() {
    let error = |selection| sample().load().select(&selection).unwrap_err();
    assert_says(error(names(&["apps/wbe"])), &["`apps/wbe`", "nearest is `apps/web`"]);
    assert_says(error(names(&["pee"])), &["nearest is `net/peer`"]);
    for unlike in ["false", "apps/zzz"] {
        assert_says(error(names(&[unlike])), &["`terrace list --all`"]);
    }
    assert_says(error(Selection { instances: strings(&["x"]), ..names(&[]) }), &["dev, prod"]);
    assert_says(error(names(&["db@prd"])), &["`db@prod`"]);
    assert_says(error(names(&["modules/m"])), &["named `modules`", "`include`"]);
    assert_says(error(names(&["zz*"])), &["`zz*`"]);
    assert_says(error(names(&[""])), &["no root"]);
    assert_says(error(Selection { exclude: strings(&["nte"]), ..names(&[]) }), &["`net`"]);
    assert_says(error(Selection { instances: strings(&["prd"]), ..names(&[]) }), &["`prod`"]);
}
