//! Comparisons of samples. Expected values are SciPy's `ttest_ind(trim=0.2)` and `false_discovery_control`.

use clinit_stats::{Difference, Sample, discoveries};

#[test]
fn outliers_do_not_hide_a_shift() {
    let base = Sample::measured([101.2, 99.8, 100.5, 98.9, 100.1, 143.0, 99.5, 100.9, 101.7, 99.1]);
    let head =
        Sample::measured([104.9, 106.3, 103.8, 105.5, 107.9, 104.1, 105.0, 96.0, 106.8, 105.7, 104.4, 131.0]);
    let difference = Difference::between(base, head);
    let (low, high) = difference.interval().unwrap();
    assert!((low - 3.6187788).abs() < 1e-6 && (high - 6.3895546).abs() < 1e-6, "{low} {high}");
    assert!((difference.p_value().unwrap() / 4.444721e-06 - 1.0).abs() < 1e-5);
}

#[test]
fn noise_is_none_for_exact_values_and_unknown_for_one_measurement() {
    let exact = Difference::between(Sample::exact(3.0), Sample::measured([5.0, 5.0]));
    assert_eq!((exact.interval(), exact.p_value()), (Some((2.0, 2.0)), Some(0.0)));
    let single = Difference::between(Sample::exact(3.0), Sample::measured([5.0]));
    assert_eq!((single.delta(), single.interval(), single.p_value()), (2.0, None, None));
}

#[test]
fn discoveries_step_up() {
    assert_eq!(
        discoveries(&[0.001, 0.008, 0.039, 0.041, 0.042, 0.06, 0.074, 0.205, 0.212, 0.216], 0.05),
        [true, true, false, false, false, false, false, false, false, false]
    );
    assert_eq!(discoveries(&[0.035, 0.03, 0.02, 0.9], 0.05), [true, true, true, false]);
}
