//! Relative paths in the environment start from the root.

use terrace_engine::{Env, anchor_paths, cli_configuration_has_relative_paths, relative_paths};
use terrace_testkit::Repo;

#[test]
fn a_path_is_told_from_a_name_and_anchored_only_where_that_is_certain() {
    let repo = Repo::with(&[("a/keys", ""), ("a/prod/file", ""), ("tofurc", "")]);
    let root = repo.path().join("a");
    for (name, value, is_relative, anchored) in [
        ("AWS_SHARED_CREDENTIALS_FILE", "keys", true, "ROOT/keys"),
        ("TF_CLI_CONFIG_FILE", "../tofurc", true, "ROOT/../tofurc"),
        ("KUBECONFIG", "/etc/kube:keys", true, "/etc/kube:ROOT/keys"),
        ("KUBECONFIG", "../cluster/not-yet", true, "../cluster/not-yet"),
        ("SSL_CERT_DIR", "prod", true, "ROOT/prod"),
        ("ANYTHING", "keys", true, "keys"),
        ("AWS_PROFILE", "prod", false, "prod"),
        ("WORKING_DIR", "./elsewhere", false, "./elsewhere"),
        ("TF_VAR_key_file", "keys", false, "keys"),
        ("PATH", "/bin:./prod", false, "/bin:./prod"),
    ] {
        let mut env = Env::from([(name.to_owned(), value.to_owned())]);
        assert_eq!(relative_paths(&env, &root) == [name], is_relative, "{name}={value}");
        anchor_paths(&mut env, &root);
        assert_eq!(env[name], anchored.replace("ROOT", root.to_str().unwrap()));
    }
}

#[test]
fn a_relative_mirror_is_found_in_any_cli_configuration() {
    let mirror = "provider_installation {\r\n  filesystem_mirror { path = \"../mirror\" }\r\n}";
    for (variable, value, file) in [
        ("TF_CLI_CONFIG_FILE", "../rc", "rc"),
        ("TERRAFORM_CONFIG", "../rc", "rc"),
        ("HOME", "../home", "home/.terraformrc"),
        ("HOME", "../home", "home/.terraform.d/own.tfrc"),
        ("XDG_CONFIG_HOME", "../xdg", "xdg/opentofu/tofurc"),
    ] {
        let repo = Repo::with(&[("a/main.tf", ""), ("mirror/file", ""), (file, mirror)]);
        let (env, root) = (Env::from([(variable.into(), value.into())]), repo.path().join("a"));
        assert!(cli_configuration_has_relative_paths(&env, &root), "{file}");
        repo.write(file, mirror.replace("..", repo.path().to_str().unwrap()));
        assert!(!cli_configuration_has_relative_paths(&env, &root), "{file}");
    }
}
