//! Dimensions and conversions.

use fumehood_sdk::json;

use crate::support::{errs, fails, passes};

#[test]
fn equal_quantities_agree_in_any_spelling() {
    for (expected, actual) in [
        ("1 N", "1 kg m/s^2"),
        ("1 N", "1000 g·m·s⁻²"),
        ("1 N", "1 kg*m/s**2"),
        ("1 N", "1 kg m s-2"),
        ("8.314 J/(mol K)", "8.314 J/mol K"),
        ("8.314 J/(mol K)", "8.314 J/mol/K"),
        ("1 kWh", "3.6e6 J"),
        ("1 kWh", "3.6 × 10^6 Joules"),
        ("1 mi", "1.609344 kilometres"),
        ("36 km/h", "10 meters per second"),
        ("1 mM", "1 µmol/mL"),
        ("1 atm", "760 Torr"),
        ("1 min", "60000ms"),
        ("0.5 m", "1/2 m"),
        ("100 °C", "212 °F"),
        ("273.15 K", "0 degrees Celsius"),
        ("1 J/K", "1 J/°C"),
        ("1 V/Hz^(1/2)", "1 V s^0.5"),
        ("0.05", "5%"),
    ] {
        passes("units", json!({"expected": expected, "actual": actual, "relative": 0}));
    }
}

#[test]
fn other_dimensions_and_unreadable_units_fail() {
    passes("units", json!({"expected": "length/time", "actual": "3 mph"}));
    fails(
        "units",
        json!({"expected": "energy", "actual": "3 W"}),
        "\"3 W\" is kg m^2 s^-3, and \"energy\" is kg m^2 s^-2",
    );
    fails("units", json!({"expected": "m", "actual": 3}), "dimensionless");
    fails("units", json!({"expected": "1 m", "actual": "1 ft", "relative": 0.1}), "0.3048");
    for actual in ["", "3 blorps", "3 m or 4 m", "1e999 m", "(m", "m^", "3 4 m"] {
        fails("units", json!({"expected": "m", "actual": actual}), "cannot be read");
    }
    errs("units", json!({"expected": "blorps", "actual": "m"}), "not a known unit");
    errs("units", json!({"expected": {}, "actual": {}}), "no unit");
}

#[test]
fn named_quantities_are_checked_in_every_row() {
    let rows = |actual| json!({"expected": {"v": "speed", "m": "kg"}, "actual": actual});
    passes("units", rows(json!({"v": {"value": 3, "unit": "km/h"}, "m": "2 lb", "note": "x"})));
    fails("units", rows(json!([{"v": "1 m/s", "m": "1 g"}, {"v": "1 m", "m": "1 g"}])), "/1/v:");
    fails("units", rows(json!([])), "missing");
}
