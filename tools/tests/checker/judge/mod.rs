//! LLVM 22 and 24 as the judges of what is inserted. Each pads programs in its machine IR. Their padding is stripped,
//! ours is inserted, and the two are compared place by place.
//!
//! `SHARE=1` tries every pair, and `SEED` chooses another part of them and other programs.

mod classes;
mod delays;
mod llvm;
mod members;
mod pairs;
mod places;
mod programs;
mod reasons;
mod traces;
mod trial;

use llvm::{Judge, Version};

fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

fn judge(name: &'static str, versions: &[Version]) {
    let mut failures = String::new();
    for &version in versions {
        let judge = Judge::new(name, version);
        let members = members::of(&judge);
        let seed =
            name.bytes().fold(setting("SEED", 1u64), |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
        let mut random = crate::support::Random(seed | 1);
        let share = setting("SHARE", 0.03);
        failures += &classes::without_member(&judge, &members);
        failures += &trial::run(&judge, "pairs", &pairs::programs(&members, share, &mut random));
        failures += &trial::run(&judge, "programs", &programs::seeded(&members, setting("PROGRAMS", 40), &mut random));
    }
    assert!(failures.is_empty(), "{failures}");
}

macro_rules! targets {
    ($($test:ident: $name:literal $versions:expr,)*) => {$(
        #[test]
        #[ignore = "needs LLVM and Triton"]
        fn $test() {
            judge($name, $versions);
        }
    )*};
}

const BOTH: &[Version] = &[Version::Llvm22, Version::Llvm24];
const NEWEST: &[Version] = &[Version::Llvm24];

// One of each generation, and each processor or mode that has an erratum of its own.
targets! {
    gfx600: "gfx600" BOTH,
    gfx700: "gfx700" BOTH,
    gfx801: "gfx801" BOTH,
    gfx803: "gfx803" BOTH,
    gfx900: "gfx900" BOTH,
    gfx906: "gfx906" BOTH,
    gfx908: "gfx908" BOTH,
    gfx90a: "gfx90a" BOTH,
    gfx942: "gfx942" BOTH,
    gfx950: "gfx950" BOTH,
    gfx9_4_generic: "gfx9-4-generic" BOTH,
    gfx1010: "gfx1010" BOTH,
    gfx1010_wave64: "gfx1010/64" BOTH,
    gfx1013: "gfx1013" BOTH,
    gfx1030: "gfx1030" BOTH,
    gfx1100: "gfx1100" BOTH,
    gfx1100_wave64: "gfx1100/64" BOTH,
    gfx1150: "gfx1150" BOTH,
    gfx11_generic: "gfx11-generic" BOTH,
    gfx1170: "gfx1170" NEWEST,
    gfx1201: "gfx1201" BOTH,
    gfx1201_wave64: "gfx1201/64" BOTH,
    gfx1201_expert: "gfx1201 expert" BOTH,
    gfx1250: "gfx1250" BOTH,
    gfx1250_expert: "gfx1250 expert" BOTH,
    gfx1251: "gfx1251" BOTH,
    gfx12_5_generic: "gfx12-5-generic" NEWEST,
}
