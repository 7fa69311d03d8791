//! The kernels in `testdata/kernels` give the host's results.

use gcn_toolchain::{Arguments, AssembleOptions, RunOptions, build, run};

const PROCESSORS: [&str; 7] = ["gfx900", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"];

fn source(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../testdata/kernels/{name}.s", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn launch(source: &str, processor: &str, grid: &[u32], arguments: Arguments) {
    let code = build(source, &AssembleOptions::for_target(processor)).unwrap().bytes;
    let mut options = RunOptions::default();
    options.grid = grid.to_vec();
    run(&code, None, arguments, &options).unwrap_or_else(|error| panic!("{processor}: {error}"));
}

/// From -3 to 3, so that every sum is exact.
fn small_numbers(count: usize, seed: u32) -> Vec<f32> {
    (seed..).take(count).map(|index| ((index.wrapping_mul(0x9e37_79b9) >> 8) % 7) as f32 - 3.0).collect()
}

#[test]
fn reduces_with_short_and_with_long_branches() {
    let plain = source("reduce");
    let stretched = plain.replace("    s_lshr_b32 stride", ".rept 70000\ns_nop 0\n.endr\n    s_lshr_b32 stride");
    assert_ne!(plain, stretched);
    let data = small_numbers(3 * 256, 1);
    let expected: Vec<f32> = data.chunks(256).map(|part| part.iter().sum()).collect();
    let cases = PROCESSORS.map(|processor| (&plain, processor));
    for (source, processor) in cases.into_iter().chain([(&stretched, "gfx942"), (&stretched, "gfx1201")]) {
        let mut sums = [0f32; 3];
        launch(source, processor, &[3], Arguments::new().with(&data[..]).with(&mut sums[..]));
        assert_eq!(sums[..], expected, "{processor}");
    }
}

#[test]
fn multiplies_matrices() {
    const HEIGHT: usize = 64;
    const WIDTH: usize = 96;
    const DEPTH: usize = 192;
    let [left, right] = [(HEIGHT, 1), (WIDTH, 99_999)].map(|(rows, seed)| small_numbers(rows * DEPTH, seed));
    let dot = |row: &[f32], column: &[f32]| row.iter().zip(column).map(|(a, b)| a * b).sum::<f32>();
    let expected: Vec<_> =
        left.chunks(DEPTH).flat_map(|row| right.chunks(DEPTH).map(move |column| dot(row, column))).collect();
    let as_f16 = |number: &f32| [0, 0x3c00, 0x4000, 0x4200][number.abs() as usize] | u16::from(*number < 0.0) << 15;
    let [left, right] = [&left, &right].map(|numbers| numbers.iter().map(as_f16).collect::<Vec<u16>>());
    for (name, processor) in [("mfma", "gfx942"), ("direct", "gfx942"), ("wmma", "gfx1100"), ("wmma", "gfx1201")] {
        let mut out = vec![f32::NAN; HEIGHT * WIDTH];
        let buffers = Arguments::new().with(&left[..]).with(&right[..]).with(&mut out[..]);
        let arguments = buffers.with(DEPTH as u32).with(WIDTH as u32);
        launch(&source(&format!("product_{name}")), processor, &[WIDTH as u32 / 32, HEIGHT as u32 / 32], arguments);
        assert_eq!(out, expected, "{name} on {processor}");
    }
}

#[test]
fn counts_digits_in_scratch() {
    let numbers: Vec<u32> = (0..128u32).map(|index| index.wrapping_mul(0x9e37_79b9) >> (index % 16)).collect();
    let count = |number: u32, digit: u32| (0..8).filter(|place| number >> (4 * place) & 15 == digit).count() as u32;
    let commonest = |&number: &u32| (0..16).map(|digit| count(number, digit)).max().unwrap();
    for processor in PROCESSORS {
        let mut out = vec![0u32; 128];
        launch(&source("digits"), processor, &[2], Arguments::new().with(&numbers[..]).with(&mut out[..]));
        assert_eq!(out, numbers.iter().map(commonest).collect::<Vec<_>>(), "{processor}");
    }
}

#[test]
fn measures_distances_in_a_function() {
    let points = [3f32, 4.0, 40.0, 20.0];
    let distance = |index: u32, point: &[f32]| {
        ((point[0] - (index % 48) as f32).powi(2) + (point[1] - (index / 48) as f32).powi(2)).sqrt()
    };
    let expected: Vec<_> = (0..48 * 32).map(|at| distance(at, &points[..2]).min(distance(at, &points[2..]))).collect();
    for processor in PROCESSORS {
        let mut out = vec![f32::NAN; 48 * 32];
        let bytes = gcn_toolchain::Value::Bytes(points.map(f32::to_le_bytes).concat());
        launch(&source("distance"), processor, &[3, 2], Arguments::new().with(&mut out[..]).with(48).with(bytes));
        assert_eq!(out, expected, "{processor}");
    }
}
