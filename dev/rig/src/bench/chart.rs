//! Draws failures against mean wait, both on log scales, as SVG.

use super::runs::Row;

const LEFT: f64 = 80.0;
const TOP: f64 = 50.0;
const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 300.0;
/// In seconds and in percent. A value beyond an axis is drawn on its end.
const WAITS: (f64, f64) = (2.0, 300.0);
const FAILURES: (f64, f64) = (0.0001, 100.0);

pub fn draw(rivals: &[Row], gate: &Row) -> String {
    let mut svg = String::from(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 720 410\" font-family=\"sans-serif\" font-size=\"13\" fill=\"#333\">\n",
    );
    svg += "<rect width=\"720\" height=\"410\" fill=\"#fff\"/>\n";
    svg += &text(
        LEFT,
        24.0,
        "font-weight=\"bold\" font-size=\"15\"",
        &format!(
            "Waiting for a new role that can be assumed (simulated, {} runs each)",
            gate.runs.len()
        ),
    );
    for percent in [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0] {
        svg += &format!("<path d=\"M{LEFT} {:.0}h{WIDTH}\" stroke=\"#e4e4e4\"/>\n", y(percent));
        svg += &text(LEFT - 8.0, y(percent) + 4.0, "text-anchor=\"end\"", &format!("{percent}%"));
    }
    for seconds in [3.0, 10.0, 30.0, 100.0, 300.0] {
        svg += &format!("<path d=\"M{:.0} {TOP}v{HEIGHT}\" stroke=\"#e4e4e4\"/>\n", x(seconds));
        svg += &text(
            x(seconds),
            TOP + HEIGHT + 18.0,
            "text-anchor=\"middle\"",
            &format!("{seconds} s"),
        );
    }
    svg += &text(LEFT + WIDTH / 2.0, TOP + HEIGHT + 44.0, "text-anchor=\"middle\"", "Mean wait");
    svg += &text(
        -TOP - HEIGHT / 2.0,
        16.0,
        "text-anchor=\"middle\" transform=\"rotate(-90)\"",
        "First calls that fail",
    );
    for (row, name, colour) in rivals.iter().map(|row| (row, row.name, "#666")).chain([(
        gate,
        "iamready, settle = 0",
        "#0a58ca",
    )]) {
        let (x, y) = (x(row.mean(|run| run.waited)), y(row.failed_percent()));
        svg += &format!("<circle cx=\"{x:.0}\" cy=\"{y:.0}\" r=\"5\" fill=\"{colour}\"/>\n");
        let (shift, anchor) = if x > LEFT + WIDTH - 100.0 { (-9.0, "end") } else { (9.0, "start") };
        svg +=
            &text(x + shift, y + 4.0, &format!("fill=\"{colour}\" text-anchor=\"{anchor}\""), name);
    }
    svg + "</svg>\n"
}

fn text(x: f64, y: f64, style: &str, text: &str) -> String {
    format!("<text x=\"{x:.0}\" y=\"{y:.0}\" {style}>{text}</text>\n")
}

fn x(seconds: f64) -> f64 {
    LEFT + WIDTH * along(seconds, WAITS)
}

fn y(percent: f64) -> f64 {
    TOP + HEIGHT * (1.0 - along(percent, FAILURES))
}

fn along(value: f64, (low, high): (f64, f64)) -> f64 {
    (value.clamp(low, high) / low).ln() / (high / low).ln()
}
