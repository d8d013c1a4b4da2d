//! Python's working folder.

use serde_json::json;

use super::Sandbox;

const TEST: &str = "import unittest
from calc import add

class Test(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)

if __name__ == '__main__':
    unittest.main()
";

#[test]
fn unittest_sees_an_edit_of_the_same_size() {
    let Some(sandbox) = Sandbox::new() else { return };
    sandbox.lab.write("tests/test_calc.py", TEST).write("calc.py", "add = lambda a, b: a - b\n");
    let script = json!({"file": "tests/test_calc.py", "args": ["-v"]});
    let failed = sandbox.call(&script, &[]).ends("error").has("stderr", "AssertionError: -1 != 5");
    assert_eq!(failed.0["files"], json!({}));

    sandbox.lab.write("calc.py", "add = lambda a, b: a + b\n");
    sandbox.call(&script, &[]).prints("").has("stderr", "test_add (__main__.Test.test_add) ... ok");
    let discover = "import unittest; unittest.main(None, argv=['', 'discover', '-s', 'tests'])";
    sandbox.run(discover).prints("").has("stderr", "Ran 1 test");
    sandbox.run(TEST).prints("").has("stderr", "Ran 1 test");
}

#[test]
fn a_script_is_read_as_python3_reads_it() {
    let Some(sandbox) = Sandbox::new() else { return };
    sandbox.lab.write("src/near.py", b"# coding: latin-1\nword = '\xe9'\n");
    sandbox
        .lab
        .write("src/a.py", "\u{feff}import near, sys\r\nprint(near.word, __file__, sys.argv)\r\n");
    sandbox.call(&json!({"file": "src/a.py"}), &[]).prints("é /workspace/src/a.py ['src/a.py']\n");
    let missing = sandbox.call(&json!({"file": "b.py"}), &[]).ends("error");
    missing.has("error", "cannot read /workspace/b.py: No such file");
}

#[test]
fn its_modules_come_before_the_librarys() {
    let Some(sandbox) = Sandbox::new() else { return };
    for name in ["app", "random", "sandbox/__init__", "statistics", "traceback"] {
        sandbox.lab.write(format!("{name}.py"), "mine = 1\n");
    }
    let code = "import app, random, sandbox, statistics, traceback
open('fresh.py', 'w').write('mine = 1')
import fresh
print(sum(module.mine for module in (app, random, sandbox, statistics, traceback, fresh)))
1 / 0";
    let ran = sandbox.run(code).ends("error").has("stderr", "    1 / 0\n");
    assert_eq!(ran.text("stdout"), "6\n");
}

#[test]
fn files_that_were_left_open_are_finished() {
    let Some(sandbox) = Sandbox::new() else { return };
    let code = "import gzip, sys
def cycle(): pass
plain = open('plain.txt', 'w'); plain.write('plain')
sys.held = open('held.txt', 'w'); sys.held.write('held')
packed = gzip.open('packed.gz', 'wt'); packed.write('packed')
raise ValueError";
    sandbox.run(code).ends("error");
    let read = |name: &str| sandbox.lab.fumehood(&["cat", "last", &format!("/workspace/{name}")]);
    assert_eq!(
        (read("plain.txt").stdout, read("held.txt").stdout),
        ("plain".into(), "held".into())
    );
    let packed = read("packed.gz").bytes;
    let unpacked = std::io::read_to_string(flate2::read::GzDecoder::new(packed.as_slice()));
    assert_eq!(unpacked.unwrap(), "packed");
    assert!(!sandbox.lab.path("plain.txt").exists());
}
