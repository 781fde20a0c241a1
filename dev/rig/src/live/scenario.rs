//! What a live run applies. All of it is checked before anything is written to AWS.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use xtask::workspace::{files, root};

pub struct Scenario {
    pub name: String,
    pub configuration: String,
    /// Those given on the command line that it declares.
    pub variables: BTreeMap<String, String>,
}

impl Scenario {
    /// The measurement, then each example asked for.
    pub fn choose(names: &[String], given: &[(String, String)]) -> Result<Vec<Self>> {
        let examples = examples()?;
        let mut chosen = vec![Self::new("delays", include_str!("delays.tf"), given)?];
        for name in names {
            let configuration = examples.get(name).with_context(|| {
                let known: Vec<&str> = examples.keys().map(String::as_str).collect();
                format!("`{name}` is not an example that can be run: try {}", known.join(", "))
            })?;
            chosen.push(Self::new(name, configuration, given)?);
        }
        for (name, _) in given {
            let is_used = chosen.iter().any(|scenario| scenario.variables.contains_key(name));
            ensure!(is_used, "no chosen example has the variable `{name}`");
        }
        Ok(chosen)
    }

    fn new(name: &str, configuration: &str, given: &[(String, String)]) -> Result<Self> {
        let given: BTreeMap<_, _> = given.iter().cloned().collect();
        let mut variables = BTreeMap::new();
        for variable in declared(configuration).filter(|variable| *variable != "name") {
            let value = given
                .get(variable)
                .with_context(|| format!("`{name}` needs `--var {variable}=VALUE`"))?;
            variables.insert(variable.to_owned(), value.clone());
        }
        Ok(Self { name: name.to_owned(), configuration: configuration.to_owned(), variables })
    }
}

/// The examples that take their names from `var.name`, by folder.
fn examples() -> Result<BTreeMap<String, String>> {
    let mut examples = BTreeMap::new();
    let top = root().join("examples/terraform");
    for file in files(&top)?.into_iter().filter(|file| file.ends_with("main.tf")) {
        let configuration = std::fs::read_to_string(&file)?;
        let folder = file.parent().unwrap_or(&top).strip_prefix(&top)?;
        // A folder inside an example is one of its modules.
        if folder.iter().count() == 1 && declared(&configuration).any(|variable| variable == "name")
        {
            examples.insert(folder.display().to_string(), configuration);
        }
    }
    Ok(examples)
}

/// `terraform fmt` keeps every declaration in this form.
fn declared(configuration: &str) -> impl Iterator<Item = &str> {
    configuration.lines().filter_map(|line| line.strip_prefix("variable \"")?.split('"').next())
}
