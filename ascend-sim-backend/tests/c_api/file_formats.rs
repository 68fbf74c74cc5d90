//! Damaged kernel objects and models are errors, never panics.

use acl_sys::formats::kernel::{ArgumentShape, KernelObject};
use ascend_sim_backend::twin::{CoreType, Launch, Ptr, StandInKernel, StandInObject};

/// Calls `accepts` on seeded mutations of `file`, of which it must take some and refuse some.
/// `FUZZ_ROUNDS` asks for a longer run.
pub fn fuzz(file: &[u8], mut accepts: impl FnMut(&[u8]) -> bool) {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut mutate = |seed| {
        let (mut random, mut mutant) = (fastrand::Rng::with_seed(seed), file.to_vec());
        for _ in 0..random.usize(1..4) {
            let width = 1 << random.usize(..4);
            let start = random.usize(..file.len() / width) * width;
            let values = [
                0,
                u64::MAX,
                1 << 63,
                file.len() as u64,
                random.u64(..40),
                random.u64(..4000),
                random.u64(..),
            ];
            mutant[start..][..width]
                .copy_from_slice(&random.choice(values).unwrap().to_le_bytes()[..width]);
        }
        accepts(&mutant)
    };
    let accepted = (0..rounds).filter(|&seed| mutate(seed)).count() as u64;
    assert!((rounds / 20..rounds * 19 / 20).contains(&accepted), "{accepted} of {rounds}");
    assert!((0..file.len()).all(|len| !accepts(&file[..len])), "a truncated file was accepted");
}

fn object(kernels: impl IntoIterator<Item = StandInKernel>) -> Vec<u8> {
    kernels.into_iter().fold(StandInObject::new(), StandInObject::kernel).build()
}

#[test]
fn mutated_kernel_objects_never_point_outside_themselves() {
    let mix = StandInKernel::new("mix_7")
        .core(CoreType::Mix)
        .twin(|_: &Launch, _: Ptr<u8>, _: u32| Ok(()));
    let plain = StandInKernel::new("plain")
        .record(3, [0, 0, 1, 0])
        .record(4, [0; 12])
        .record(14, [0; 12])
        .record(18, [0; 4]);
    let file =
        StandInObject::new().kernel(mix).kernel(plain).global("g_sysFftsAddr", &[0u64]).build();
    fuzz(&file, |mutant| {
        let Ok(object) = KernelObject::parse(mutant) else {
            return false;
        };
        let image = &mutant[object.image];
        assert!(object.globals.iter().all(|global| image.get(global.range.clone()).is_some()));
        for kernel in object.kernels {
            let (shapes, mut offsets) =
                ([ArgumentShape::of::<u64>(), ArgumentShape::of::<u32>()], [0; 2]);
            if let Ok(end) = kernel.signature("Ascend910B3").place(&shapes, &mut offsets) {
                assert!(offsets[0] + 8 <= end && offsets[1] + 4 <= end);
            }
        }
        true
    });
}

#[test]
fn metadata_that_cann_would_misread_or_refuse_is_refused() {
    let k = || StandInKernel::new("k");
    let summary = |count: u32, bytes: u32| -> [u8; 12] { bytemuck::cast([count, bytes, 0]) };
    let parameter = |ordinal: u32, offset: u32| -> [u8; 36] {
        bytemuck::cast([0, ordinal, offset, 8, 0, 0, 0, 0, 0])
    };
    for (kernels, text) in [
        (vec![k().record(1, [3])], "record 1 is too short"),
        (vec![k().record(4, [0; 3])], "record 4 is too short"),
        (vec![k().record(17, [0; 35])], "record 17 is too short"),
        (vec![k().record(3, [3, 0, 1, 0])], "record 3"),
        (vec![k().record(14, [1; 12])], "record 14"),
        (vec![k().record(18, [2, 0, 0, 0])], "record 18"),
        (vec![k().record(1, [4, 0, 0, 0])], "without a mix suffix"),
        (vec![k().record(16, summary(u32::MAX, 8))], "declares 4294967295 parameters"),
        (vec![k().record(16, summary(0, 1 << 30))], "the limit"),
        (
            vec![
                k().record(16, summary(2, 16))
                    .record(17, parameter(1, 0))
                    .record(17, parameter(1, 8)),
            ],
            "each of them once",
        ),
        (vec![k().record(16, summary(1, 16)).record(17, parameter(0, 12))], "lies outside"),
        (vec![k(), k()], "twice"),
        (vec![k().core(CoreType::Mix), k().core(CoreType::Mix)], "twice"),
        (vec![StandInKernel::new("").core(CoreType::Mix)], "name is empty"),
        (vec![], "no code"),
    ] {
        let error = KernelObject::parse(&object(kernels)).unwrap_err().to_string();
        assert!(error.contains(text), "{error}");
    }
}

#[test]
fn only_the_a2_and_a3_series_pass_a_sync_address() {
    let object =
        KernelObject::parse(&object([StandInKernel::new("k").record(2, [1, 0, 0, 0])])).unwrap();
    let chips = ["Ascend910B1", "Ascend910B4-1", "Ascend910_9382", "Ascend910B", "Ascend310P3"];
    assert_eq!(
        chips.map(|chip| object.kernels[0].signature(chip).has_sync_address()),
        [true, true, true, false, false]
    );
}

/// Older compilers record only the size of the whole block.
#[test]
fn a_recorded_total_allows_for_the_overflow_address() {
    let mut kernel = KernelObject::parse(&object([StandInKernel::new("k").core(CoreType::Mix)]))
        .unwrap()
        .kernels
        .remove(0);
    kernel.argument_bytes = Some(40);
    let fits = |pointers| {
        kernel
            .signature("Ascend910B3")
            .place(&vec![ArgumentShape::of::<u64>(); pointers], &mut [0; 5])
            .is_ok()
    };
    assert_eq!([2, 3, 4, 5].map(fits), [false, true, true, false]);
}
