//! A runtime that is handed variables uses those, and none of the process's.

use std::path::PathBuf;

use fumehood_record::Store;
use fumehood_runtime::{Guest, Installed, Options, Runtime, Toolbox, Variables};

use crate::common::Lab;

fn variables(all: &[(&str, &str)]) -> Variables {
    let all: Vec<[String; 2]> =
        all.iter().map(|(name, value)| [*name, *value].map(String::from)).collect();
    Variables::new(move |wanted| {
        all.iter().find(|[name, _]| name == wanted).map(|[_, value]| value.into())
    })
}

#[test]
fn installed_guests_and_secrets_come_from_the_handed_variables() {
    let lab = Lab::new();
    let home = lab.path("elsewhere");
    let mut options = Options::default();
    options.variables = variables(&[("HOME", home.to_str().unwrap()), ("HANDED_KEY", "sesame")]);
    let runtime = Runtime::new(options);
    let installed = Installed::of(runtime.variables()).unwrap();
    let guest = Guest::from_bytes("empty.wat", "(module)".into()).unwrap();
    installed.put("handed-over", &guest).unwrap();

    assert_eq!(runtime.guest("handed-over").unwrap().reference(), guest.reference());
    assert!(Guest::open("handed-over").is_err());
    let store = Store::open(&lab.store()).unwrap();
    assert!(runtime.private(&store).contains(&home.join(".local/share/fumehood/plugins")));

    let table = "[tools.handed-over]\nallow-http = 'https://example.org'\nsecret = 'https://example.org X-Key: {NAME}'";
    let open = |name: &str| {
        lab.write("tools.toml", table.replace("NAME", name));
        Toolbox::open_with(&lab.path("tools.toml"), runtime.variables())
    };
    assert_eq!(open("HANDED_KEY").unwrap().guests().count(), 1);
    assert!(open("PATH").unwrap_err().to_string().contains("is unset or empty"));
}

#[test]
fn the_users_folders_follow_the_xdg_rules() {
    let folders =
        |all: &[(&str, &str)]| [variables(all).data_folder(), variables(all).cache_folder()];
    let paths = |all: [&str; 2]| all.map(|path| Some(PathBuf::from(path)));
    let usual = paths(["/h/.local/share/fumehood", "/h/.cache/fumehood"]);
    assert_eq!(folders(&[("HOME", "/h")]), usual);
    assert_eq!(
        folders(&[("HOME", "/h"), ("XDG_DATA_HOME", "here"), ("XDG_CACHE_HOME", "")]),
        usual
    );
    let named = [("XDG_DATA_HOME", "/d"), ("XDG_CACHE_HOME", "/c")];
    assert_eq!(folders(&named), paths(["/d/fumehood", "/c/fumehood"]));
    assert_eq!(folders(&[]), [None, None]);
}
