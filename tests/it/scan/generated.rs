//! Seeded configurations with every kind of reference, for comparing orders. They are never applied.

use fastrand::Rng;

/// Adds the files of a module in `folder`, and of those that it calls. It has the inputs `a` and `b`,
/// and the outputs `x` and `y`.
pub fn module(random: &mut Rng, folder: &str, depth: u8, files: &mut Vec<(String, String)>) {
    let mut text = "variable \"a\" {}\nvariable \"b\" {}\n".to_owned();
    // Each block refers only to earlier ones, so there is no cycle.
    let mut values = vec!["var.a".to_owned(), "var.b".to_owned()];
    let mut blocks: Vec<String> = Vec::new();
    for index in 0..random.usize(4..10) {
        let name = format!("n{index}");
        let [first, second] = [(); 2].map(|()| expression(random, &values));
        let (repetition, key) = match random.u8(..6) {
            0 => (format!("count = length({})\n", expression(random, &values)), "[0]"),
            1 => (format!("for_each = {}\n", expression(random, &values)), "[\"k\"]"),
            2 => ("count = 0\n".to_owned(), "[0]"),
            _ => (String::new(), ""),
        };
        let meta = repetition + &depends_on(random, &blocks);
        let address = match random.u8(..if depth > 0 { 7 } else { 5 }) {
            0 => {
                text += &format!("locals {{\n{name} = {{ p = {first}, q = {second} }}\n}}\n");
                values.push(format!("local.{name}.p"));
                continue;
            }
            1 => {
                let body = format!("{meta}backend = \"local\"\nconfig = {first}\n");
                text += &format!("data \"terraform_remote_state\" \"{name}\" {{\n{body}}}\n");
                values.push(format!("data.terraform_remote_state.{name}{key}.outputs"));
                format!("data.terraform_remote_state.{name}")
            }
            2..5 => {
                let check = format!(
                    "lifecycle {{\nprecondition {{\ncondition = var.a != ({second})\nerror_message = \"No.\"\n}}\n}}\n"
                );
                let check = if random.u8(..4) == 0 { check.as_str() } else { "" };
                text += &format!(
                    "resource \"terraform_data\" \"{name}\" {{\n{meta}input = {first}\n{check}}}\n"
                );
                values.push(format!("terraform_data.{name}{key}.output"));
                format!("terraform_data.{name}")
            }
            _ => {
                module(random, &format!("{folder}/{name}"), depth - 1, files);
                text += &format!(
                    "module \"{name}\" {{\nsource = \"./{name}\"\n{meta}a = {first}\nb = {second}\n}}\n"
                );
                let whole = [
                    format!("module.{name}"),
                    format!("module.{name}[*].x"),
                    format!("module.{name}[var.a].y"),
                ];
                values.extend([format!("module.{name}{key}.x"), format!("module.{name}{key}.y")]);
                values.extend(random.choice(whole));
                format!("module.{name}")
            }
        };
        blocks.push(address);
    }
    for name in ["x", "y"] {
        let (value, meta) = (expression(random, &values), depends_on(random, &blocks));
        text += &format!("output \"{name}\" {{\nvalue = {value}\n{meta}}}\n");
    }
    files.push((format!("{folder}/main.tf"), text));
}

fn expression(random: &mut Rng, values: &[String]) -> String {
    let forms = [
        "\"literal\"",
        "@",
        "@",
        "\"${@}-${#}\"",
        "true ? @ : #",
        "try(@, #)",
        "[for item in @ : item]",
        "{ (@) = 1 }",
        "[@, #][0]",
        "\"%{ for item in @ }${item}%{ endfor }\"",
    ];
    let form = random.choice(forms).unwrap();
    let [first, second] = [(); 2].map(|()| random.choice(values).unwrap());
    form.replace('@', first).replace('#', second)
}

fn depends_on(random: &mut Rng, blocks: &[String]) -> String {
    let block = random.choice(blocks).filter(|_| random.u8(..5) == 0);
    block.map(|block| format!("depends_on = [{block}]\n")).unwrap_or_default()
}
