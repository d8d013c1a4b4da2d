//! What a model is shown: the list of tools, text, images, notes and cuts.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Client, script, serve, text};
use crate::common::{Lab, checkout};

fn with_default_tools(lab: &Lab) -> Client {
    std::fs::create_dir_all(lab.path("repo")).unwrap();
    Client::start(lab.command(&["serve", "--workspace=repo"]))
}

fn image(name: &str) -> Vec<u8> {
    std::fs::read(checkout("fixtures/images").join(name)).unwrap()
}

/// The media type and the bytes of each image in a result.
fn images(result: &Value) -> Vec<(&str, Vec<u8>)> {
    let blocks = result["content"].as_array().unwrap().iter();
    let blocks = blocks.filter(|block| block["type"] == "image");
    let bytes = |block: &Value| BASE64_STANDARD.decode(block["data"].as_str().unwrap()).unwrap();
    blocks.map(|block| (block["mimeType"].as_str().unwrap(), bytes(block))).collect()
}

#[test]
fn text_comes_as_text_and_a_read_has_line_numbers() {
    let lab = Lab::new();
    lab.write("repo/d/a.py", "x = \"1\"\r\n\ty\r\nz");
    let mut client = with_default_tools(&lab);
    let read = client.call("files_read", json!({"path": "d/a.py", "start_line": 2}));
    assert_eq!(read["content"][0]["text"], "2\t\ty\n3\tz");
    assert!(text(&read).contains(r#""total_lines":3"#), "{read}");
    assert_eq!(read["structuredContent"]["content"], "\ty\nz");
    for (tool, input, shown) in [
        ("files_grep", json!({"pattern": "x"}), "d/a.py\n1:x = \"1\""),
        ("files_list", json!({"depth": 2}), "folder d\nfile d/a.py 14"),
        ("files_glob", json!({"pattern": "*"}), "d/\nd/a.py"),
        ("files_glob", json!({"pattern": "none"}), r#"{"paths":[]}"#),
    ] {
        assert_eq!(text(&client.call(tool, input)), shown);
    }
}

#[test]
fn no_result_passes_the_limit_however_it_is_escaped() {
    let lab = Lab::new();
    lab.write("repo/short", "\n".repeat(100_000)).write("repo/odd", "\u{1}\"".repeat(50_000));
    let mut client = with_default_tools(&lab);
    let page = client.call("files_read", json!({"path": "short"}));
    assert!(text(&page).starts_with("1\t\n2\t\n") && !text(&page).contains("cut"));
    let cut = client.call("shell_run", json!({"script": "cat odd; cat short >&2; exit 1"}));
    let run = &cut["_meta"]["fumehood/run"];
    let rest = client.call("fumehood_result", json!({"run": run, "part": "stdout"}));
    for result in [page, cut, rest] {
        for part in ["content", "structuredContent"] {
            let size = result[part].to_string().len();
            assert!((5000..41_100).contains(&size), "{part} has {size} bytes");
        }
    }
}

#[test]
fn an_image_that_is_read_comes_as_an_image_unless_a_provider_would_refuse_it() {
    let lab = Lab::new();
    let mut client = with_default_tools(&lab);
    for (name, media_type) in [
        ("a.png", "image/png"),
        ("a.gif", "image/gif"),
        ("baseline.jpg", "image/jpeg"),
        ("progressive.jpg", "image/jpeg"),
        ("lossy.webp", "image/webp"),
        ("lossless.webp", "image/webp"),
        ("alpha.webp", "image/webp"),
    ] {
        let bytes = image(name);
        lab.write("repo/picture", &bytes).write("repo/half.png", &bytes[..bytes.len() - 5]);
        let read = client.call("files_read", json!({"path": "picture"}));
        assert_eq!(images(&read), [(media_type, bytes)], "{name}");
        assert!(text(&read).contains("3x2") && !text(&read).contains("It wrote"), "{read}");
        let half = client.call("files_read", json!({"path": "half.png"}));
        assert!(images(&half).is_empty() && text(&half).contains("cut short"), "{name}: {half}");
    }
    let mut heavy = image("a.png");
    heavy.resize(4_000_000, 0);
    for (bytes, why) in [(image("wide.png"), "8001x1"), (heavy, "over the limit")] {
        lab.write("repo/large.png", bytes);
        let read = client.call("files_read", json!({"path": "large.png"}));
        assert!(images(&read).is_empty() && text(&read).contains(why), "{read:.1000}");
    }
}

#[test]
fn an_image_that_is_made_comes_as_an_image() {
    let lab = Lab::new();
    lab.write("repo/a.png", image("a.png"));
    let mut client = with_default_tools(&lab);
    for (script, count, said) in [
        ("cat a.png > b.PNG; cat a.png > /tmp/plot; exit 1", 2, "/tmp/plot"),
        ("mv b.PNG c.png; wc -c c.png; echo text > no.png", 0, "c.png"),
        ("for n in 1 2 3 4 5 6; do cat a.png > $n.png; done", 4, "not shown: 2 more"),
    ] {
        let result = client.call("shell_run", json!({"script": script}));
        assert_eq!(images(&result).len(), count, "{script}");
        assert!(text(&result).contains(said), "{result}");
    }
}

#[test]
fn notes_reach_a_client_that_shows_only_structured_content() {
    let lab = Lab::new();
    lab.write("repo/a", "theirs");
    let mut client = serve(&lab, "[budget]\ncalls = 2", &[]);
    client.steps(&["write a mine"]);
    lab.write("repo/a", "theirs, edited");
    let result = client.ok("probe_steps", script(&["read a", "write /out/b x"]));
    for note in ["The user has also edited", "/out/b", "Budget:"] {
        assert!(result["_notes"].as_str().unwrap().contains(note), "{result}");
    }
}

#[test]
fn a_client_that_would_drop_text_and_images_for_structure_gets_none() {
    let lab = Lab::new();
    lab.write("repo/a.png", image("a.png"));
    let mut client = with_default_tools(&lab);
    client.name = "claude-code";
    assert!(!client.ask("tools/list", json!({})).to_string().contains("outputSchema"));
    let read = client.call("files_read", json!({"path": "a.png"}));
    assert_eq!((images(&read).len(), &read["structuredContent"]), (1, &Value::Null));
}

#[test]
fn a_command_can_be_described_and_given_its_success_codes() {
    let lab = Lab::new();
    let exits = r#"(module (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
        (memory (export "memory") 1) (func (export "_start") (call $exit (i32.const 3))))"#;
    lab.write("three.wat", exits);
    let tables = "[tools.strict]\nguest = 'three.wat'\n[tools.lax]\nguest = 'three.wat'\n\
        description = 'Compares.'\nsuccess-codes = [0, 3]";
    let mut client = serve(&lab, tables, &[]);
    assert_eq!(client.ask("tools/list", json!({}))["tools"][1]["description"], "Compares.");
    assert_eq!(client.ok("lax", json!({}))["exit_code"], 3);
    assert!(client.fails("strict", json!({})).ends_with("exit status 3"));

    for (codes, said) in [("[]", "2:17: no call could succeed"), ("[256]", "2:18: invalid value")] {
        lab.write("bad.toml", format!("[tools.jq]\nsuccess-codes = {codes}"));
        lab.fumehood(&["serve", "--toolbox=bad.toml"]).expect(125).says(said);
    }
}
