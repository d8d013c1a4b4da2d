//! The `js` plugin, as a tool and as the shell's `node`.

use serde_json::{Value, json};

use crate::common::{BINARY, Lab, Output, checkout, optional};

fn run(lab: &Lab, input: &Value) -> Value {
    lab.write("input.json", input.to_string());
    lab.json(&["run", "js", "--input=@input.json", "--overlay=.:/w", "--env=PWD=/w"])
}

#[track_caller]
fn printed(lab: &Lab, input: Value) -> String {
    let report = run(lab, &input);
    assert_eq!(report["outcome"], "ok", "{input}: {}", report["stderr"]);
    report["stdout"].as_str().unwrap().to_owned()
}

#[test]
fn command_lines_print_what_they_do_in_node() {
    let Some(_) = optional(checkout(".tools/js/node")) else { return };
    let lab = Lab::new();
    Output::of(lab.program(checkout("scripts/compare-js")).arg(BINARY)).expect(0);
}

#[test]
fn the_tool_takes_code_or_a_file_with_arguments_and_stdin() {
    let lab = Lab::new();
    let code = "console.log(process.argv.slice(2), require('fs').readFileSync(0, 'utf8'))";
    lab.write("echo.js", format!("\u{feff}#!/usr/bin/env node\r\n{code}\r\n"));
    for (key, value) in [("code", code), ("file", "echo.js")] {
        let input = json!({key: value, "args": ["-a", "é"], "stdin": "in"});
        assert_eq!(printed(&lab, input), "[ '-a', 'é' ] in\n");
    }
    for (code, expected) in [
        ("import { sep } from 'node:path'; console.log(await sep)", "/\n"),
        ("const n: number = 2; console.log(n as number)", "2\n"),
        // TypeScript would read this as a call.
        ("const [a, b, c] = [1, 2, await 0]; console.log(a < b > (c))", "true\n"),
    ] {
        assert_eq!(printed(&lab, json!({"code": code})), expected);
    }
    assert_eq!(run(&lab, &json!({"code": "1"}))["denied"], json!([]));
}

#[test]
fn the_tool_says_why_a_program_failed() {
    let lab = Lab::new();
    for (input, error) in [
        (json!({"code": "process.exit(3)"}), "the program exited with status 3"),
        (json!({"code": "Promise.reject(new TypeError('lost'))"}), "TypeError: lost"),
        (
            json!({"code": "import { no } from 'node:fs'"}),
            "SyntaxError: Could not find export 'no'",
        ),
        (json!({"file": "no.js"}), "Error: Cannot find module '/w/no.js'"),
        (json!({"code": "1", "file": "a.js"}), "give either `code` or `file`"),
    ] {
        let report = run(&lab, &input);
        assert!(report["error"].as_str().is_some_and(|text| text.starts_with(error)), "{report}");
    }
    let report = run(&lab, &json!({"code": "console.log(1);\nconst a = {};\na.b();"}));
    assert_eq!(report["stdout"], "1\n");
    let stderr = "[eval]:3\na.b();\n  ^\n\nTypeError: a.b is not a function\n    at [eval]:3:3\n";
    assert_eq!(report["stderr"], stderr);

    let hoard = "code=for (const all = []; ; ) all.push({})";
    assert_eq!(lab.json(&["run", "js", hoard, "--memory=32MiB"])["outcome"], "out-of-memory");
}

#[test]
fn what_is_lacking_is_an_error_that_says_so() {
    let lab = Lab::new();
    for code in [
        "'ä'.localeCompare('z', 'sv')",
        "'я'.localeCompare('а')",
        "(1234.5).toLocaleString('de-DE')",
        "(1234.5).toLocaleString('en-US', { notation: 'compact' })",
        "new Date().toLocaleDateString('en-US', { month: 'long' })",
        "'I'.toLocaleLowerCase('tr')",
        "new Intl.DateTimeFormat()",
        "/(a)/.test('a') && RegExp.$1",
        "process.env.TZ = 'Asia/Tokyo'",
        "new URL('https://bücher.test')",
        "new TextDecoder('shift_jis')",
        "await fetch('https://example.test')",
        "import { createServer } from 'node:http'; createServer()",
        "require('node:crypto').createCipheriv()",
        "require('node:child_process').fork('a.js')",
        "require('node:fs').watch('.')",
        "namespace Values { export const a = 1 }",
    ] {
        let report = run(&lab, &json!({"code": code}));
        let error = report["error"].as_str().unwrap_or_default();
        assert!(error.starts_with("unsupported: "), "{code}: {report}");
    }
}

#[test]
fn every_built_in_module_can_be_imported() {
    let code = "import { builtinModules } from 'node:module';
        for (const name of [...builtinModules, 'test', 'test/reporters']) await import(`node:${name}`);
        console.log(builtinModules.includes('fs'))";
    assert_eq!(printed(&Lab::new(), json!({"code": code})), "true\n");
}

#[test]
fn typescript_and_its_tests_run_in_the_shell_and_replay() {
    let lab = Lab::new();
    for name in ["main.ts", "shapes.ts", "shapes.test.ts"] {
        lab.fixture(&format!("js/typescript/{name}"));
    }
    let script = "script=node --test '*.test.ts' && npx tsx main.ts; echo $?";
    let report =
        lab.json(&["run", "shell", script, "--allow-tool=js", "--overlay=.:/w", "--env=PWD=/w"]);
    let stdout = report["stdout"].as_str().unwrap();
    assert!(stdout.contains("\nok 1 - a square's area\n"), "{report}");
    assert!(stdout.ends_with("Square { size: 3, kind: 2 } Square 9 m² main.ts\n1\n"), "{report}");
    let stderr = report["stderr"].as_str().unwrap();
    assert!(stderr.contains("Error: on line 12\n    at /w/main.ts:12:"), "{stderr}");
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn chance_follows_the_seed() {
    let lab = Lab::new();
    let drawn = |seed| {
        let code = "code=console.log(Math.random()); console.error(crypto.randomUUID())";
        let report = lab.json(&["run", "js", code, "--seed", seed]);
        [report["stdout"].clone(), report["stderr"].clone()]
    };
    let [first, again, other] = ["1", "1", "2"].map(drawn);
    assert_eq!(first, again);
    assert!(first[0] != other[0] && first[1] != other[1]);
}
