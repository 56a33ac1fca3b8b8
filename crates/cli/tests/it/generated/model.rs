//! Small repositories that a stock run in order can always apply, and changes to them.

use std::collections::{BTreeMap, BTreeSet};

use crate::harness::read;

/// SplitMix64, so that a seed means the same repository in every release of every crate.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % end as u64) as usize
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }
}

/// An expression whose value is a string.
#[derive(Clone, Copy)]
enum Text {
    Literal(usize),
    Variable,
    Path,
    /// An output of an earlier root, in one of several spellings.
    Read {
        root: usize,
        how: usize,
    },
}

#[derive(Clone)]
struct Resource {
    number: usize,
    input: Text,
    replaced_by: Option<Text>,
    /// 0 for `count`, 1 for `for_each`; anything else is a single instance.
    repeat: (usize, Text),
    create_first: bool,
    after_main: bool,
    in_module: bool,
}

struct Root {
    main: Text,
    main_replaced_by: Option<Text>,
    variable: usize,
    optional_is_null: bool,
    resources: Vec<Resource>,
    /// Lines for `terrace.toml` that change how it is run, and not what results.
    settings: &'static str,
}

pub(super) struct Model {
    roots: Vec<Root>,
    numbers: usize,
}

const MODULE: &str = "variable \"input\" {}\nresource \"terraform_data\" \"inner\" {\n  input = \"${path.module}:${var.input}\"\n}\n";

const POSTCONDITION: &str = r#"  postcondition {
      condition     = self.id != ""
      error_message = "It has no id."
    }"#;

/// A check that only warns. Its result changes with the variable, even where no object does.
const CHECK: &str = r#"check "word" {
  assert {
    condition     = var.word != "w2"
    error_message = "The word is w2."
  }
}
"#;

impl Model {
    pub(super) fn new(random: &mut Random) -> Self {
        let mut model = Self { roots: Vec::new(), numbers: 0 };
        (0..2 + random.below(3)).for_each(|_| model.add_root(random));
        model
    }

    /// Each root's name in order, and whether a stock run of it needs `init`.
    pub(super) fn roots(&self) -> Vec<(String, bool)> {
        let calls_module = |root: &Root| root.resources.iter().any(|resource| resource.in_module);
        self.roots
            .iter()
            .enumerate()
            .map(|(at, root)| (format!("r{at}"), calls_module(root)))
            .collect()
    }

    pub(super) fn change(&mut self, random: &mut Random) {
        // Early roots are the ones whose changes travel.
        let at = random.below(self.roots.len()).min(random.below(self.roots.len()));
        let (fresh, text) = (self.resource(at, random), text(at, random));
        let root = &mut self.roots[at];
        let some = random.below(root.resources.len().max(1));
        match (random.below(9), root.resources.get_mut(some)) {
            (0 | 1, _) => root.main = text,
            (2, _) => root.main_replaced_by = Some(text),
            (3, _) => {
                (root.variable, root.optional_is_null) = (root.variable + 1, !root.optional_is_null)
            }
            (4, Some(_)) => drop(root.resources.remove(some)),
            (5, Some(old)) => *old = Resource { number: old.number, ..fresh },
            (6, Some(old)) => old.after_main = !old.after_main,
            (7, _) => self.add_root(random),
            _ => root.resources.push(fresh),
        }
    }

    fn add_root(&mut self, random: &mut Random) {
        let at = self.roots.len();
        let root = Root {
            main: text(at, random),
            main_replaced_by: random.one_in(3).then(|| text(at, random)),
            variable: random.below(3),
            optional_is_null: random.one_in(2),
            resources: (0..random.below(3)).map(|_| self.resource(at, random)).collect(),
            settings: ["alone = true", "env = { GROUP = \"other\" }"]
                .get(random.below(8))
                .unwrap_or(&""),
        };
        self.roots.push(root);
    }

    fn resource(&mut self, at: usize, random: &mut Random) -> Resource {
        self.numbers += 1;
        Resource {
            number: self.numbers,
            input: text(at, random),
            replaced_by: random.one_in(2).then(|| text(at, random)),
            repeat: (random.below(5), text(at, random)),
            create_first: random.one_in(3),
            after_main: random.one_in(2),
            in_module: random.one_in(5),
        }
    }

    pub(super) fn files(&self) -> BTreeMap<String, String> {
        let mut files = BTreeMap::from([("modules/shared/main.tf".to_owned(), MODULE.to_owned())]);
        let mut settings = String::new();
        for (at, root) in self.roots.iter().enumerate() {
            files.insert(format!("r{at}/main.tf"), root.hcl());
            files.insert(
                format!("r{at}/terraform.tfvars"),
                format!("word = \"w{}\"\n", root.variable),
            );
            settings += &format!("[roots.r{at}]\n{}\n", root.settings);
        }
        files.insert("terrace.toml".to_owned(), settings);
        files
    }
}

fn text(at: usize, random: &mut Random) -> Text {
    match random.below(8) {
        0 => Text::Variable,
        1 => Text::Path,
        3.. if at > 0 => Text::Read { root: random.below(at), how: random.below(8) },
        _ => Text::Literal(random.below(12)),
    }
}

impl Root {
    fn hcl(&self) -> String {
        let mut reads = BTreeSet::new();
        let mut spell = |text: Text| match text {
            Text::Literal(number) => {
                format!("\"{}\"", "ab".repeat(number / 4) + &"c".repeat(number % 4 + 1))
            }
            Text::Variable => "var.word".to_owned(),
            Text::Path => "\"${path.module}/x\"".to_owned(),
            Text::Read { root, how } => {
                reads.insert(root);
                let outputs = format!("data.terraform_remote_state.r{root}.outputs");
                match how {
                    0 | 1 => format!("{outputs}.known"),
                    2 => format!("{outputs}.late"),
                    3 => format!("{outputs}.secret"),
                    4 => format!("{outputs}.both.late"),
                    5 => format!("try({outputs}.optional, \"none\")"),
                    6 => format!("lookup({outputs}, \"optional\", \"none\")"),
                    _ => format!("join(\"-\", keys({outputs}))"),
                }
            }
        };
        let mut hcl = format!(
            "variable \"word\" {{}}\nresource \"terraform_data\" \"main\" {{\n  input = {}\n  triggers_replace = {}\n}}\n",
            spell(self.main),
            self.main_replaced_by.map_or("null".to_owned(), &mut spell)
        );
        for resource in &self.resources {
            let (number, input) = (resource.number, spell(resource.input));
            // Marks and conditions follow from the number, and take nothing from the seed.
            let input = if number % 4 == 1 { format!("sensitive({input})") } else { input };
            let mut lines = vec![format!("input = {input}")];
            match resource.repeat {
                (0, text) => lines.push(format!("count = length({}) % 3", spell(text))),
                (1, text) => lines.push(format!("for_each = toset([\"k\", {}])", spell(text))),
                _ => {}
            }
            lines.extend(
                resource.after_main.then(|| "depends_on = [terraform_data.main]".to_owned()),
            );
            let head = if resource.in_module {
                lines.push("source = \"../modules/shared\"".to_owned());
                format!("module \"n{number}\"")
            } else {
                lines.extend(
                    resource.replaced_by.map(|text| format!("triggers_replace = {}", spell(text))),
                );
                lines.push("lifecycle {".to_owned());
                if resource.create_first {
                    lines.push("  create_before_destroy = true".to_owned());
                }
                if number % 3 == 0 {
                    lines.push(POSTCONDITION.to_owned());
                }
                lines.push("}".to_owned());
                format!("resource \"terraform_data\" \"n{number}\"")
            };
            hcl += &format!("{head} {{\n  {}\n}}\n", lines.join("\n  "));
        }
        if self.variable > 0 {
            hcl += CHECK;
        }
        let optional = if self.optional_is_null { "null" } else { "var.word" };
        hcl += &format!(
            "output \"known\" {{ value = terraform_data.main.input }}\n\
             output \"late\" {{ value = terraform_data.main.output }}\n\
             output \"both\" {{ value = {{ known = var.word, late = terraform_data.main.output }} }}\n\
             output \"optional\" {{ value = {optional} }}\n\
             output \"secret\" {{\n  value = \"secret-${{var.word}}\"\n  sensitive = true\n}}\n"
        );
        reads.iter().fold(hcl, |hcl, root| hcl + &read(&format!("r{root}")))
    }
}
