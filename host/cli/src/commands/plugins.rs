//! `fumehood plugins`

use anyhow::Result;
use fumehood_runtime::Guest;
use serde_json::json;

use crate::console::Echo;
use crate::context::Context;
use crate::text;

pub(crate) fn run(context: &Context) -> Result<u8> {
    let (runtime, watch) = (context.runtime(false), context.console.watch(Echo::Nothing));
    let mut rows = vec![["NAME", "TOOLS", "DESCRIPTION"].map(String::from)];
    for name in Guest::names(runtime.variables()) {
        let guest = Guest::open(name)?;
        let description = runtime.describe(&guest, watch.clone())?;
        let tools: Vec<&str> = description.tools.iter().map(|tool| tool.name.as_str()).collect();
        if context.json {
            context.console.json(&json!({
                "name": guest.name(), "version": description.version, "digest": guest.reference().digest,
                "description": description.description, "tools": tools,
            }));
        }
        rows.push([guest.name().to_owned(), tools.join(", "), description.description.clone()]);
    }
    if !context.json {
        context.console.out(&text::table(&rows));
    }
    Ok(0)
}
