//! A repository's life: the first deployment, changes, and its destruction.

use terrace_testkit::Engine;

use crate::harness::{Site, assert_mentions, column, root, source};

#[test]
fn from_nothing_to_destroyed_on_both_engines() {
    for engine in Engine::BOTH {
        let site = Site::chain(engine);
        let plan = site.json(2, "plan --detailed-exitcode");
        assert_eq!(column(&plan, "status"), "a=changes b=preview c=preview");
        assert_eq!(column(&plan, "wave"), "a=1 b=2 c=3");
        assert_eq!(column(&plan, "new"), "a=true b=true c=true");
        assert!(!site.has_state("a"));

        let applied = site.approve(0, &plan);
        assert_eq!(column(&applied, "status"), "a=applied b=applied c=applied");
        assert_eq!(site.output("c", "value"), "one");
        site.assert_stock_plans_empty(&["a", "b", "c"]);
        site.expect(0, "plan --detailed-exitcode");
        assert_eq!(column(&site.apply(), "status"), "a=no-changes b=no-changes c=no-changes");

        site.write("a/main.tf", source("two"));
        let plan = site.json(0, "plan");
        assert_eq!(column(&plan, "status"), "a=changes b=preview c=preview");
        assert_eq!(root(&plan, "c")["causes"][0]["output"], "value");
        assert_mentions(
            &site.expect(0, "plan").stdout,
            &["Follows from a change of a:value", "\"one\" -> \"two\""],
        );
        site.approve(0, &plan);
        assert_eq!(site.expect(0, "output c value --raw").stdout, "two");
        site.assert_stock_plans_empty(&["a", "b", "c"]);

        assert_eq!(column(&site.json(0, "plan --destroy"), "wave"), "a=3 b=2 c=1");
        assert_eq!(
            column(&site.json(0, "destroy --all --auto-approve"), "status"),
            "a=applied b=applied c=applied"
        );
        assert_eq!(site.state("a")["resources"], serde_json::json!([]));
    }
}
