//! `proto/` against the descriptors in Pulumi's SDK, terraform-plugin-go and go-plugin.

use std::fs;

use super::golang::go;
use super::*;

fn compare(folder: &Path) -> Output {
    let source = root().join("dev/tools/protocheck");
    let pins = ["go.mod", "main.go"].map(|file| fs::read(source.join(file)).unwrap());
    let tool = xtask::tools::cached("protocheck", &pins.concat(), |folder| {
        workspace::run(go(&source, "build").arg("-o").arg(folder.join("protocheck")))
    });
    Output::of(Command::new(tool.unwrap().join("protocheck")).arg(folder)).unwrap()
}

#[test]
#[ignore = "slow: runs with --full"]
fn every_service_call_field_and_enum_value_matches_upstream() {
    let output = compare(&root().join("proto")).ok().unwrap();
    for file in ["controller", "pulumi", "terraform"] {
        assert_says(&output, &format!("compared {file}.proto"));
    }
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_comparison_notices_each_kind_of_mistake() {
    #[rustfmt::skip]
    let mistakes = [
        ("pulumi", "bool preview = 7", "bool preview = 6", "is `bool = 6`, but `bool = 7`"),
        ("pulumi", "double timeout = 3", "float timeout = 3", "is `float = 3`, but `double = 3`"),
        ("pulumi", "repeated string diffs", "string diffs", "but `repeated string = 5`"),
        ("pulumi", "bool ephemeral", "bool fleeting", "LogRequest has no such field"),
        ("pulumi", "DIFF_SOME = 2", "DIFF_SOME = 3", "is 3, but 2"),
        ("pulumi", "rpc Cancel(", "rpc Abort(", "Abort: upstream has no such call"),
        ("pulumi", "rpc Log(", "rpc Log(stream ", "it streams differently"),
        ("terraform", "max_items = 5", "max_items = 4", "is `int64 = 4`, but `int64 = 5`"),
        ("terraform", "string, Schema>", "int32, Schema>", "is `int32 = 1`, but `string = 1`"),
        ("terraform", "LIST = 2", "SEQUENCE = 2", "has no such value"),
        ("controller", "GRPCController", "Controller", "upstream has no such service"),
        ("controller", "Nothing {}", "Nothing {} message Spare {}", "Spare: no call leads to it"),
    ];
    for (file, right, wrong, complaint) in mistakes {
        let (file, folder) = (format!("{file}.proto"), tempfile::tempdir().unwrap());
        let text = fs::read_to_string(root().join("proto").join(&file)).unwrap();
        fs::write(folder.path().join(file), text.replace(right, wrong)).unwrap();
        assert_fails(&compare(folder.path()), 1, complaint);
    }
}
