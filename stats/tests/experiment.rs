//! Paired and adjusted comparisons. Expected values are SciPy's `trim_mean` and `t.ppf` and statsmodels' `OLS`, with the
//! larger of `bse` and `HC3_se`, put together by Welch's formula.

use clinit_stats::{Experiment, Sides, median};

fn experiment(in_turns: bool, looks: usize) -> Experiment {
    let mut experiment = Experiment::default();
    (experiment.in_turns, experiment.looks) = (in_turns, looks);
    experiment
}

fn measured() -> (Sides, Sides) {
    let times = [
        vec![150.4, 169.1, 140.9, 159.7, 144.2, 180.6, 155.5],
        vec![163.6, 142.2, 178.9, 152.5, 168.3, 138.8, 172.4],
    ];
    (times, [vec![1.0, 1.2, 0.9, 1.1, 0.95, 1.3, 1.05], vec![1.1, 0.9, 1.25, 1.0, 1.15, 0.85, 1.2]])
}

#[track_caller]
fn assert_close(actual: [f64; 3], expected: [f64; 3]) {
    assert!(
        actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 1e-6),
        "{actual:?}"
    );
}

#[test]
fn a_condition_is_fitted_on_each_side_and_several_looks_widen_the_interval() {
    let (times, speeds) = measured();
    for (looks, margin) in [(1, 1.22765985), (6, 1.80556481)] {
        let change = experiment(false, looks).adjusted(&times, std::slice::from_ref(&speeds)).unwrap();
        assert_close(
            [change.base(), change.delta(), change.margin().unwrap()],
            [156.56164671, 3.03899762, margin],
        );
    }
}

#[test]
fn a_disturbed_run_and_a_constant_condition_are_left_out() {
    let (mut times, mut speeds) = measured();
    times[1].push(400.0);
    speeds[1].push(1.0);
    let constant = [vec![2.0; 7], vec![2.0; 8]];
    let change = experiment(false, 1).adjusted(&times, &[constant, speeds]).unwrap();
    assert_close(
        [change.base(), change.delta(), change.margin().unwrap()],
        [156.17548237, 3.03276505, 1.23045833],
    );
}

#[test]
fn too_few_measurements_give_no_fit() {
    let sides = [vec![1.0, 2.0, 4.0], vec![2.0, 3.0, 7.0]];
    assert_eq!(experiment(true, 1).adjusted(&sides, &[[vec![1.0, 2.0, 3.0], vec![1.0, 2.0, 3.0]]]), None);
}

#[test]
fn pairs_take_out_drift_only_if_they_were_made_in_turns() {
    let base = vec![100.0, 120.0, 140.0, 160.0, 180.0, 200.0, 220.0];
    let head =
        base.iter().zip([5.1, 4.8, 5.3, 4.9, 5.0, 9.0, 5.2]).map(|(base, change)| base + change).collect();
    let sides = [base, head];
    let paired = experiment(true, 1).plain(&sides);
    assert_close([paired.base(), paired.delta(), paired.margin().unwrap()], [160.0, 5.1, 0.26339671]);
    assert!(experiment(false, 1).plain(&sides).margin() > Some(50.0));
}

#[test]
fn the_median_of_an_even_number_is_the_lower() {
    assert_eq!([median([4, 1, 3, 2]), median([3, 1, 2]), median([])], [Some(2), Some(2), None]);
}
