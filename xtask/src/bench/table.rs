//! Prints measurements as a Markdown table, each row as soon as it is known.

use super::Contender;
use crate::process::Finished;

#[derive(Clone, Copy)]
pub enum Measure {
    Time,
    TimeAndMemory,
    /// For short runs: to a tenth, and with user and system time.
    TimeProcessorAndMemory,
}

/// A column for each contender, then one for the ratio of each later contender's time to the first's.
pub struct Table {
    measure: Measure,
    /// The ratios so far, by column.
    ratios: Vec<Vec<f64>>,
}

impl Table {
    pub fn start(title: &str, contenders: &[Contender], measure: Measure) -> Self {
        let ratio_titles = contenders[1..].iter().map(|contender| format!("ratio to {}", contender.title()));
        println!();
        print_row(title, contenders.iter().map(Contender::title).chain(ratio_titles));
        print_row("---", vec!["--:".to_owned(); 2 * contenders.len() - 1]);
        Self { measure, ratios: vec![Vec::new(); contenders.len() - 1] }
    }

    /// Prints a row from the runs of each contender.
    pub fn row(&mut self, name: &str, samples: &[Vec<Finished>]) {
        let milliseconds = |runs: &[Finished]| median(runs.iter().map(|run| run.wall_time.as_secs_f64() * 1e3));
        let megabytes = |runs: &[Finished]| median(runs.iter().map(Finished::peak_megabytes));
        let cell = |runs: &Vec<Finished>| match self.measure {
            Measure::Time => format!("{:.0} ms", milliseconds(runs)),
            Measure::TimeAndMemory => format!("{:.0} ms, {:.0} MB", milliseconds(runs), megabytes(runs)),
            Measure::TimeProcessorAndMemory => {
                let processor = median(runs.iter().map(|run| run.processor_time.as_secs_f64() * 1e3));
                format!("{:.1} ms ({processor:.1} CPU), {:.1} MB", milliseconds(runs), megabytes(runs))
            }
        };
        let mut cells: Vec<String> = samples.iter().map(cell).collect();
        for (column, runs) in self.ratios.iter_mut().zip(&samples[1..]) {
            let ratio = milliseconds(runs) / milliseconds(&samples[0]);
            column.push(ratio);
            cells.push(format!("{ratio:.2}"));
        }
        print_row(name, cells);
    }

    /// Sums up the ratios, if there are several rows.
    pub fn finish(self) {
        if self.ratios[0].len() > 1 {
            self.summary("**Geometric mean**", geometric_mean);
            self.summary("**Worst**", |ratios| ratios.iter().copied().fold(f64::INFINITY, f64::min));
        }
    }

    fn summary(&self, name: &str, summarize: fn(&[f64]) -> f64) {
        let blanks = vec![String::new(); self.ratios.len() + 1];
        print_row(name, blanks.into_iter().chain(self.ratios.iter().map(|it| format!("**{:.2}**", summarize(it)))));
    }
}

pub fn print_row(name: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {name} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn averages() {
        assert_eq!(median([9.0, 1.0, 2.0].into_iter()), 2.0);
        assert_eq!(median([9.0, 1.0, 2.0, 4.0].into_iter()), 3.0);
        assert!((geometric_mean(&[0.5, 8.0]) - 2.0).abs() < 1e-12);
    }
}
