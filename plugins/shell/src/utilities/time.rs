//! `sleep` and `timeout`, on the run's clock.

use std::time::Duration;

use fumehood_sdk::process::Event;

use crate::call::{Call, Result, at};
use crate::options::Options;
use crate::{executor, programs};

/// What `sleep infinity` waits: a century, which the clock can still hold.
const LONGEST: Duration = Duration::from_secs(100 * 365 * 86_400);

pub(super) async fn sleep(call: &mut Call<'_>) -> Result<u8> {
    if call.args.is_empty() {
        return Err("missing operand".into());
    }
    let total = call.args.iter().map(|text| duration(text)).sum::<Result<Duration>>()?;
    executor::until(Event::after(total)).await;
    Ok(0)
}

pub(super) async fn timeout(call: &mut Call<'_>) -> Result<u8> {
    let known = "s|signal= k|kill-after= foreground v|verbose";
    let options = Options::parse_until(call.args, known, 1)?;
    let [limit, command @ ..] = options.operands.as_slice() else {
        return Err("missing operand".into());
    };
    let name = command.first().ok_or("missing command")?;
    let mut launch = programs::of_command(command);
    launch.time_limit = Some(duration(limit)?).filter(|limit| !limit.is_zero());
    Ok(launch.run(call).await?.map_err(at(name))?)
}

fn duration(text: &str) -> Result<Duration> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86_400.0)];
    let with_unit =
        units.iter().find_map(|(unit, scale)| Some((text.strip_suffix(*unit)?, *scale)));
    let (number, scale) = with_unit.unwrap_or((text, 1.0));
    match number.parse::<f64>() {
        Ok(count) if count >= 0.0 => {
            Ok(Duration::from_secs_f64((count * scale).min(LONGEST.as_secs_f64())))
        }
        _ => Err(format!("invalid time interval '{text}'").into()),
    }
}
