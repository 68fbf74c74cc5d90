//! A checksum that shows whether the source of a queued copy has changed.
//!
//! It is taken at every upload, so it has to keep up with `memcpy`. Any change of one word alters
//! it, and a wider change slips through only by a rare accident.

const LANES: usize = 16;
const STRIPE: usize = LANES * size_of::<u64>();

#[derive(Default)]
pub(crate) struct Checksum {
    sums: [u64; LANES],
    /// Sums of the sums, which make the position of a word matter.
    weighted: [u64; LANES],
}

impl Checksum {
    pub(crate) fn of(bytes: &[u8]) -> u64 {
        let mut checksum = Self::default();
        checksum.update(bytes);
        checksum.finish()
    }

    /// Copies `source` to `target` and sums it, reading it from main memory only once.
    pub(crate) fn of_copy(source: &[u8], target: &mut [u8]) -> u64 {
        const CACHED: usize = 128 * STRIPE;
        let mut checksum = Self::default();
        for (source, target) in source.chunks(CACHED).zip(target.chunks_mut(CACHED)) {
            target.copy_from_slice(source);
            checksum.update(source);
        }
        checksum.finish()
    }

    fn update(&mut self, bytes: &[u8]) {
        let (stripes, rest) = bytes.as_chunks();
        self.add(stripes);
        if !rest.is_empty() {
            let mut last = [0; STRIPE];
            last[..rest.len()].copy_from_slice(rest);
            self.add(&[last]);
        }
    }

    fn add(&mut self, stripes: &[[u8; STRIPE]]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn add_wide(checksum: &mut Checksum, stripes: &[[u8; STRIPE]]) {
                checksum.add_stripes(stripes);
            }
            // SAFETY: this CPU has AVX2.
            return unsafe { add_wide(self, stripes) };
        }
        self.add_stripes(stripes);
    }

    #[inline(always)]
    fn add_stripes(&mut self, stripes: &[[u8; STRIPE]]) {
        let Self {
            mut sums,
            mut weighted,
        } = *self;
        for stripe in stripes {
            let words: [u64; LANES] = bytemuck::pod_read_unaligned(stripe);
            // Not an iterator, which would be several times slower in a debug build.
            let mut lane = 0;
            while lane < LANES {
                sums[lane] = sums[lane].wrapping_add(words[lane]);
                weighted[lane] = weighted[lane].wrapping_add(sums[lane] ^ (sums[lane] >> 29));
                lane += 1;
            }
        }
        *self = Self { sums, weighted };
    }

    fn finish(&self) -> u64 {
        let words = self.sums.iter().zip(&self.weighted).zip(0..);
        words.fold(0, |total, ((sum, weighted), lane)| {
            total.wrapping_add(sum.rotate_left(lane)).wrapping_add(
                weighted
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                    .rotate_left(3 * lane),
            )
        })
    }
}
