//! Time against count, in a panel for each scene.

use std::error::Error;

use plotters::prelude::*;

use crate::{
    measure::{Method, Times},
    with_commas,
};

/// Colours that stay apart under colour blindness.
const LINES: [(Method, RGBColor); 6] = [
    (Method::Repaired, RGBColor(213, 94, 0)),
    (Method::Grid, RGBColor(0, 114, 178)),
    (Method::Rebuilt, RGBColor(230, 159, 0)),
    (Method::BruteForce, RGBColor(150, 150, 150)),
    (Method::OurStep, RGBColor(0, 158, 115)),
    (Method::RapierStep, RGBColor(204, 121, 167)),
];
/// A frame at 60 Hz, in ms.
const FRAME: f64 = 1000.0 / 60.0;

pub fn draw(path: &str, scenes: &[(&str, Vec<(usize, Times)>)]) -> Result<(), Box<dyn Error>> {
    let page = SVGBackend::new(path, (960, 720)).into_drawing_area();
    page.fill(&WHITE)?;
    for (index, (panel, (title, rows))) in page.split_evenly((2, 2)).iter().zip(scenes).enumerate()
    {
        let mut chart = ChartBuilder::on(panel)
            .caption(title, ("sans-serif", 20))
            .margin(12)
            .margin_right(36)
            .x_label_area_size(38)
            .y_label_area_size(60)
            .build_cartesian_2d((250.0..1e6).log_scale(), (1e-3..1e4).log_scale())?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style(("sans-serif", 14))
            .x_desc("Circles")
            .y_desc("ms a step")
            .x_label_formatter(&|&it| with_commas(it as usize))
            .y_label_formatter(&|&it| format!("{}", it as f32))
            .draw()?;
        chart.draw_series(DashedLineSeries::new(
            [(250.0, FRAME), (1e6, FRAME)],
            5,
            4,
            BLACK.into(),
        ))?;
        for (method, color) in LINES {
            let points =
                rows.iter().filter_map(|(count, it)| Some((*count as f64, it[method as usize]?)));
            let style = color.stroke_width(2);
            chart
                .draw_series(LineSeries::new(points, style))?
                .label(method.name())
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        if index == 0 {
            let mut legend = chart.configure_series_labels();
            legend.position(SeriesLabelPosition::UpperLeft).background_style(WHITE);
            legend.label_font(("sans-serif", 14)).draw()?;
        }
    }
    Ok(page.present()?)
}
