//! The workflows that the manual offers. Their own scripts run here, with stand-ins for the clients
//! of GitHub and GitLab.

use std::path::{Path, PathBuf};

use terrace_testkit::{Engine, Ran, tools, workspace};
use yaml_rust2::{Yaml, YamlLoader};

use super::{branch, commit, git};
use crate::harness::{Site, TERRACE, assert_mentions, column, reader, source};

/// Keeps one comment and one artifact in `$HOME`. A stranger's comment must not be taken for it.
const GH: &str = r#"#!/bin/sh
case "$*" in
  *'POST repos/o/r/issues/7/comments --field body=@plan.md') test ! -e ~/comment && cp plan.md ~/comment ;;
  *'PATCH repos/o/r/issues/comments/5 --field body=@plan.md') cp plan.md ~/comment ;;
  *' repos/o/r/issues/7/comments')
    test ! -e ~/comment || jq -Rs '[{id: 5, user: {login: "github-actions[bot]"}, body: .}]' ~/comment
    echo '[{"id": 6, "user": {"login": "someone"}, "body": "<!-- terrace plan --> Digest: `x`"}]' ;;
  'api repos/o/r/commits/merged/pulls') echo '[{"number": 7, "merged_at": "now", "head": {"sha": "tip"}}]' ;;
  'run list '*' --commit tip '*) echo '[{"databaseId": 3}]' ;;
  'run download 3 --name plan --dir '*) cp ~/artifact "$7/plan.json" ;;
  *) echo "unexpected: gh $*" >&2; exit 1 ;;
esac
"#;

const CURL: &str = r#"#!/bin/sh
case "$*" in
  *'body=<.review/plan.md api/projects/1/merge_requests/7/notes') cp .review/plan.md ~/comment ;;
  *' api/projects/1/merge_requests/7/notes?'*)
    jq -Rs '[{author: {id: 6}, body: "<!-- terrace plan --> Digest: `x`"}, {author: {id: 5}, body: .}]' ~/comment ;;
  *' api/user') echo '{"id": 5}' ;;
  *' api/projects/1/repository/commits/merged/merge_requests') echo '[{"iid": 7, "state": "merged"}]' ;;
  *' api/projects/1/merge_requests/7/pipelines') echo '[{"id": 9, "ref": "main"}, {"id": 2, "ref": "refs/merge-requests/7/head"}]' ;;
  *' api/projects/1/pipelines/2/jobs?'*) echo '[{"id": 3, "name": "plan"}]' ;;
  *' api/projects/1/jobs/3/artifacts/.review/plan.json') cat ~/artifact ;;
  *) echo "unexpected: curl $*" >&2; exit 1 ;;
esac
"#;

fn path(name: &str) -> PathBuf {
    workspace().join("docs/workflows").join(name)
}

fn load(name: &str) -> Yaml {
    YamlLoader::load_from_str(&std::fs::read_to_string(path(name)).unwrap()).unwrap().remove(0)
}

/// A deployed repository, on a branch that changes `a`, which `b` reads.
fn pull_request(variables: &[(&str, &str)]) -> Site {
    let mut site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &source("one")), ("b/main.tf", &reader("a")), ("other/main.tf", "")],
    );
    site.apply();
    branch(&site, "*.tfstate*");
    git(&site, "update-ref refs/remotes/origin/main main");
    site.write("a/main.tf", source("two"));
    commit(&site);
    let stand_ins = home(&site, "bin");
    site.write_script(stand_ins.join("gh"), GH);
    site.write_script(stand_ins.join("curl"), CURL);
    for dir in [&tools::JQ.bin(), Path::new(TERRACE).parent().unwrap(), &stand_ins] {
        site.put_on_path(dir);
    }
    let key = [("TERRACE_DIGEST_KEY", "a long random text")];
    site.env.extend(variables.iter().chain(&key).map(|&(name, value)| (name.into(), value.into())));
    site
}

fn home(site: &Site, name: &str) -> PathBuf {
    Path::new(&site.env["HOME"]).join(name)
}

#[track_caller]
fn bash(site: &Site, script: &str) -> Ran {
    site.run("bash", ".", &["--noprofile", "--norc", "-eo", "pipefail", "-c", script]).success()
}

#[track_caller]
fn assert_applied(site: &Site, report: &Path) {
    assert_mentions(&site.read(home(site, "comment")), &["in 2 of 2 roots", "`a:value`"]);
    let report = serde_json::from_str(&site.read(report)).unwrap();
    assert_eq!(column(&report, "status"), "a=applied b=applied");
    assert_eq!(site.output("b", "value"), "two");
}

#[test]
fn actionlint_accepts_the_github_workflow() {
    let mut site = Site::new(Engine::Tofu, &[]);
    site.put_on_path(&tools::SHELLCHECK.bin());
    let file = path("github-actions.yml");
    let ran = site.run(tools::ACTIONLINT.bin().join("actionlint"), ".", &[file.to_str().unwrap()]);
    assert_eq!(ran.success().stdout, "");
}

#[test]
fn the_github_workflow_comments_applies_and_looks_for_drift() {
    let workflow = load("github-actions.yml");
    let mut site = pull_request(&[
        ("GITHUB_BASE_REF", "main"),
        ("GITHUB_REPOSITORY", "o/r"),
        ("GITHUB_SHA", "merged"),
        ("NUMBER", "7"),
        ("OWN_COMMENT", workflow["env"]["OWN_COMMENT"].as_str().unwrap()),
    ]);
    let job = |site: &mut Site, name: &str| {
        let temp = home(site, name);
        std::fs::create_dir_all(&temp).unwrap();
        for (variable, file) in
            [("RUNNER_TEMP", "."), ("GITHUB_OUTPUT", "output"), ("GITHUB_STEP_SUMMARY", "summary")]
        {
            site.env.insert(variable.to_owned(), temp.join(file).display().to_string());
        }
        for step in workflow["jobs"][name]["steps"].as_vec().unwrap() {
            step["run"].as_str().map(|script| bash(site, script));
        }
        temp
    };

    // The second plan replaces the comment of the first.
    site.write(home(&site, "comment"), "<!-- terrace plan -->\nAn earlier plan.");
    let temp = job(&mut site, "plan");
    assert!(site.read(temp.join("plan.html")).starts_with("<!doctype html>"));
    site.write(home(&site, "artifact"), site.read(temp.join("plan.json")));
    let temp = job(&mut site, "apply");
    assert_applied(&site, &temp.join("report.json"));

    let temp = job(&mut site, "sets");
    let output = site.read(temp.join("output"));
    let matrix: serde_json::Value =
        serde_json::from_str(output.strip_prefix("matrix=").unwrap()).unwrap();
    site.env.insert("ROOTS".to_owned(), format!("{:#}", matrix["include"][0]["roots"]));
    let temp = job(&mut site, "drift");
    assert_mentions(&site.read(temp.join("summary")), &["Changed outside: 0 of 2 roots"]);
}

#[test]
fn the_gitlab_pipeline_comments_applies_and_looks_for_drift() {
    let pipeline = load("gitlab-ci.yml");
    let site = pull_request(&[
        ("CI_API_V4_URL", "api"),
        ("CI_PROJECT_ID", "1"),
        ("CI_MERGE_REQUEST_IID", "7"),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", "main"),
        ("CI_COMMIT_SHA", "merged"),
    ]);
    let job = |name: &str| {
        let lists = [&pipeline[".terrace"]["before_script"], &pipeline[name]["script"]];
        let lines = lists.iter().flat_map(|list| list.as_vec().unwrap());
        bash(&site, &lines.map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join("\n"));
    };
    job("plan");
    site.write(home(&site, "artifact"), site.read(".review/plan.json"));
    site.remove(".review");
    job("apply");
    assert_applied(&site, Path::new(".review/report.json"));
    job("drift");
    assert_mentions(&site.read(".review/drift.html"), &["Changed outside: 0 of 3 roots"]);
}
